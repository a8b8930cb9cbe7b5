"""Adding and removing an item between brackets, as in JSON and YAML's flow style. Each undoes the other."""

from collections.abc import Callable

from vlk.tuples import NamedTuple


class Extent(NamedTuple):
    start: int
    end: int
    comma: int | None  # where the comma after it is


class Brackets(NamedTuple):
    opening: int
    closing: int
    items: list[Extent]


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """Where the next line starts."""
    return text.find("\n", at) + 1 or len(text)


def margin(text: str, at: int) -> str:
    line = text[line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def add(text: str, brackets: Brackets, render: Callable[[str | None], str], step: str | None) -> str:
    """Add a last item. `render` gets its margin, or None within a line. `step` indents a first item, if not None."""
    opening, closing, items = brackets
    end = len(text[:closing].rstrip())  # after any comment
    if not items:
        if step is None:
            return text[: opening + 1] + render(None) + text[opening + 1 :]
        outer = margin(text, opening)
        return f"{text[:end]}\n{outer}{step}{render(outer + step)}\n{outer}{text[closing:]}"
    last = items[-1]
    if "\n" not in text[opening : items[0].start]:
        return f"{text[: last.end]}, {render(None)}{text[last.end :]}"
    inner = margin(text, items[0].start)
    before, after = (",", "") if last.comma is None else ("", ",")
    return f"{text[: last.end]}{before}{text[last.end : end]}\n{inner}{render(inner)}{after}{text[end:]}"


def drop(text: str, brackets: Brackets, index: int) -> str:
    opening, closing, items = brackets
    start, end, comma = items[index]
    if comma is None and index:
        comma = items[index - 1].comma
    if comma is not None:
        text, closing = text[:comma] + text[comma + 1 :], closing - 1
        if comma < start:
            start, end = start - 1, end - 1
    before, after = text[:start].rstrip(" \t"), text[end:].lstrip(" \t")
    if len(items) == 1 and not (text[opening + 1 : start] + text[end:closing]).strip():
        return text[: opening + 1] + text[closing:]
    if not before.endswith("\n"):
        return before + text[end:] if index else text[:start] + after
    if after.startswith(("\n", "\r\n")):
        return before + text[line_end(text, end) :]
    if index == len(items) - 1 and index and len(before.rstrip()) == items[index - 1].end:
        return before.rstrip() + text[end:]  # the closing bracket goes back to the item before
    return text[:start] + after
