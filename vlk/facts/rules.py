"""What the changes between two runs say about a diagnostic."""

from collections.abc import Iterable, Sequence

from vlk.commands import detours
from vlk.commands.detours import Detour
from vlk.model import Change

MAX_FILES = 3
_MAX_COMMANDS = 3
_DIFF_LINES = 8
_LINE_WIDTH = 160


def fix_of(changes: Sequence[Change]) -> tuple[Change, ...] | None:
    """The changes as a fix: one short diff for each file, and the last few commands. None if they make none."""
    if detours.latest(changes) - {Detour.DISCARD}:
        return None  # the failure is only set aside
    lasting = _lasting([detours.without_detours(change) for change in changes])
    paths = list(dict.fromkeys(change.path for change in lasting if change.path))
    if len(paths) > MAX_FILES or (changes and not lasting):
        return None
    edits = [Change(path, _net_diff(change.text for change in lasting if change.path == path)) for path in paths]
    commands = list(dict.fromkeys(change for change in lasting if not change.path))
    return (*edits, *commands[-_MAX_COMMANDS:])


def _lasting(changes: Sequence[Change]) -> list[Change]:
    """The changes, less edits that were all taken back, and scratch files along with their removal."""
    diffs: dict[str, list[str]] = {}
    kept: list[Change] = []
    for change in changes:
        program, *arguments = change.text.split() or [""]
        removed = {word.removeprefix("./") for word in arguments if not word.startswith("-")}
        if change.path:
            diffs.setdefault(change.path, []).append(change.text)
            kept.append(change)
        elif program == "rm" and removed <= diffs.keys():
            kept = [each for each in kept if each.path not in removed]
        elif program:
            kept.append(change)
    undone = {path for path, texts in diffs.items() if _net_diff(texts[:1]) and not _net_diff(texts)}
    return [change for change in kept if change.path not in undone]


def _net_diff(diffs: Iterable[str]) -> str:
    """The changed lines, less those that a later edit took back, such as a debugging print."""
    kept: list[str] = []
    for diff in diffs:
        earlier = len(kept)
        for line in diff.split("\n"):
            if line[:1] in ("+", "-") and (text := line[1:].strip()[:_LINE_WIDTH]):
                opposite = f"{'-' if line[0] == '+' else '+'} {text}"
                if opposite in kept[:earlier]:
                    kept.remove(opposite)
                    earlier -= 1
                else:
                    kept.append(f"{line[0]} {text}")
    if len(kept) > _DIFF_LINES:  # what was written matters more than what it replaced
        added = [line for line in kept if line[0] == "+"][: _DIFF_LINES - 2]
        kept = [*[line for line in kept if line[0] == "-"][: _DIFF_LINES - len(added)], *added, "…"]
    return "\n".join(kept)


def was_applied(fix: Sequence[Change], changes: Sequence[Change]) -> bool:
    """Whether the changes repeat every part of a fix. One whose content is unknown is never seen to be repeated."""
    if detours.latest(changes) and any(part.path for part in fix):
        return False  # whatever was edited is gone again
    done = fix_of([change for change in changes if change.path in {"", *(part.path for part in fix)}]) or ()
    lines = {(change.path, line) for change in done for line in change.text.split("\n")}
    return bool(fix) and all(
        part.text and all((part.path, line) in lines for line in _telling_lines(part)) for part in fix
    )


def _telling_lines(change: Change) -> list[str]:
    lines = change.text.split("\n")
    return [line for line in lines if line.startswith("+")] or lines


def describe(fix: Sequence[Change]) -> str:
    """What was seen, and no more: nobody checked that the change was the cause."""
    if not fix:
        return "passed with no change seen"
    paths = [change.path for change in fix if change.path]
    parts = [f"{'edits' if len(paths) > 1 else 'an edit'} to {', '.join(paths)}"] if paths else []
    return "went away after " + " and ".join(parts + [f"`{change.text}`" for change in fix if not change.path])
