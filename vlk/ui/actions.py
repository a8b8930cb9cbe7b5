"""What the page can change: facts, lessons, pins, contradictions, and forgetting."""

from typing import get_args

from starlette.responses import Response

from vlk.browse import views
from vlk.curate import entries, overruling
from vlk.curate.naming import ref_of
from vlk.forget import erasing
from vlk.forget.erasing import Selection
from vlk.lessons import keeping
from vlk.model import Entry, Fact, Role, Scope, VlkError
from vlk.refs import Ref
from vlk.revisions.sql.contradictions import Keep
from vlk.text.digest import digest
from vlk.ui.site import Visit
from vlk.ui.views import listed

_SHOWN = 50  # of the entries, and of the facts, that would be forgotten


async def add_lesson(visit: Visit) -> Response:
    if reason := visit.site.why_not_to_add(visit.project):
        raise VlkError(reason)
    learned = await keeping.remember(visit.engine, Scope(visit.project), visit.text, "person")
    return visit.done("added", visit.back or "/lessons", Ref("entry", learned.lesson))


async def correct(visit: Visit) -> Response:
    return _changed(visit, "corrected", await overruling.correct(visit.engine, None, _ref(visit), visit.text))


async def revoke(visit: Visit) -> Response:
    return _changed(visit, "revoked", await overruling.revoke(visit.engine, None, _ref(visit)))


async def restore(visit: Visit) -> Response:
    return _changed(visit, "restored", await overruling.restore(visit.engine, None, _ref(visit)))


async def pin(visit: Visit) -> Response:
    return _changed(visit, "pinned", await entries.pin(visit.engine, None, visit.number("id"), True))


async def unpin(visit: Visit) -> Response:
    return _changed(visit, "unpinned", await entries.pin(visit.engine, None, visit.number("id"), False))


def _ref(visit: Visit) -> Ref:
    return Ref("fact" if visit.path.startswith("/fact/") else "entry", visit.number("id"))


def _changed(visit: Visit, what: str, record: Fact | Entry) -> Response:
    """Back to the list that the reader was in, or else to the revision that now stands."""
    ref = ref_of(record)
    is_final = what == "revoked" and isinstance(record, Entry) and record.role is Role.ANCHOR
    return visit.done("dismissed" if is_final else what, visit.back or f"/{ref.kind}/{ref.id}", ref)


async def resolve(visit: Visit) -> Response:
    keep: Keep = visit.values["keep"]
    if keep not in get_args(Keep):
        raise VlkError("A contradiction is resolved by keeping first, second or both. Use its buttons.")
    await entries.resolve(visit.engine, None, visit.number("id"), keep)
    return visit.done("resolved", "/facts")


async def ask_to_forget(visit: Visit) -> Response:
    return await _question(visit, await _selection(visit))


async def forget(visit: Visit) -> Response:
    """Nothing goes that the reader was not told of: if the selection has changed since, they are asked again."""
    selection = await _selection(visit)
    if visit.values.get("seen") != _mark(selection):
        return await _question(visit, selection, changed=True)
    erased = await erasing.forget(visit.engine, selection)
    return visit.done("forgotten" if erased else "purged", "/")


async def _selection(visit: Visit) -> Selection:
    if "session" in visit.values:
        return await erasing.select_scope(visit.engine, visit.project, visit.values["session"])
    if "fact" in visit.values:
        return await erasing.select(visit.engine, None, [Ref("fact", visit.number("fact"))])
    return await erasing.select_entries(visit.engine, None, [visit.number("entry")])


def _mark(selection: Selection) -> str:
    return digest(str(sorted(selection.entries)), str(sorted(selection.facts)), str(sorted(selection.trimmed)))


async def _question(visit: Visit, selection: Selection, changed: bool = False) -> Response:
    return visit.page(
        "forget",
        409 if changed else 200,
        changed=changed,
        selection=selection,
        seen=_mark(selection),
        **await listed(visit, await views.items(visit.engine, sorted(selection.entries)[:_SHOWN])),
        facts=[(await views.fact(visit.engine, number)).fact for number in sorted(selection.facts)[:_SHOWN]],
    )
