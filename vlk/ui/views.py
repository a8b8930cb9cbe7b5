"""The pages that only look."""

from starlette.responses import Response

from vlk.browse import views as browse
from vlk.browse.sql import Filter
from vlk.episodes.sql import episodes
from vlk.model import Role, Scope, State, VlkError
from vlk.recall.search import search as search_entries
from vlk.recall.stages import recall
from vlk.ui.site import Visit

# Views ask for one more than a page holds, which tells whether there is another page.
PAGE = 24
_RECENT_LOOPS, _RECENT_FIXES, _FOUND_FIXES = 4, 2, 4


async def overview(visit: Visit) -> Response:
    engine, project = visit.engine, visit.project
    summary = await browse.overview(engine, project)
    if summary.session is None and not summary.counts.fixes:
        return visit.page("welcome", projects=await browse.projects(engine))
    latest = summary.session and Filter(project, summary.session.id)
    return visit.page(
        "overview",
        summary=summary,
        items=await browse.timeline(engine, latest, PAGE) if latest else [],
        loops=await browse.loops(engine, Filter(project), _RECENT_LOOPS),
        fixes=await browse.facts(engine, project, _RECENT_FIXES, type="fix"),
    )


async def projects(visit: Visit) -> Response:
    return visit.page("projects", projects={visit.site.project: 0} | await browse.projects(visit.engine))


async def sessions(visit: Visit) -> Response:
    skip = visit.number("skip")
    found = await browse.sessions(visit.engine, visit.project, PAGE + 1, skip)
    return visit.page("sessions", sessions=found[:PAGE], older=found[PAGE:] and {"skip": skip + PAGE})


async def session(visit: Visit) -> Response:
    name = visit.values.get("name", "")
    known = await browse.sessions(visit.engine, visit.project, 1, only=name)
    if not known:
        raise VlkError("This project has no such session. The list of sessions shows those that it has.")
    found = await browse.timeline(visit.engine, Filter(visit.project, name), PAGE + 1, visit.number("before"))
    return visit.page("session", session=known[0], items=found[:PAGE], older=_older([item.id for item in found]))


async def loops(visit: Visit) -> Response:
    found = await browse.loops(visit.engine, Filter(visit.project), PAGE + 1, visit.number("before"))
    return visit.page("loops", loops=found[:PAGE], older=_older([loop.anchor.id for loop in found]))


async def facts(visit: Visit) -> Response:
    type = "pattern" if visit.values.get("type") == "pattern" else "fix"
    found = await browse.facts(visit.engine, visit.project, PAGE + 1, visit.number("before"), type=type)
    disputes = await browse.open_contradictions(visit.engine, visit.project)
    return visit.page(
        "facts",
        type=type,
        beliefs=found[:PAGE],
        older=_older([belief.fact.id for belief in found]),
        contradictions=[] if visit.number("before") else disputes[:PAGE],
    )


async def fact(visit: Visit) -> Response:
    return visit.page("fact", belief=await browse.fact(visit.engine, visit.number("id")))


async def lessons(visit: Visit) -> Response:
    pins = "pins" in visit.values
    live = Filter(visit.project, states=(State.FUTURE,), roles=(Role.LESSON,))
    chosen = Filter(visit.project, roles=tuple(Role), pinned=True) if pins else live
    found = await browse.timeline(visit.engine, chosen, PAGE + 1, visit.number("before"))
    return visit.page("lessons", pins=pins, items=found[:PAGE], older=_older([item.id for item in found]))


async def entry(visit: Visit) -> Response:
    return visit.page("entry", detail=await browse.detail(visit.engine, visit.number("id")))


async def search(visit: Visit) -> Response:
    engine, scope, query = visit.engine, Scope(visit.project), visit.values.get("q", "").strip()
    everywhere, chat = "everywhere" in visit.values, "chat" in visit.values
    ids, beliefs = [], []
    if query and chat:
        _, page = await recall(engine, scope, query, PAGE, all_projects=everywhere)
        ids = [memory.timeline_id for memory in page.memories]
    elif query:
        ids = [found.id for found in await search_entries(engine, scope, query, PAGE, everywhere)]
        project = None if everywhere else scope.project
        beliefs = await browse.facts(engine, project, _FOUND_FIXES, query=query, type="fix")
    items = sorted(await browse.items(engine, ids), key=lambda item: ids.index(item.id))
    async with engine.db.read() as db:
        superseded = [number for number, each in (await episodes.get(db, ids)).items() if each.superseded_by]
    return visit.page(
        "search", query=query, everywhere=everywhere, chat=chat, items=items, superseded=superseded, beliefs=beliefs
    )


def _older(ids: list[int]) -> dict[str, int] | None:
    """What to add to the address for the next page, if there is one."""
    return {"before": ids[PAGE - 1]} if ids[PAGE:] else None
