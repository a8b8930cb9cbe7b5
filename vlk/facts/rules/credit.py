"""Which of the changes between a failure and its pass get the credit. When in doubt, fewer."""

from collections.abc import Sequence

from vlk.commands.acts import Act, Sort, leading_part
from vlk.commands.detours import Detour, detours_in
from vlk.facts.rules import diffs
from vlk.loops.rules import aim, changes
from vlk.loops.rules.changes import Logged
from vlk.model import Change, Diagnostic, Nature
from vlk.tuples import NamedTuple

MAX_FILES = 3
MAX_COMMANDS = 2
_MAX_COMMAND = 300
_SCRATCH = ("/tmp/", "/var/folders/", "/private/tmp/", "/private/var/", "$TMPDIR", "mktemp")


class Suspect(NamedTuple):
    """A diagnostic that has gone, and the part of its log that is about it."""

    diagnostic: Diagnostic
    log: str = ""

    def points_to(self, path: str) -> bool:
        return aim.points_to(self.diagnostic, self.log, path)


class Credit(NamedTuple):
    changes: tuple[Change, ...] = ()
    outside: tuple[str, ...] = ()  # those of its files that no call of an agent's changed
    others: int = 0  # files that changed too
    is_unsure: bool = False  # too much changed, and the failure points to none of it
    edits: tuple[Logged, ...] = ()
    is_pointed_to: bool = False


class _Command(NamedTuple):
    line: Logged
    acts: list[Act]


class _Candidates(NamedTuple):
    edits: list[Logged]
    commands: list[_Command]
    written: list[str]  # files that changed while those commands ran
    outside: list[str]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*(edit.path for edit in self.edits), *self.outside]))


def credit(
    suspect: Suspect, rivals: Sequence[Suspect], since: Sequence[Logged], habits: Sequence[str], knew_tree: bool
) -> Credit | None:
    """None if nothing can be said. An empty credit means that no change was seen.

    `rivals` went away in the same run. `knew_tree` says whether the worktree was looked at when it last showed.
    """
    if changes.has_gap(since) or changes.detours(since) - {Detour.DISCARD}:
        return None
    if not changes.detours(since) and not changes.has_changed(since, habits):
        return Credit()
    found = _candidates(since, habits, knew_tree)
    everything = {*found.files, *found.written}
    found = _without_rivals(found, suspect, rivals)
    paths, commands, is_pointed_to = _chosen(found, suspect)
    if not paths and not commands:
        return None
    # An edit that is credited elsewhere, or that of a scratch file, may still be what mended this failure too.
    has_rival_cause = any(edit.path not in paths and not edit.path.endswith(aim.PROSE) for edit in changes.edits(since))
    is_doubtful = len(paths) > MAX_FILES or (bool(commands) and has_rival_cause)
    is_unsure = len(commands) > MAX_COMMANDS or (is_doubtful and not is_pointed_to)
    paths, commands = paths[:MAX_FILES], commands[-MAX_COMMANDS:]
    edits = tuple(edit for edit in found.edits if edit.path in paths)
    parts = [Change(path, diffs.shortened(_net(edits, path))) for path in paths]
    parts += [Change("", text) for text in dict.fromkeys(map(_as_told, commands))]
    accounted = {*paths, *(found.written if commands else ())}
    outside = tuple(path for path in paths if path in found.outside)
    return Credit(tuple(parts), outside, len(everything - accounted), is_unsure, edits, is_pointed_to)


def section(log: str, diagnostic: Diagnostic, others: Sequence[Diagnostic]) -> str:
    """The part of a log of several tests that reports on this one."""
    start = log.find(diagnostic.test) if diagnostic.test else -1
    if start < 0:
        return ""
    ends = [at for other in others if other.test and (at := log.find(other.test)) > start]
    return log[start : min(ends, default=len(log))]


