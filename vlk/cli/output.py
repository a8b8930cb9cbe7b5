"""How commands show things. All stored text passes through `printable` here, so none can send terminal codes."""

import operator
import os
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from vlk.model import Fact, State
from vlk.refs import fact_ref
from vlk.text import times
from vlk.text.quote import printable
from vlk.tuples import NamedTuple

STATE_COLOURS: dict[str, str | None] = {State.PRESENT: "yellow", State.FUTURE: "cyan", State.PURGED: "red"}

_GAP = "  "
_LABEL = 12
_WIDEST_IN_PIPE = 60  # a longer cell overflows, so that it does not pad every other row
_COMMAND = re.compile(r"`[^`]{1,300}`")
_TIME_NAME = re.compile(r"(.*_)?at|last_seen")


class Column(NamedTuple):
    title: str
    least: int = 0  # how narrow it may become; 0 if it is never clipped
    right: bool = False
    colour: Callable[[str], str | None] = lambda _: None


class Table:
    """Columns that take their widths from the first rows and then keep them, so that more rows can follow.

    On a terminal each row is clipped to one line. In a pipe nothing is clipped.
    """

    def __init__(self, columns: Sequence[Column], first: Sequence[Sequence[object]]) -> None:
        self._columns = columns
        self._room = terminal_width()
        self._wanted = [
            max(len(column.title), *(cell_len(one_line(cell)) for cell in cells))
            for column, *cells in zip(columns, *first, strict=True)
        ]
        self._widths = [min(width, self._room or _WIDEST_IN_PIPE) for width in self._wanted]
        while self._excess() > 0 and (slack := self._slack()):
            self._widths[max(slack, key=slack.__getitem__)] -= 1
        self._widths[-1] -= min(0, self._excess()) * (not columns[-1].right)

    def _slack(self) -> dict[int, float]:
        """For each column that can still give way, its width over its least."""
        pairs = enumerate(zip(self._widths, self._columns, strict=True))
        return {at: width / column.least for at, (width, column) in pairs if 0 < column.least < width}

    def _excess(self) -> int:
        return sum(self._widths) + len(_GAP) * (len(self._widths) - 1) - self._room if self._room else 0

    @property
    def fits(self) -> bool:
        return self._excess() <= 0

    @property
    def clips(self) -> bool:
        return bool(self._room) and any(map(operator.lt, self._widths, self._wanted))

    def print_heading(self) -> None:
        click.secho(self._line([column.title for column in self._columns], coloured=False), bold=True)

    def print(self, row: Sequence[object]) -> None:
        click.echo(self._line(row, coloured=True))

    def _line(self, row: Sequence[object], coloured: bool) -> str:
        cells = []
        for cell, column, width in zip(row, self._columns, self._widths, strict=True):
            text = one_line(cell)
            if self._room and column.least:
                text = clipped(text, width)
            padding, colour = " " * (width - cell_len(text)), coloured and column.colour(text)
            text = click.style(text, fg=colour) if colour else text
            cells.append(padding + text if column.right else text + padding)
        return _GAP.join(cells).rstrip()


def print_table(columns: Sequence[Column], rows: Sequence[Sequence[object]]) -> None:
    table = Table(columns, rows)
    table.print_heading()
    for row in rows:
        table.print(row)


def terminal_width() -> int | None:
    """None in a pipe."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def one_line(value: object) -> str:
    return "" if value is None else " ".join(printable(str(value)).split())


def clipped(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)).rstrip() + "…"


def say(text: str, first: str = "", rest: str | None = None, **style: Any) -> None:
    """Print prose, wrapped on a terminal. Its first line starts with `first`, and the others with `rest`."""
    rest = " " * len(click.unstyle(first)) if rest is None else rest
    room = (width := terminal_width()) and max(width - len(click.unstyle(rest)), 20)
    for paragraph in printable(text).split("\n"):
        for line in _wrapped(paragraph, room):
            click.echo(first + (click.style(line, **style) if style else line))
            first = rest


def hint(text: str) -> None:
    """Advice, which goes to stderr so that a pipe gets the rows alone."""
    click.echo("\n".join(_wrapped(one_line(text), terminal_width())), err=True)


def _wrapped(paragraph: str, width: int | None) -> list[str]:
    """A `command` stays on one line, so that it can be copied."""
    if not width:
        return [paragraph]
    bound = _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), paragraph)
    lines = textwrap.wrap(bound, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines] or [paragraph]


def field(label: str, text: object, **style: Any) -> None:
    say(str(text), click.style(f"{label:{_LABEL - 1}} ", dim=True), **style)


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def quoted(text: str) -> None:
    """Print stored text as it was laid out."""
    for line in printable(text).strip("\n").split("\n"):
        click.echo("  " + line)


def joined(parts: Iterable[object]) -> str:
    return " · ".join(str(part) for part in parts if part)


def ago(moment: float) -> str:
    return times.ago(moment, time.time())


def local(moment: float) -> str:
    """This machine's time, with the year in place of the hour if it is not this one."""
    try:
        then = time.localtime(moment)
    except (OSError, OverflowError):  # Windows has no times before 1970
        return "long ago"
    return time.strftime("%b %d %H:%M" if then.tm_year == time.localtime().tm_year else "%b %d  %Y", then)


def tilde(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) and len(home) > 1 else path


def plain(value: Any, name: str = "") -> Any:
    """Records as JSON objects, with their times in UTC as the SQL views write them."""
    if isinstance(value, Fact):
        value = value._asdict() | {"ref": fact_ref(value.id)}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: each if key == "metadata" else plain(each, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    is_time = isinstance(value, float) and _TIME_NAME.fullmatch(name)
    return times.utc(value) if is_time else value
