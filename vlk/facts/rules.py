"""What the changes between two runs say about a diagnostic."""

from collections.abc import Iterable, Sequence

from vlk.commands import detours
from vlk.commands.detours import Detour
from vlk.model import Change, Diagnostic, Stage

MAX_FILES = 3
_MAX_COMMANDS = 3
_DIFF_LINES = 8
_LINE_WIDTH = 160
_TEST_OPENINGS = ("def test", "async def test", "func Test", "#[test]", "#[tokio::test", "@Test", "test(", "it(")
_VAGUE = frozenset({"test", "tests", "should", "when", "with", "that", "returns", "works", "from"})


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


def is_aimed_at(diagnostic: Diagnostic, command: str, log: str, changes: Sequence[Change]) -> bool:
    """Whether the command names this test, or the edits touch a file in its trace, the file that it tests, or what
    its name speaks of. `log` is empty unless it is about this test alone."""
    if diagnostic.test and diagnostic.test in command:
        return True
    tested = _stem(diagnostic.path).removeprefix("test_").removesuffix("_test").removesuffix("Test")
    for name in {change.path.rpartition("/")[2] for change in changes if change.path}:
        if _stem(name) == tested or any(f"{name}:{digit}" in log for digit in "123456789") or f'{name}", line' in log:
            return True
    spaced = "".join(f" {c.lower()}" if c.isupper() else c if c.isalpha() else " " for c in diagnostic.test)
    words = {word for word in spaced.split() if len(word) > 2} - _VAGUE
    edited = " ".join(f"{change.path} {change.text}" for change in changes if change.path).lower()
    return bool(words) and 2 * sum(word in edited for word in words) > len(words)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0] or path


def was_written(diagnostic: Diagnostic, changes: Iterable[Change]) -> bool:
    """Whether these changes wrote the test, so that its first failure was the intended red."""
    name = diagnostic.test.partition("[")[0]
    return bool(name) and any(
        any(line.startswith("+") and name in line for line in change.text.split("\n"))
        or (not change.text and change.path.rpartition("/")[2] in diagnostic.path + diagnostic.line)
        for change in changes
        if change.path
    )


def is_in_new_test(diagnostic: Diagnostic, changes: Iterable[Change]) -> bool:
    """Whether these changes added the test that does not build or load, as when it calls what is yet to be written."""
    tests = [
        change
        for change in changes
        if any(line[:1] == "+" and line[1:].lstrip().startswith(_TEST_OPENINGS) for line in change.text.split("\n"))
    ]
    return _touches(tests, diagnostic.path) if diagnostic.path else bool(tests) and diagnostic.stage is Stage.BUILD


def has_moved_on(before: Diagnostic, now: Diagnostic, recent: Iterable[Change], earlier: Iterable[Change]) -> bool:
    """Whether the agent edited the file that was blamed, and the blame went to one that it has not touched yet."""
    return _touches(recent, before.path) and bool(now.path) and not _touches(earlier, now.path)


def _touches(changes: Iterable[Change], blamed: str) -> bool:
    """A tool may name a file from the disk's root or from any folder in the worktree."""
    blamed = "/" + blamed.replace("\\", "/").removeprefix("./").lstrip("/")
    edited = {"/" + change.path.lstrip("/") for change in changes if change.path}
    return any(path.endswith(blamed) or blamed.endswith(path) for path in edited)


def describe(fix: Sequence[Change]) -> str:
    """What was seen, and no more: nobody checked that the change was the cause."""
    if not fix:
        return "passed with no change seen"
    paths = [change.path for change in fix if change.path]
    parts = [f"{'edits' if len(paths) > 1 else 'an edit'} to {', '.join(paths)}"] if paths else []
    return "went away after " + " and ".join(parts + [f"`{change.text}`" for change in fix if not change.path])
