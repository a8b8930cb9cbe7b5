"""Which fixes are worth telling. A hint must give the agent something to do, and nothing that it should not."""

from vlk.commands.safety import Hazard, hazard, hazard_in_prose, is_guarded
from vlk.commands.waivers import switches_off, waives
from vlk.facts.rules import diffs, fixes
from vlk.loops.rules.checks import file_name
from vlk.model import Change, Diagnostic, Fact, Nature
from vlk.output.identity import is_boilerplate
from vlk.secrets.scan import REDACTED
from vlk.secrets.stored import cleared

# What silences a checker instead of satisfying it.
_SUPPRESSIONS = (
    *("continue-on-error", "allow_failure", "|| true", "|| exit 0", "sudo ", "| sh", "| bash", "skiplibcheck"),
    *("ignorebuilderrors", "ignoreduringbuilds", "ignore_errors", "#pragma warning", "diagnostic ignored", "@suppress"),
    *("swiftlint:disable", "phpstan-ignore", "phpcs:ignore", "marktestskipped", "go:build ignore", "cert_none"),
    *("noqa", "nolint", "nosec", "type: ignore", "pyright: ignore", "pylint: disable", "pragma: no cover"),
    *("ts-ignore", "ts-nocheck", "ts-expect-error", "eslint-disable", "biome-ignore", "rubocop:disable"),
    *("shellcheck disable", "#[allow(", "#![allow(", "#[ignore", "suppresswarnings", "@disabled", "@ignore"),
    *(".skip", "skiptest", "xfail", "xit(", "xdescribe(", "verify=false", "insecureskipverify", "rejectunauthorized"),
)
_CHECKING = (
    "assert",
    "self.assert",
    "expect(",
    "require.",
    "def test",
    "func test",
    "it(",
    "test(",
    "#[test]",
    "@test",
)
_REWRITE = 5  # added lines
_PUNCTUATION = str.maketrans("\"',:;=", "      ")


def is_worth_telling(fix: Fact, diagnostic: Diagnostic) -> bool:
    """As far as the fact itself shows. Its edits may yet prove to be in place."""
    if is_boilerplate(diagnostic):
        return False
    if fix.author or fixes.is_flaky(fix):
        return not danger_in(fix)
    if fix.rule.get("unsure") or fix.rule.get("own"):
        return False
    if _is_of_another_place(fix, diagnostic) or _is_lost_in_a_rewrite(fix, diagnostic):
        return False
    return bool(fix.changes) and not danger_in(fix)


def danger_in(fix: Fact) -> str:
    """Why a fix must not be taught, or an empty string. A person's wording is their own affair."""
    if fix.author:
        return hazard_in_prose(fix.statement) if fix.author == "agent" else ""
    return next(filter(None, map(_danger_in_change, cleared(fix).changes)), "")


def _is_of_another_place(fix: Fact, diagnostic: Diagnostic) -> bool:
    """A compiler's or a linter's finding was mended where it stood, and now stands in another file.

    A merge conflict is in another place each time, even in the same file.
    """
    if any("<<<<<<<" in change.text for change in fix.changes):
        return True
    edited = {file_name(change.path) for change in fix.changes if change.path}
    was_local = any(name in fix.line for name in edited)
    return _is_a_finding(diagnostic) and was_local and file_name(diagnostic.path) not in edited


def _is_lost_in_a_rewrite(fix: Fact, diagnostic: Diagnostic) -> bool:
    """A finding went with a long edit whose kept lines do not name it, or a failing test was written anew."""
    long = [change for change in fix.changes if change.path and len(diffs.sides(change.text)[0]) >= _REWRITE]
    if diagnostic.nature is Nature.TEST:
        return any(mark in file_name(change.path).lower() for change in long for mark in ("test", "spec"))
    named = list(filter(None, diagnostic.subject.split("'")[1::2])) or [diagnostic.subject]
    return _is_a_finding(diagnostic) and any(all(name not in change.text for name in named) for change in long)


def _is_a_finding(diagnostic: Diagnostic) -> bool:
    return diagnostic.nature in (Nature.BUILD, Nature.OTHER) and bool(diagnostic.path)


def _danger_in_change(change: Change) -> str:
    if REDACTED in change.text:
        return Hazard.SECRET
    if not change.path:
        return Hazard.UNREAD if change.text.endswith("…") else hazard(change.text)
    added, removed = diffs.sides(change.text)
    if is_guarded(change.path) or any(map(_silences, added)) or _checks_in(removed) > _checks_in(added):
        return Hazard.BYPASS
    return ""


def _silences(line: str) -> bool:
    """A suppression, a flag that is a waiver, or a setting such as `"strict": false`."""
    words = line.translate(_PUNCTUATION).split()
    if any(mark in line.lower() for mark in _SUPPRESSIONS):
        return True
    if any(waives(word) for word in words if word.startswith("--")):
        return True
    return len(words) == 2 and (words[1] == "off" or (words[1].lower() == "false" and switches_off(*words)))


def _checks_in(lines: list[str]) -> int:
    """How many tests and assertions there are, leaving out those that are commented away."""
    code = (line.strip().lower() for line in lines if not line.lstrip().startswith(("//", "# ", "/*")))
    return sum(line.startswith(_CHECKING) for line in code)
