"""What an agent's edits say that it is working on."""

from collections.abc import Iterable, Sequence

from vlk.model import Change, Diagnostic, Stage

_TEST_OPENINGS = ("def test", "async def test", "func Test", "#[test]", "#[tokio::test", "@Test", "test(", "it(")


_VAGUE = frozenset({"test", "tests", "should", "when", "with", "that", "returns", "works", "from"})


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
