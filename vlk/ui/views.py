"""The pages that only look."""

from collections.abc import Iterable
from typing import Any

from starlette.responses import Response

from vlk.advice.briefing import preview
from vlk.browse import views
from vlk.browse.sql.beliefs import Witness
from vlk.browse.sql.listing import Filter, Item
from vlk.curate import overruling
from vlk.model import DAY, Fact, Role, Scope, State, VlkError
from vlk.recall import search as recall
from vlk.recall.rules.reach import Kind
from vlk.report import summary
from vlk.story import reading
from vlk.ui import wording
from vlk.ui.site import Visit

# Views ask for one more than a page holds, which tells whether there is another page.
PAGE = 24
_SPARE_SHOWN = 10
_REVOKED_SHOWN = 200
_EVIDENCE_IN_A_LIST = 3


async def briefing(visit: Visit) -> Response:
    engine, project = visit.engine, visit.project
    held = await views.holdings(engine, project)
    if held.is_empty:
        return visit.page("welcome", projects=await views.projects(engine))
    worktree = visit.site.worktrees.get(project) or await views.last_worktree(engine, project)
    async with engine.db.read() as db:
        told = await preview(db, Scope(project, worktree=worktree), engine.clock(), engine.settings.token_budget)
    lines = [*told.lines, *told.spare[:_SPARE_SHOWN]]
    beliefs = {line.fact: await views.fact(engine, line.fact) for line in lines if line.fact}
    witnesses = await views.witnesses(engine, beliefs, _EVIDENCE_IN_A_LIST)
    entries = await views.items(engine, [line.entry for line in lines if line.entry])
    return visit.page(
        "briefing",
        briefing=told,
        spare=told.spare[:_SPARE_SHOWN],
        held=held,
        beliefs=beliefs,
        witnesses=witnesses,
        entries={item.id: item for item in entries},
        titles=await _titles(visit, entries, witnesses.values()),
    )


async def report(visit: Visit) -> Response:
    return visit.page("report", report=await summary.report(visit.engine, visit.project, _since(visit) or 0.0))


async def projects(visit: Visit) -> Response:
    return visit.page("projects", projects={visit.site.project: 0} | await views.projects(visit.engine))


async def sessions(visit: Visit) -> Response:
    skip = visit.number("skip")
    found = await views.sessions(visit.engine, visit.project, PAGE + 1, skip)
    synopses = await reading.synopses(visit.engine, found[:PAGE])
    return visit.page("sessions", synopses=synopses, older=found[PAGE:] and {"skip": skip + PAGE})


async def session(visit: Visit) -> Response:
    engine, name = visit.engine, visit.values.get("name", "")
    known = await views.sessions(engine, visit.project, 1, only=name)
    if not known:
        raise VlkError("This project has no such session. The list of sessions shows those that it has.")
    (synopsis,) = await reading.synopses(engine, known)
    if not visit.values.keys() & {"details", "before"}:
        story = await reading.story(engine, known[0].project, name, visit.number("after"))
        return visit.page("story", synopsis=synopsis, story=story)
    found = await views.timeline(engine, Filter(visit.project, name), PAGE + 1, visit.number("before"))
    return visit.page("entries", synopsis=synopsis, items=found[:PAGE], older=_older(item.id for item in found))


async def loops(visit: Visit) -> Response:
    found = await views.loops(visit.engine, Filter(visit.project), PAGE + 1, visit.number("before"))
    anchors = [loop.anchor for loop in found]
    older = _older(anchor.id for anchor in anchors)
    return visit.page("loops", loops=found[:PAGE], older=older, titles=await _titles(visit, anchors))


