"""Which fixes are worth telling. A hint must give the agent something to do, and nothing that it should not."""

from vlk.commands.safety import hazard, is_guarded
from vlk.facts.rules import diffs, fixes
from vlk.loops.rules.checks import file_name
from vlk.model import Change, Diagnostic, Fact, Nature
from vlk.output.identity import is_boilerplate
from vlk.secrets.scan import REDACTED
from vlk.secrets.stored import cleared

# What silences a checker instead of satisfying it.
_SUPPRESSIONS = (
    *("noqa", "nolint", "nosec", "type: ignore", "pyright: ignore", "pylint: disable", "pragma: no cover"),
    *("ts-ignore", "ts-nocheck", "ts-expect-error", "eslint-disable", "biome-ignore", "rubocop:disable"),
    *("shellcheck disable", "#[allow(", "#![allow(", "#[ignore", "suppresswarnings", "@disabled", "@ignore"),
    *(".skip", "skiptest", "xfail", "xit(", "xdescribe(", "verify=false", "insecureskipverify", "rejectunauthorized"),
)


def is_worth_telling(fix: Fact, diagnostic: Diagnostic) -> bool:
    """As far as the fact itself shows. Its edits may yet prove to be in place."""
    if is_boilerplate(diagnostic):
        return False
    if fix.author or fixes.is_flaky(fix):
        return True
    if fix.rule.get("unsure") or fix.rule.get("own") or _is_of_another_place(fix, diagnostic):
        return False
    return bool(fix.changes) and all(map(_is_safe, cleared(fix).changes))


def _is_of_another_place(fix: Fact, diagnostic: Diagnostic) -> bool:
    """A compiler's or a linter's finding was mended where it stood, and now stands in another file.

    A merge conflict is in another place each time, even in the same file.
    """
    if any("<<<<<<<" in change.text for change in fix.changes):
        return True
    edited = {file_name(change.path) for change in fix.changes if change.path}
    was_local = any(name in fix.line for name in edited)
    is_a_finding = diagnostic.nature in (Nature.BUILD, Nature.OTHER) and bool(diagnostic.path)
    return is_a_finding and was_local and file_name(diagnostic.path) not in edited


def _is_safe(change: Change) -> bool:
    if REDACTED in change.text:
        return False
    if not change.path:
        return not change.text.endswith("…") and not hazard(change.text)
    added = "\n".join(diffs.sides(change.text)[0]).lower()
    return not is_guarded(change.path) and not any(mark in added for mark in _SUPPRESSIONS)
