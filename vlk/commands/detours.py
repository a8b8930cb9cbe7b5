"""Git commands that change which code is in the worktree without mending any."""

from collections.abc import Sequence
from enum import Enum

from vlk.model import Change


class Detour(Enum):
    ASIDE = "aside"  # the agent's work is stashed, or another revision is checked out
    BISECT = "bisect"
    DISCARD = "discard"  # edits are thrown away, which may well be the fix
    ONWARD = "onward"  # the work is back, or goes on under a new branch's name


_NEW_BRANCH = frozenset({"-b", "-B", "-c", "-C", "--create"})


def detour_of(command: str) -> Detour | None:
    program, verb, *rest = *command.split(), "", ""
    if program != "git":
        return None
    if verb == "bisect":
        return Detour.ONWARD if rest[0] == "reset" else Detour.BISECT
    if verb == "stash":
        return Detour.ONWARD if rest[0] in ("pop", "apply", "drop", "clear") else Detour.ASIDE
    if verb in ("checkout", "switch"):
        if not _NEW_BRANCH.isdisjoint(rest):
            return Detour.ONWARD
        return Detour.DISCARD if verb == "checkout" and any(map(_names_files, rest)) else Detour.ASIDE
    return Detour.DISCARD if verb in ("restore", "reset") and "--staged" not in rest else None


def _names_files(word: str) -> bool:
    """As `app.py` and `src/` do, and `v1.2` and `origin/main` do not."""
    return word in ("--", ".") or word.endswith("/") or ("." in word and word.rpartition(".")[2].isalpha())


def latest(changes: Sequence[Change]) -> set[Detour]:
    """The detours in the last change, and so under the run that follows it."""
    commands = [part for change in changes[-1:] if not change.path for part in change.text.split(" && ")]
    return set(filter(None, map(detour_of, commands))) - {Detour.ONWARD}


def without_detours(change: Change) -> Change:
    """The part of a change that could be a fix."""
    if change.path:
        return change
    kept = [part for part in change.text.split(" && ") if detour_of(part) in (None, Detour.DISCARD)]
    return Change("", " && ".join(kept))
