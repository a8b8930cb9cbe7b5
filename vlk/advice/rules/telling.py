"""Which fixes are worth telling. A hint must give the agent something to do, and nothing that it should not."""

from vlk.commands.safety import hazard, is_guarded
from vlk.facts.rules import diffs, fixes
from vlk.model import Change, Diagnostic, Fact
from vlk.output.identity import is_boilerplate
from vlk.secrets.stored import cleared
from vlk.secrets.values import REDACTED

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
    if fix.rule.get("unsure") or fix.rule.get("own"):
        return False
    return bool(fix.changes) and all(map(_is_safe, cleared(fix).changes))


def _is_safe(change: Change) -> bool:
    if REDACTED in change.text:
        return False
    if not change.path:
        return not change.text.endswith("…") and not hazard(change.text)
    added = "\n".join(diffs.sides(change.text)[0]).lower()
    return not is_guarded(change.path) and not any(mark in added for mark in _SUPPRESSIONS)
