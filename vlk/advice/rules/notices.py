"""What Vlk says to an agent. Anything that came from a tool is quoted, and every notice fits its limit."""

from collections import Counter
from collections.abc import Sequence

from vlk.facts.rules import describe
from vlk.model import ANCHOR_TAG, DAY, MINUTE, Change, Diagnostic, Fact, Nature
from vlk.text.quote import inline, quote
from vlk.text.times import day
from vlk.text.tokens import clip, estimate

MAX_TOKENS = 200
MAX_HINTS = 3

_USUAL_ADVICE = "Do not retry the same way. Find the cause first, or ask the user."
_NO_CHANGE_SEEN = "It may be flaky, or have been mended in a way that Vlk cannot see."
_ADVICE = {
    Nature.EDIT: "Reread the file, then edit from its current text.",
    Nature.TRANSIENT: "This may pass. Check the service and your access to it, or wait and retry later.",
    Nature.SETUP: "Something is missing. Check the name, the path and what is installed, or ask the user.",
    Nature.TEST: "Do not retry the same way. Read the test and find the cause first, or ask the user.",
}


def lifetime(diagnostic: Diagnostic) -> float:
    """How long an anchor stands after its failure was last seen."""
    return 15 * MINUTE if diagnostic.nature is Nature.TRANSIENT else DAY


def anchor(diagnostics: Sequence[Diagnostic], times: int, tried: Sequence[Change], fix: Fact | None) -> str:
    head = f"{ANCHOR_TAG} Vlk: this failure has now come {times} times."
    advice = _ADVICE.get(diagnostics[0].nature, _USUAL_ADVICE)
    first = _quoted(diagnostics[0].line, 50)
    attempts = clip(f"Tried without effect: {_attempts(tried)}.", 35) if tried else ""
    remedy = _remedy(fix, _room(head, first, attempts, advice)) if fix else ""
    others = ""
    if len(diagnostics) > 1 and (room := _room(head, first, attempts, remedy, advice) - 12) > 15:
        more = f"\n  and {len(diagnostics) - 2} more" if len(diagnostics) > 2 else ""
        others = _quoted(diagnostics[1].line, min(room, 40)) + more
    return _joined(head, first, others, attempts, remedy, advice)


def hint(diagnostic: Diagnostic, fix: Fact) -> str:
    head = "Vlk: this failure has come before in this project."
    first = _quoted(diagnostic.line, 50)
    advice = "Check that the cause is the same before you reuse that." if fix.changes else _NO_CHANGE_SEEN
    return _joined(head, first, _remedy(fix, _room(head, first, advice)), advice)


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _room(*parts: str) -> int:
    return MAX_TOKENS - sum(estimate(part) + 1 for part in parts) - 2


def _quoted(line: str, tokens: int) -> str:
    return clip(quote(inline(line, 300)), tokens)


def _attempts(changes: Sequence[Change]) -> str:
    edits = Counter(change.path for change in changes if change.path)
    commands = dict.fromkeys(change.text for change in reversed(changes) if not change.path)
    parts = [f"{n} edit{'s' * (n > 1)} to {_path(path)}" for path, n in edits.most_common(2)]
    if len(edits) > 2:
        parts.append(f"edits to {len(edits) - 2} more")
    return "; ".join(parts + [f"`{_command(command)}`" for command in list(commands)[:2]])


def _path(path: str) -> str:
    return inline(path if len(path) <= 60 else "…" + path[-59:], 60)


def _command(command: str) -> str:
    return inline(command, 100).replace("`", "'")


def _remedy(fix: Fact, tokens: int) -> str:
    safe = [Change(_path(part.path), "") if part.path else Change("", _command(part.text)) for part in fix.changes]
    where = f", for {inline(fix.origin, 40)}," if fix.origin else ""
    diffs = [part.text for part in fix.changes if part.path and part.text]
    text = clip(f"On {day(fix.created_at)}{where} it {describe(safe)}{':' if diffs else '.'}", tokens)
    lines = [clip(line, 45) for line in quote("\n".join(diffs)).splitlines()]
    if estimate("\n".join([text, *lines])) > tokens:  # what to write matters more than what to remove
        lines = [line for line in lines if line.startswith("  > +")] or lines
    for line in lines:
        if (room := tokens - estimate(text) - 1) < 8:
            break
        text += "\n" + clip(line, room)
    return text