async def facts(visit: Visit) -> Response:
    type = visit.values.get("type", "correction")
    if type not in wording.FACT_TYPES:
        raise VlkError("Facts have no such type. Choose one from the list of facts.")
    counts = (await views.holdings(visit.engine, visit.project)).facts
    if "type" not in visit.values:
        type = next((name for name in wording.FACT_TYPES if counts.get(name)), type)
    found = await views.facts(visit.engine, visit.project, PAGE + 1, visit.number("before"), type=type)
    disputes = await views.open_contradictions(visit.engine, visit.project)
    return visit.page(
        "facts",
        type=type,
        counts=counts,
        beliefs=found[:PAGE],
        older=_older(belief.fact.id for belief in found),
        contradictions=[] if visit.number("before") else disputes[:PAGE],
    )


async def fact(visit: Visit) -> Response:
    number = visit.number("id")
    belief, witnesses = await views.fact(visit.engine, number), await views.witnesses(visit.engine, [number])
    return visit.page("fact", belief=belief, witnesses=witnesses, titles=await _titles(visit, [], witnesses.values()))


async def lessons(visit: Visit) -> Response:
    pins = "pins" in visit.values
    live = Filter(visit.project, states=(State.FUTURE,), roles=(Role.LESSON,), unexpired_at=visit.engine.clock())
    chosen = Filter(visit.project, roles=tuple(Role), pinned=True) if pins else live
    found = await views.timeline(visit.engine, chosen, PAGE + 1, visit.number("before"))
    older = _older(item.id for item in found)
    return visit.page("lessons", pins=pins, older=older, **await listed(visit, found[:PAGE]))


async def revoked(visit: Visit) -> Response:
    found = await overruling.revoked(visit.engine, visit.project, _REVOKED_SHOWN)
    about_failures = [each.ref for each in found if each.type in ("fix", "known_failure", "pattern")]
    failures = {ref: (await views.fact(visit.engine, ref.id)).fact.line for ref in about_failures}
    return visit.page("revoked", revoked=found, failures=failures)


async def entry(visit: Visit) -> Response:
    detail = await views.detail(visit.engine, visit.number("id"))
    whole = detail.item._replace(raw_log=detail.entry.raw_log)
    scenes = list(reading.runs(detail.verdicts))
    loop = await views.loop_of(visit.engine, whole) if whole.role is Role.ANCHOR else None
    return visit.page("entry", detail=detail, scenes=scenes, its_loop=loop, **await listed(visit, [whole]))


async def search(visit: Visit) -> Response:
    """Chat is searched only on request: there is so much of it that it would bury all else."""
    engine, query = visit.engine, visit.values.get("q", "").strip()
    kind = visit.values.get("kind", "episode,chat" if "chat" in visit.values else "")
    kinds = recall.kinds_named([kind], tuple(each for each in Kind if each is not Kind.CHAT))
    scope, everywhere = Scope(visit.project), "everywhere" in visit.values
    found = await recall.search(engine, scope, query, PAGE, everywhere, kinds=kinds, since=_since(visit), counted=False)
    entries = await views.items(engine, [each.id for each in found if not isinstance(each, Fact)])
    by_id = {item.id: item for item in entries}
    return visit.page(
        "search",
        query=query,
        kind=kind,
        results=[each if isinstance(each, Fact) else by_id[each.id] for each in found],
        superseded=await views.superseded_among(engine, list(by_id)),
        **await listed(visit, entries),
    )


async def listed(visit: Visit, items: list[Item]) -> dict[str, Any]:
    """What a template needs to show these entries."""
    messages = await reading.messages(visit.engine, items)
    return {"items": items, "messages": messages, "titles": await _titles(visit, items)}


async def _titles(
    visit: Visit, items: list[Item], witnesses: Iterable[list[Witness]] = ()
) -> dict[tuple[str, str], str]:
    witnessed = [(each.project, each.session_id) for some in witnesses for each in some if each.project is not None]
    return await reading.titles(visit.engine, [*witnessed, *((item.project, item.session_id) for item in items)])


def _since(visit: Visit) -> float | None:
    days = visit.number("days")
    return visit.engine.clock() - days * DAY if days else None


def _older(ids: Iterable[int]) -> dict[str, int] | None:
    """What to add to the address for the next page, if there is one."""
    found = list(ids)
    return {"before": found[PAGE - 1]} if found[PAGE:] else None
