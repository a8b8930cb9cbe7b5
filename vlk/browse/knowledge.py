"""What a project has come to believe: its facts and lessons, each with its evidence and contradictions."""

from typing import Any

from vlk.advice.rules.telling import danger_in
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import facts, tellings
from vlk.lessons import review
from vlk.lessons import sql as stored_lessons
from vlk.model import MACHINE, Fact, Role, Scope
from vlk.recall.rules.reach import Kind, Reach
from vlk.recall.search import matching, search
from vlk.refs import as_ref, entry_ref, fact_ref
from vlk.revisions.sql import contradictions
from vlk.revisions.sql.contradictions import Contradiction
from vlk.secrets.redact import safe_start
from vlk.secrets.stored import cleared, cleared_entry
from vlk.text.times import utc
from vlk.timeline.sql import entries, live

_EVIDENCE_SHOWN = 5


async def known(
    engine: Engine, scope: Scope, query: str, limit: int, all_projects: bool = False
) -> list[dict[str, Any]]:
    """Live facts, lessons and disputed claims that have a word of the query; the disputed come first.

    The query `f12` gives that one fact, even a superseded revision.
    """
    await review.reconsolidate(engine, scope)
    project = None if all_projects else scope.project
    if (ref := as_ref(query)) and ref.kind == "fact":
        async with engine.db.read() as db:
            found = (await facts.get(db, [ref.id])).values()
            return [await _fact(db, f) for f in found if _is_shown_to(project, f)]
    async with engine.db.read() as db:
        disputes = await contradictions.unresolved(db, project)
        lessons = await _lessons(db, scope, disputes, engine.clock())
        chosen = await facts.last_used(db, project, limit)
    claims = [dispute for dispute in disputes if dispute.between == "episodes"]
    if query.strip():
        best = await search(engine, scope, query, limit, all_projects, kinds=(Kind.FACT,))
        chosen = [each for each in best if isinstance(each, Fact)]
        kinds = (Kind.LESSON, Kind.EPISODE) if claims else (Kind.LESSON,)
        matched = await matching(engine, Reach(kinds, scope, all_projects), query)
        lessons = [lesson for lesson in lessons if lesson["timeline_id"] in matched]
        claims = [dispute for dispute in claims if matched & {dispute.first, dispute.second}]
    async with engine.db.read() as db:
        held = [await _fact(db, fact) for fact in chosen]
    return sorted([*held, *lessons, *map(_claim, claims)], key=lambda belief: not belief["contradictions"])[:limit]


def _is_shown_to(project: str | None, fact: Fact) -> bool:
    return fact.status != "forgotten" and (project is None or fact.project in (project, MACHINE))


def fact_row(fact: Fact) -> dict[str, Any]:
    """A fact among a search's entries, where its `role` tells it from them."""
    return {"role": "fact", **_fields(fact)}


def _fields(fact: Fact) -> dict[str, Any]:
    fact = cleared(fact)
    fields = fact._asdict() | {
        "ref": fact_ref(fact.id),
        "changes": [{"path": path, "diff": text} if path else {"command": text} for path, text in fact.changes],
        "created_at": utc(fact.created_at),
    }
    del fields["diagnostic"]
    if fact.type == "fix" and (danger := danger_in(fact)):
        fields["caution"] = f"Do not repeat this without asking the user: {danger}."
    return fields


async def _fact(db: Database, fact: Fact) -> dict[str, Any]:
    history = await contradictions.of_fact(db, fact.id)
    belief = _fields(fact) | {
        **(await tellings.records(db, [fact.id]))[fact.id]._asdict(),
        "evidence": [
            each._asdict() | {"seen_at": utc(each.seen_at)}
            for each in await facts.evidence(db, fact.id, _EVIDENCE_SHOWN)
        ],
        "contradictions": [_contradiction(each) for each in history if each.keep is None],
    }
    for each in history:
        if each.second == fact.id and each.first == fact.supersedes:
            belief["revised"] = {"contradiction_id": each.id, "because": each.reason}
    return belief


async def _lessons(db: Database, scope: Scope, disputes: list[Contradiction], now: float) -> list[dict[str, Any]]:
    ids = [entry.id for entry in await live.visible(db, scope, now) if entry.role == Role.LESSON]
    written = await stored_lessons.get(db, ids)
    return [
        {
            "type": "lesson",
            "timeline_id": lesson.id,
            "ref": entry_ref(lesson.id),
            "author": written[lesson.id].author,
            "statement": lesson.learning_summary or "",
            "created_at": lesson.created_at,
            "evidence": [{"excerpt": lesson.raw_log[:300]}] if lesson.raw_log else [],
            "contradictions": [
                _contradiction(each)
                for each in disputes
                if each.between == "lessons" and lesson.id in (each.first, each.second)
            ],
        }
        for lesson in sorted(map(cleared_entry, (await entries.get(db, ids)).values()), reverse=True)
    ]


def _claim(dispute: Contradiction) -> dict[str, Any]:
    statement = f"{safe_start(dispute.first_text, 200)} / {safe_start(dispute.second_text, 200)}"
    return {"type": "claim", "statement": statement, "evidence": [], "contradictions": [_contradiction(dispute)]}


def _contradiction(found: Contradiction) -> dict[str, Any]:
    key = "fact_id" if found.between == "facts" else "timeline_id"
    return {
        "contradiction_id": found.id,
        "reason": found.reason,
        "first": {key: found.first, "text": safe_start(found.first_text, 300)},
        "second": {key: found.second, "text": safe_start(found.second_text, 300)},
    }
