"""The short diff that a fix keeps, and finding it again in a file or in later edits."""

from collections.abc import Iterable

_DIFF_LINES = 8
_LINE_WIDTH = 160
_TELLING = 8  # characters; a shorter line, such as `}` or `else:`, stands all over a file


def net_diff(diffs: Iterable[str]) -> list[str]:
    """The changed lines, less those that a later edit took back, such as a debugging print."""
    kept: list[str] = []
    for diff in diffs:
        earlier, kept = kept, []
        for line in map(str.rstrip, diff.split("\n")):
            if not line.startswith(("+", "-")) or not line[1:]:
                continue
            opposite = {"+": "-", "-": "+"}[line[0]] + line[1:]
            if opposite in earlier:
                earlier.remove(opposite)
            else:
                kept.append(line)
        kept = earlier + kept
    return kept


def shortened(lines: list[str]) -> str:
    """Indentation is left out, unless it is all that changed."""
    added, removed = ({line[1:].strip() for line in lines if line[0] == sign} for sign in "+-")
    if added != removed:
        lines = [line[0] + line[1:].strip() for line in lines if line[1:].strip() not in added & removed]
    lines = [f"{line[0]} {line[1 : 1 + _LINE_WIDTH]}" for line in lines]
    if len(lines) > _DIFF_LINES:  # what was written matters more than what it replaced
        written = [line for line in lines if line[0] == "+"][: _DIFF_LINES - 2]
        lines = [*[line for line in lines if line[0] == "-"][: _DIFF_LINES - len(written)], *written, "…"]
    return "\n".join(lines)


def sides(diff: str) -> tuple[list[str], list[str]]:
    """The added and the removed lines of a shortened diff."""
    lines = diff.split("\n")
    return [line[2:] for line in lines if line[:1] == "+"], [line[2:] for line in lines if line[:1] == "-"]


def is_in_place(diff: str, content: str) -> bool:
    """Whether a file already is as the edit left it."""
    added, removed = sides(diff)
    only_indents = set(map(str.strip, added)) == set(map(str.strip, removed))
    trim = str.rstrip if only_indents else str.strip
    lines = {trim(line)[:_LINE_WIDTH] for line in content.split("\n")}
    if added:
        # A shell's `s/old/new/` gives only a part of its line.
        return all(line in lines or (not only_indents and line in content) for line in added)
    return bool(removed) and max(removed, key=len) not in lines


def repeats(diff: str, later: list[str]) -> bool:
    """Whether later changed lines do all that a shortened diff did."""
    done = {line[0] + line[1:].strip()[:_LINE_WIDTH] for line in later}
    added, removed = sides(diff)
    sign, lines = ("+", added) if added else ("-", removed)
    return all(sign + line.strip()[:_LINE_WIDTH] in done for line in lines)


def undoes(later: list[str], earlier: list[str]) -> bool:
    """Whether later changed lines replace one that the earlier ones wrote."""
    written = {line[1:].strip() for line in earlier if line[0] == "+"}
    replaced = {line[1:].strip() for line in later if line[0] == "-"}
    telling = {line for line in replaced if len(line) >= _TELLING} or replaced
    return not telling.isdisjoint(written)
