"""What happened in a worktree between two runs of a check."""

import json
from collections.abc import Collection, Sequence

from vlk.commands.acts import Act, Sort, acts_of
from vlk.commands.detours import Detour, detours_in
from vlk.lean import Literal
from vlk.model import Change
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

Kind = Literal[
    "edit",
    "command",
    "check",  # a command whose last call failed, or is the check that is being judged
    "files",  # the files that differed at a look, as JSON
    "head",  # HEAD had moved at a look
    "gap",  # steps were lost, or came out of order
]


class Logged(NamedTuple):
    """A row of a worktree's list of changes."""

    id: int
    session: str
    kind: Kind
    path: str
    text: str
    at: float
    credited: bool  # with the fix of some diagnostic


def edits(changes: Sequence[Logged]) -> list[Logged]:
    return [change for change in changes if change.kind == "edit"]


def lines(changes: Sequence[Logged]) -> list[Logged]:
    return [change for change in changes if change.kind in ("command", "check")]


def files(changes: Sequence[Logged]) -> dict[str, float]:
    """The files that a look found changed, each with its time."""
    return {path: at for each in changes if each.kind == "files" for path, at in json.loads(each.text).items()}


def with_check(changes: list[Logged], line: str) -> list[Logged]:
    """The changes, with the line that is being judged marked as a check."""
    own = [each for each in lines(changes)[-1:] if each.text == line]
    return [each._replace(kind="check") if each in own else each for each in changes]


def new_acts(line: Logged, habits: Collection[str]) -> list[Act]:
    """What a command did that the failing call had not done too."""
    return [act for act in acts_of(line.text, checked=line.kind == "check") if digest(act.text) not in habits]


def may_write(line: Logged) -> bool:
    """It is known to change things, or was too long to keep whole."""
    return line.text.endswith("…") or any(act.sort is Sort.CHANGE for act in new_acts(line, ()))


def habits_in(line: str) -> tuple[str, ...]:
    return tuple(digest(act.text) for act in acts_of(line)[:20])


def tried(changes: Sequence[Logged], habits: Collection[str]) -> list[Change]:
    """The edits, and the commands that may have changed something."""
    chosen = {*edits(changes), *(line for line in lines(changes) if new_acts(line, habits))}
    return [Change(change.path, change.text) for change in changes if change in chosen]


def has_changed(changes: Sequence[Logged], habits: Collection[str]) -> bool:
    return bool(edits(changes) or files(changes)) or any(new_acts(line, habits) for line in lines(changes))


def has_gap(changes: Sequence[Logged]) -> bool:
    return any(change.kind == "gap" for change in changes)


def detours(changes: Sequence[Logged]) -> set[Detour]:
    """The detours that bear on the run after these changes. A stash that an earlier call took back is none."""
    taken: list[Detour] = []
    run = lines(changes)
    for line in run:
        is_this_run = line is run[-1] and line.kind == "check"
        for detour in detours_in(line.text, checked=line.kind == "check"):
            if detour is Detour.UNSTASH and Detour.STASH in taken and not is_this_run:
                taken.remove(Detour.STASH)
            else:
                taken.append(detour)
    moved_unasked = Detour.COMMIT not in taken and any(change.kind == "head" for change in changes)
    if moved_unasked:
        taken.append(Detour.SWITCH)
    return set(taken) - {Detour.COMMIT, Detour.BOOKKEEPING}


def since_last_edit(changes: Sequence[Logged]) -> list[Logged]:
    """The commands after the latest edit."""
    latest = max((edit.id for edit in edits(changes)), default=0)
    return [line for line in lines(changes) if line.id > latest]
