"""What the page can change: pins, constraints, contradictions, and forgetting."""

from typing import get_args

from starlette.responses import Response

from vlk.browse import views as browse
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.forget import erasing as forgetting
from vlk.forget.erasing import Selection
from vlk.model import VlkError
from vlk.refs import Ref
from vlk.revisions.sql.contradictions import Keep
from vlk.text.digest import digest
from vlk.ui.site import Visit

_SHOWN = 50  # of the entries, and of the facts, that would be forgotten


async def pin(visit: Visit) -> Response:
    entry = await curate.pin(visit.engine, None, visit.number("id"), True)
    return visit.done("pinned", f"/entry/{entry.id}")


async def unpin(visit: Visit) -> Response:
    entry = await curate.pin(visit.engine, None, visit.number("id"), False)
    return visit.done("unpinned", f"/entry/{entry.id}")


async def revoke(visit: Visit) -> Response:
    entry = await overruling.revoke(visit.engine, None, Ref("entry", visit.number("id")))
    return visit.done("revoked", f"/entry/{entry.id}")


async def resolve(visit: Visit) -> Response:
    keep: Keep = visit.values["keep"]
    if keep not in get_args(Keep):
        raise VlkError("A contradiction is resolved by keeping first, second or both. Use its buttons.")
    await curate.resolve(visit.engine, None, visit.number("id"), keep)
    return visit.done("resolved", "/facts")


async def ask_to_forget(visit: Visit) -> Response:
    return await _question(visit, await _selection(visit))


async def forget(visit: Visit) -> Response:
    """Nothing goes that the reader was not told of: if the selection has changed since, they are asked again."""
    selection = await _selection(visit)
    if visit.values.get("seen") != _mark(selection):
        return await _question(visit, selection, changed=True)
    erased = await forgetting.forget(visit.engine, selection)
    return visit.done("forgotten" if erased else "purged", "/")


async def _selection(visit: Visit) -> Selection:
    if "session" in visit.values:
        return await forgetting.select_scope(visit.engine, visit.project, visit.values["session"])
    return await forgetting.select_entries(visit.engine, None, [visit.number("entry")])


def _mark(selection: Selection) -> str:
    return digest(str(sorted(selection.entries)), str(sorted(selection.facts)))


async def _question(visit: Visit, selection: Selection, changed: bool = False) -> Response:
    return visit.page(
        "forget",
        409 if changed else 200,
        changed=changed,
        selection=selection,
        seen=_mark(selection),
        items=await browse.items(visit.engine, sorted(selection.entries)[:_SHOWN]),
        facts=[(await browse.fact(visit.engine, number)).fact for number in sorted(selection.facts)[:_SHOWN]],
    )
