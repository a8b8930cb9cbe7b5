"""Laying out entries as context, within a budget that counts the framing too."""

from collections.abc import Collection, Mapping, Sequence

from vlk.model import ANCHOR_TAG, Author, Entry, Role, State
from vlk.secrets.redact import safe
from vlk.text.quote import inert, inline, name, quote
from vlk.text.tokens import clip, clip_middle, estimate
from vlk.timeline.rules.importance import Standing, ranked
from vlk.tuples import NamedTuple

_FOOTER_TOKENS = 28
_SMALLEST = 25  # tokens; a shorter piece of an entry would say nothing

Opponents = Mapping[int, tuple[int, int]]  # a lesson -> the contradiction, and the lesson on its other side


class Byline(NamedTuple):
    """Whose word a lesson is."""

    author: Author = ""
    origin: str = ""


def in_order(
    entries: Sequence[Standing], opponents: Opponents, by_agents: Collection[int], now: float
) -> list[Standing]:
    """FUTURE before PRESENT, anchors before lessons, a person's before an agent's, and opposed lessons side by side."""
    order = sorted(
        ranked(entries, now),
        key=lambda e: (e.state != State.FUTURE, e.id in by_agents, not e.pinned, e.role != Role.ANCHOR),
    )
    place = {entry.id: index for index, entry in enumerate(order)}
    for entry, (_, other) in opponents.items():
        if entry in place and other in place:
            place[entry] = place[other] = min(place[entry], place[other])
    return sorted(order, key=lambda entry: place[entry.id])


class Page:
    """Context in the making. Entries are offered in order until it is full."""

    def __init__(self, heading: str, budget: int, entries: Sequence[Standing]) -> None:
        self._blocks = [heading]
        self._room = budget - estimate(heading) - _FOOTER_TOKENS
        self._offered = len(entries)
        self._clipped = 0
        # One huge log must not crowd out the rest.
        crowded = sum(entry.tokens + _SMALLEST for entry in entries) > self._room
        self._share = max(self._room // min(len(entries), 4), 220) if crowded and entries else self._room

    @property
    def is_full(self) -> bool:
        return self._room <= _SMALLEST

    def add(self, entry: Entry, opponents: Opponents, byline: Byline) -> None:
        limit = min(self._share, self._room - 2)
        head, body = _parts(entry, opponents.get(entry.id), byline)
        block = f"{head}\n{body}" if body else head
        if estimate(block) > limit:
            self._clipped += 1
            # Quoted after the cut, so that no line of the log starts bare.
            body = quote(clip_middle(body.replace("\n  > ", "\n")[4:], (limit - estimate(head)) * 2 // 3))
            block = clip(f"{head}\n{body}".rstrip(), limit)
        self._blocks.append(block)
        self._room -= estimate(block) + 2

    def text(self) -> str:
        left_out = self._offered - len(self._blocks) + 1
        cuts = [f"{n} {word}" for n, word in ((left_out, "left out"), (self._clipped, "clipped")) if n]
        return "\n\n".join(self._blocks + ([f"(To fit the token budget: {', '.join(cuts)}.)"] if cuts else []))


def _parts(entry: Entry, opposed: tuple[int, int] | None, byline: Byline) -> tuple[str, str]:
    """An entry's first line, and the quotation under it. A name that could read as a sentence is only quoted."""
    notes, quoted = [f"id {entry.id}", *["pinned"] * entry.pinned, *["by an agent"] * (byline.author == "agent")], []
    if _is_bare_name(byline.origin):
        notes.append(f"from {byline.origin}")
    elif byline.origin:
        notes.append("from a teammate")
        quoted.append(f"From: {inline(byline.origin, 60)}")
    label = f"({', '.join(notes)})"
    summary = entry.learning_summary or entry.raw_log
    if entry.temporal_state is State.PRESENT:
        if _is_bare_name(path := entry.file_context or ""):
            label += f" {path}"
        elif path:
            quoted.append(f"File: {inline(path, 120)}")
        return f"[ACTIVE PRESENT STATE] {label}", quote("\n".join([*quoted, entry.raw_log]))
    if entry.role is Role.ANCHOR:
        return f"{ANCHOR_TAG} {label} {inert(safe(summary).removeprefix(ANCHOR_TAG)).strip()}", ""
    tag = "[PROSPECTIVE CONSTRAINT]" if entry.constraint_type == "PROSPECTIVE" else "[PREVENTIVE FUTURE CONSTRAINT]"
    if opposed:
        label += f" (opposes id {opposed[1]}: open contradiction {opposed[0]})"
    text = inert(safe(summary)).strip()
    if byline.origin or "\n" in text:
        return f"{tag} {label}", quote("\n".join([*quoted, text]))
    return f"{tag} {label} {text}", ""


def _is_bare_name(text: str) -> bool:
    return bool(text) and name(text) == text
