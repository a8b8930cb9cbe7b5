"""When two failures are the same. A fact keeps its key, so `rekeying.py` finds it again when a rule changes."""

from collections.abc import Iterable

from vlk.lean import Any
from vlk.model import Diagnostic, Failure, Nature
from vlk.output.verdicts import is_verdict
from vlk.secrets.redact import safe
from vlk.text.digest import digest

VERSION = "v1"
MAX_DIAGNOSTICS = 50
SOURCE_MARK = "> "  # opens a detail that is a line of source, and not a message
_TEXTS = ("kind", "subject", "line", "test", "path", "detail", "home")


def diagnostic_key(diagnostic: Diagnostic) -> str:
    """What loops and facts know a diagnostic by. Tests of one name in two files have two keys."""
    if diagnostic.home:
        return digest(VERSION, diagnostic.kind, diagnostic.subject, diagnostic.home)
    return name_key(diagnostic)


def name_key(diagnostic: Diagnostic) -> str:
    """The key that a diagnostic has when the output does not show its home."""
    return digest(VERSION, diagnostic.kind, diagnostic.subject)


def is_same(one: Diagnostic, other: Diagnostic) -> bool:
    """A filter may cut off a test's home, and it is still that test."""
    homes_differ = one.home != other.home and all((one.home, other.home))
    return (one.kind, one.subject) == (other.kind, other.subject) and not homes_differ


def has_advanced(before: str, now: str) -> bool:
    """Whether two details of one test show different assertions. Source and a message cannot be compared."""
    comparable = before.startswith(SOURCE_MARK) == now.startswith(SOURCE_MARK)
    return all((before, now)) and comparable and before != now


def is_boilerplate(diagnostic: Diagnostic) -> bool:
    """It says that something failed and not why, so any other cause may end in the same words."""
    if diagnostic.kind.startswith(("general:verdict", "signal:")):
        return True
    if diagnostic.nature is Nature.CRASH:
        return is_verdict(diagnostic.line) and "assert" not in diagnostic.kind.lower()
    is_any_text = diagnostic.kind.startswith(("general:", "gradle:")) and diagnostic.nature is not Nature.TRANSIENT
    return is_any_text and (is_verdict(diagnostic.line) or is_verdict(diagnostic.subject))


def failure_of(diagnostics: Iterable[Diagnostic], total: int = 0) -> Failure:
    """The distinct diagnostics, earliest stage first. Past the cap their keys choose, so order still cannot matter.

    The fingerprint leaves homes out, since a test that has moved still fails in the same way.
    """
    distinct = _distinct(list(diagnostics))
    chosen = set(sorted(distinct)[:MAX_DIAGNOSTICS])
    kept = sorted((distinct[key] for key in distinct if key in chosen), key=lambda diagnostic: diagnostic.stage)
    fingerprint = digest(*sorted({name_key(each) for each in distinct.values()}))
    return Failure(f"{VERSION}:{fingerprint}", tuple(kept), max(total, len(distinct)))


def by_kind(failure: Failure) -> Failure:
    """The coarser grouping, in which subjects do not count."""
    return failure_of((each._replace(subject="", home="") for each in failure.diagnostics), failure.total)


def without_secrets(failure: Failure) -> Failure:
    """The failure as it may be stored. Its fingerprint and keys come from what is left.

    Redacting the output is not enough: cleaning can join the pieces of a secret on two sides of a progress bar, and a
    path or a test's name may come from the call.
    """
    texts = "\n".join(getattr(each, name) for each in failure.diagnostics for name in _TEXTS)
    if safe(texts) == texts:
        return failure
    return failure_of(map(_redacted, failure.diagnostics), failure.total)


def _redacted(diagnostic: Diagnostic) -> Diagnostic:
    texts: dict[str, Any] = {name: safe(getattr(diagnostic, name)) for name in _TEXTS}
    return diagnostic._replace(**texts)


def _distinct(diagnostics: list[Diagnostic]) -> dict[str, Diagnostic]:
    """A runner may name a test twice, in its report and in a list. The one that says more is kept."""
    homed = {name_key(each) for each in diagnostics if each.home}
    distinct: dict[str, Diagnostic] = {}
    for each in diagnostics:
        key = diagnostic_key(each)
        if key in homed:
            continue
        kept = distinct.setdefault(key, each)
        if each.detail and not kept.detail:
            distinct[key] = each
    return distinct