def _candidates(since: Sequence[Logged], habits: Sequence[str], knew_tree: bool) -> _Candidates:
    edited = {edit.path for edit in changes.edits(since)}
    taken = {line.id: set(detours_in(line.text)) for line in changes.lines(since)}
    start = max((number for number, detours in taken.items() if Detour.DISCARD in detours), default=0)
    since = [change for change in since if change.id > start]
    commands = [_Command(line, _remedial(line, habits, edited)) for line in changes.lines(since)]
    commands = [command for command in commands if command.acts]
    # Git rewrites the files that it stashes or restores, so their times then say nothing.
    rewritten = any(detours - {Detour.COMMIT, Detour.BOOKKEEPING} for detours in taken.values())
    looked = changes.files(since) if knew_tree and not rewritten else {}
    unexplained = {path: at for path, at in looked.items() if path not in edited}
    last_command = max((command.line.at for command in commands), default=-1.0)
    written = [path for path, at in unexplained.items() if at <= last_command]
    return _Candidates(_lasting(since), commands, written, [path for path in unexplained if path not in written])


def _remedial(line: Logged, habits: Sequence[str], edited: set[str]) -> list[Act]:
    """Wrappers are a matter for corrections, and scratch work is no remedy."""
    if any(mark in line.text for mark in _SCRATCH) and not any(mark in line.text for mark in (">", "tee ")):
        return []
    acts = changes.new_acts(line, habits)
    return [act for act in acts if act.sort is not Sort.WRAPPER and not _removed(act) & edited]


def _removed(act: Act) -> set[str]:
    program, *arguments = act.text.split() or [""]
    return set(arguments) if program == "rm" else set()


def _lasting(since: Sequence[Logged]) -> list[Logged]:
    """The edits, less those that mended something else or were all taken back, and those of scratch files."""
    edits = changes.edits(since)
    deleted = {path for line in changes.lines(since) for act in changes.new_acts(line, ()) for path in _removed(act)}
    undone = {edit.path for edit in edits if diffs.net_diff([edit.text]) and not _net(edits, edit.path)}
    lasting = [edit for edit in edits if edit.path not in deleted | undone]
    return [edit for edit in lasting if not edit.credited and not edit.path.startswith(_SCRATCH)]


def _net(edits: Sequence[Logged], path: str) -> list[str]:
    return diffs.net_diff(edit.text for edit in edits if edit.path == path)


def _without_rivals(found: _Candidates, suspect: Suspect, rivals: Sequence[Suspect]) -> _Candidates:
    def is_a_rivals_file(path: str) -> bool:
        return not suspect.points_to(path) and any(rival.points_to(path) for rival in rivals)

    def is_a_rivals_edit(edit: Logged) -> bool:
        speaks_of_rival = any(aim.speaks_of(rival.diagnostic, edit.text) for rival in rivals)
        return speaks_of_rival and not aim.speaks_of(suspect.diagnostic, edit.text)

    edits = [edit for edit in found.edits if not is_a_rivals_file(edit.path) and not is_a_rivals_edit(edit)]
    return found._replace(edits=edits, outside=[path for path in found.outside if not is_a_rivals_file(path)])


def _chosen(found: _Candidates, suspect: Suspect) -> tuple[list[str], list[_Command], bool]:
    """The likeliest files and commands, and whether the failure itself points to them."""
    diagnostic = suspect.diagnostic
    known = [command for command in found.commands if any(act.sort is not Sort.RUN for act in command.acts)]
    named = [command for command in known if any(aim.speaks_of(diagnostic, act.text) for act in command.acts)]
    if diagnostic.nature is Nature.SETUP and (named or known):
        return [], named or known, bool(named)
    if pointed := list(filter(suspect.points_to, found.files)):
        return pointed, [], True
    if any(map(suspect.points_to, found.written)):
        return [], found.commands, True
    code = [path for path in found.files if not path.endswith(aim.PROSE)]
    commands = known if code and not found.written else found.commands
    return code, named or commands, bool(named) and not code


def _as_told(command: _Command) -> str:
    """Whole, or cut short with a mark that keeps it from ever being told."""
    text = leading_part(command.line.text.replace("\\\n", " "), command.acts)
    first_line = text.partition("\n")[0]
    if text == first_line and len(text) <= _MAX_COMMAND:
        return text
    return f"{first_line[:_MAX_COMMAND].rpartition(' ')[0]} …"
