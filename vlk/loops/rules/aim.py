"""What an agent's edits say that it is working on."""

from collections.abc import Iterable, Sequence

from vlk.loops.rules.changes import Logged
from vlk.loops.rules.checks import file_name
from vlk.model import Diagnostic, Stage

PROSE = (".md", ".mdx", ".rst", ".adoc")
_TEST_OPENINGS = ("def test", "async def test", "func Test", "#[test]", "#[tokio::test", "@Test", "test(", "it(")
_VAGUE = frozenset({"test", "tests", "should", "when", "with", "that", "returns", "works", "from", "the", "and", "not"})


def points_to(diagnostic: Diagnostic, log: str, path: str) -> bool:
    """Whether the failure blames this file, has it in its trace, or is of a test of it.

    `log` is empty unless it is about this diagnostic alone.
    """
    if is_same_file(path, diagnostic.path) or is_same_file(path, diagnostic.home):
        return True
    name = file_name(path)
    if _stem(name) in (_tested(diagnostic.path), _tested(diagnostic.home)) or _is_named_in(name, diagnostic.line):
        return True
    return any(f"{name}{mark}" in log for mark in ('", line', "(", *(f":{digit}" for digit in "123456789")))


def speaks_of(diagnostic: Diagnostic, text: str) -> bool:
    """Whether the text has most of the words of the failing test's name, or of the failure's subject."""
    name = diagnostic.test or diagnostic.subject
    spaced = "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in name)
    words = {word for word in _letters(spaced).split() if len(word) > 2} - _VAGUE
    return 2 * sum(word in text.lower() for word in words) > len(words)


def is_aimed_at(diagnostic: Diagnostic, log: str, edits: Sequence[Logged]) -> bool:
    if any(points_to(diagnostic, log, edit.path) for edit in edits):
        return True
    return speaks_of(diagnostic, " ".join(f"{edit.path} {edit.text}" for edit in edits))


def was_written(diagnostic: Diagnostic, edits: Iterable[Logged]) -> bool:
    """Whether these edits wrote the test, so that its first failure was the intended red."""
    if not (name := diagnostic.test.partition("[")[0]):
        return False

    def writes_it(edit: Logged) -> bool:
        if not edit.text:
            return file_name(edit.path) in diagnostic.path + diagnostic.line
        return any(name in line for line in added_lines(edit.text))

    return any(map(writes_it, edits))


def is_in_new_test(diagnostic: Diagnostic, edits: Iterable[Logged]) -> bool:
    """Whether these edits added the test that does not build or load, as when it calls what is yet to be written."""
    tests = [edit for edit in edits if any(line.startswith(_TEST_OPENINGS) for line in added_lines(edit.text))]
    if diagnostic.path:
        return _touches(tests, diagnostic.path)
    return bool(tests) and diagnostic.stage is Stage.BUILD


def has_moved_on(before: Diagnostic, now: Diagnostic, recent: Iterable[Logged], earlier: Iterable[Logged]) -> bool:
    """Whether the agent edited the file that was blamed, and the blame went to one that it has not touched yet."""
    if not now.path or now.path == before.path:
        return False
    return _touches(recent, before.path) and not _touches(earlier, now.path)


def added_lines(diff: str) -> list[str]:
    return [line[1:].strip() for line in diff.split("\n") if line.startswith("+")]


def is_same_file(path: str, other: str) -> bool:
    """A tool may name a file from the disk's root or from any folder in the worktree."""
    shorter, longer = sorted(("/" + each.replace("\\", "/").lstrip("./") for each in (path, other)), key=len)
    return shorter != "/" and longer.endswith(shorter)


def _touches(edits: Iterable[Logged], blamed: str) -> bool:
    return any(is_same_file(edit.path, blamed) for edit in edits)


def _is_named_in(name: str, line: str) -> bool:
    return name in line.translate(str.maketrans(dict.fromkeys("/\\'\"`():,", " "))).split()


def _tested(test_file: str) -> str:
    return _stem(file_name(test_file)).removeprefix("test_").removesuffix("_test").removesuffix("Test")


def _stem(name: str) -> str:
    return name.partition(".")[0] or name


def _letters(text: str) -> str:
    return "".join(letter if letter.isalpha() else " " for letter in text)
