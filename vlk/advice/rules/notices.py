"""What Vlk says to an agent. Anything that came from a tool is quoted, and every notice fits its limit."""

from collections import Counter
from collections.abc import Sequence

from vlk.facts.rules.fixes import describe, is_flaky
from vlk.model import ANCHOR_TAG, DAY, MINUTE, Change, Diagnostic, Fact, Nature
from vlk.secrets.stored import cleared
from vlk.text.counts import counted
from vlk.text.quote import inline, name, quote
from vlk.text.times import day
from vlk.text.tokens import clip, estimate

MAX_TOKENS = 200

_USUAL_ADVICE = "Do not retry the same way. Find the cause first, or ask the user."
_IF_FLAKY = "Run it again before you change anything."
_ADVICE = {
    Nature.EDIT: "Reread the file, then edit from its current text.",
    Nature.TRANSIENT: "This may pass. Check the service and your access to it, or wait and retry later.",
    Nature.SETUP: "Something is missing. Check the name, the path and what is installed, or ask the user.",
    Nature.TEST: "Do not retry the same way. Read the test and find the cause first, or ask the user.",
}


def lifetime(diagnostic: Diagnostic) -> float:
    """How long an anchor stands after its failure was last seen."""
    return 15 * MINUTE if diagnostic.nature is Nature.TRANSIENT else DAY


def loop(diagnostics: Sequence[Diagnostic], times: int, tried: Sequence[Change], fix: Fact | None) -> str:
    head = f"Vlk: this failure has now come {times} times."
    advice = _ADVICE.get(diagnostics[0].nature, _USUAL_ADVICE)
    first = _quoted(diagnostics[0].line, 50)
    attempts = _attempts(tried)
    remedy = _remedy(fix, _room(head, first, attempts, advice)) if fix else ""
    others = _others(diagnostics[1:], _room(head, first, attempts, remedy, advice) - 12)
    return _joined(head, first, others, attempts, remedy, advice)


def hint(diagnostic: Diagnostic, fix: Fact) -> str:
    """Empty if the remedy does not fit whole."""
    head = "Vlk: this failure has come before in this project."
    first = _quoted(diagnostic.line, 50)
    advice = _IF_FLAKY if is_flaky(fix) else "Check that the cause is the same before you reuse that."
    remedy = _remedy(fix, _room(head, first, advice))
    return _joined(head, first, remedy, advice) if remedy else ""


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _room(*parts: str) -> int:
    return MAX_TOKENS - estimate(ANCHOR_TAG) - sum(estimate(part) + 1 for part in parts) - 2


def _quoted(line: str, tokens: int) -> str:
    return clip(quote(inline(line, 300)), tokens)


def _others(diagnostics: Sequence[Diagnostic], room: int) -> str:
    if not diagnostics or room <= 15:
        return ""
    more = f"\n  and {len(diagnostics) - 1} more" if len(diagnostics) > 1 else ""
    return _quoted(diagnostics[0].line, min(room, 40)) + more


def _attempts(changes: Sequence[Change]) -> str:
    edits = Counter(change.path for change in changes if change.path)
    commands = dict.fromkeys(change.text for change in reversed(changes) if not change.path)
    parts = [f"{counted(times, 'edit')} to {_path(path)}" for path, times in edits.most_common(2)]
    if len(edits) > 2:
        parts.append(f"edits to {len(edits) - 2} more")
    parts += [_code(inline(command, 60)) for command in list(commands)[:2]]
    while len(parts) > 1 and estimate("; ".join(parts)) > 35:  # a cut inside a part would leave its quotation open
        parts.pop()
    return f"Tried without effect: {'; '.join(parts)}." if 0 < estimate("; ".join(parts)) <= 45 else ""


def _path(path: str) -> str:
    return name(path if len(path) <= 60 else "…" + path[-59:], 60)


def _code(command: str) -> str:
    return "`" + inline(command, 320).replace("`", "'") + "`"


def _remedy(fix: Fact, tokens: int) -> str:
    fix = cleared(fix)
    if fix.author:
        who = "A person" if fix.author == "person" else "An agent"
        return f"{who} noted on {day(fix.created_at)}:\n{_quoted(fix.statement, tokens - 15)}"
    where = f", for {name(fix.origin, 40)}," if fix.origin else ""
    diffs = [part.text for part in fix.changes if part.path and part.text]
    text = f"On {day(fix.created_at)}{where} it {describe(fix, _path, _code)}{':' if diffs else '.'}"
    if is_flaky(fix):
        text = f"It {describe(fix)}, so it is flaky."
    return _with_diffs(text, diffs, tokens) if estimate(text) <= tokens else ""


def _with_diffs(text: str, diffs: Sequence[str], tokens: int) -> str:
    lines = [clip(line, 45) for line in quote("\n".join(diffs)).splitlines()]
    if estimate("\n".join([text, *lines])) > tokens:  # what to write matters more than what to remove
        lines = [line for line in lines if line.startswith("  > +")] or lines
    for line in lines:
        if (room := tokens - estimate(text) - 1) < 8:
            break
        text += "\n" + clip(line, room)
    return text
