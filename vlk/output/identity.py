"""From diagnostics to a fingerprint. A change to any rule that alters a kind or a subject needs a new version."""

from collections.abc import Iterable

from vlk.model import Diagnostic, Failure
from vlk.text.digest import digest

VERSION = "v1"
MAX_DIAGNOSTICS = 50


def diagnostic_key(diagnostic: Diagnostic) -> str:
    return digest(VERSION, diagnostic.kind, diagnostic.subject)


def failure_of(diagnostics: Iterable[Diagnostic], total: int = 0) -> Failure:
    """The distinct diagnostics, earliest stage first. Past the cap their keys choose, so order still cannot matter."""
    distinct: dict[str, Diagnostic] = {}
    for diagnostic in diagnostics:
        distinct.setdefault(diagnostic_key(diagnostic), diagnostic)
    keys = sorted(distinct)
    chosen = set(keys[:MAX_DIAGNOSTICS])
    kept = sorted((distinct[key] for key in distinct if key in chosen), key=lambda diagnostic: diagnostic.stage)
    return Failure(f"{VERSION}:{digest(*keys)}", tuple(kept), max(total, len(keys)))


def by_kind(failure: Failure) -> Failure:
    """The coarser grouping, in which subjects do not count."""
    return failure_of((diagnostic._replace(subject="") for diagnostic in failure.diagnostics), failure.total)
