"""What the `memory_*` tools say. A model pays for every token, so an empty or usual value is mostly left out."""

from typing import Any

from vlk.model import VlkError
from vlk.recall.stages import Page, Recalled, Result
from vlk.server.tool import as_json
from vlk.text.quote import inline

Json = dict[str, Any]

CONTENT_PAGE = 8000  # characters
LIST_PAGE = 16
_PAGE_TEXT, _LEAST_TEXT, _MOST_TEXT = 10_000, 400, 4096  # characters for a page's memories, and for each
_INLINE_METADATA = 300
_MOST_CONFLICTS = 10
_MOST_MATCHED = 8


def reply(value: Json) -> str:
    # In JSON these escapes read back as the same text, and they keep stored text from closing a host's tag.
    text = as_json(value).replace("</", "\\u003c/")
    for marker in ("[SYSTEM ANCHOR", "[PREVENTIVE FUTURE", "[PROSPECTIVE CONSTRAINT", "[ACTIVE PRESENT"):
        text = text.replace(marker, "\\u005b" + marker[1:])
    return text


def context(request_id: str, result: Result, page: Page, start: int, page_size: int) -> Json:
    room = max(_LEAST_TEXT, min(_MOST_TEXT, _PAGE_TEXT // max(1, len(page.memories))))
    following = start + len(page.memories)
    arguments = {"request_id": request_id, "start_index": following, "page_size": page_size}
    return {
        "status": "memory_context_ready",
        "request_id": request_id,
        "pair_snapshot_id": result.snapshot_id,
        "candidate_count": result.size,
        "main_controls": controls(result, page, _MOST_CONFLICTS),
        "memories": [brief(memory, room, result) for memory in page.memories],
        "next_call": {"tool": "memory_context", "arguments": arguments} if following < result.size else None,
    }


def controls(result: Result, page: Page, most: int | None = None) -> Json:
    """They cover the whole result, not just the page."""
    shown = page.conflicts[:most]
    return {
        "conflicting_propositions": shown,
        "unresolved_conflict": bool(shown),
        "insufficient_evidence": not result.size,
        "should_abstain": bool(shown) or not result.size,
    } | _filled(more_conflicts=len(page.conflicts) - len(shown), contradiction_ids=page.contradictions[:most])


def brief(memory: Recalled, room: int, result: Result) -> Json:
    return {
        "episode_id": memory.episode_id,
        "text": memory.text[:room],
        "complete": len(memory.text) <= room,
        "source": memory.source,
        "revision": memory.revision,
        "outcome": memory.outcome,
        "verdict": memory.verdict,
        "strength": memory.strength,
        "superseded_by": memory.superseded_by,
        "layer": memory.layer,
        "matched": memory.matched[:_MOST_MATCHED],
    } | _filled(
        date=memory.created_at[:10],
        proposition=memory.proposition,
        polarity=memory.polarity,
        metadata=memory.metadata if len(as_json(memory.metadata)) <= _INLINE_METADATA else "see memory_read",
        project=result.reach.all_projects and memory.project,
        origin=memory.origin,
        forgotten=memory.forgotten,
    )


def content(text: str, offset: int) -> Json:
    if offset > len(text):
        raise VlkError(f"offset is past the end of the text, which has {len(text):,} characters. Start from 0.")
    end = offset + CONTENT_PAGE
    return {"content": text[offset:end], "next_offset": end if end < len(text) else None, "length": len(text)}


def entries(shown: list[Any], offset: int, length: int) -> Json:
    end = offset + len(shown)
    return {"entries": shown, "next_offset": end if end < length else None, "length": length}


def part(value: Any, path: list[str], offset: int) -> Json:
    """The part of a value that a path leads to. Texts and lists come in pages."""
    for step in path:
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list | tuple) and (at := index(step, len(value))) is not None:
            value = value[at]
        else:
            raise VlkError(f"path has no {inline(step, 60)!r} there. {_choices(value)}")
    if isinstance(value, str):
        return content(value, offset)
    if isinstance(value, list | tuple):
        return entries(list(value[offset : offset + LIST_PAGE]), offset, len(value))
    return {"value": value}


def index(step: str, length: int) -> int | None:
    if not step.isdecimal() or len(step) >= 12:
        return None
    return int(step) if int(step) < length else None


def _choices(value: Any) -> str:
    if isinstance(value, dict) and value:
        return f"Use one of: {inline(', '.join(value), 400)}."
    return f"Use an index below {len(value)}." if isinstance(value, list | tuple) and value else "End it a step sooner."


def _filled(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
