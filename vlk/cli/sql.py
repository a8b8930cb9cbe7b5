"""`sql`: a person's own query."""

import csv
import json
import math
import os
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import click

from vlk.cli import looking, output
from vlk.cli.common import json_option, with_settings
from vlk.db.console import Rows, query
from vlk.db.locate import locate
from vlk.settings import MEMORY, Location, Settings
from vlk.text.quote import encodable, printable

_FIRST_ROWS = 200  # which set the table's widths
_NARROWEST = 16


@click.command()
@click.argument("text", metavar="QUERY")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe to open in a spreadsheet.")
@json_option
@with_settings
def sql(settings: Settings, text: str, as_csv: bool, as_json: bool) -> None:
    """Run a read-only SQL query over all projects.

    The views are v_timeline, v_loops, v_facts, v_episodes and v_transitions. With - the query is read from stdin.

    \b
    Examples:
      vlk-core sql "SELECT failure, occurrences FROM v_loops ORDER BY 2 DESC"
      vlk-core sql "PRAGMA table_info(v_facts)"
      vlk-core sql --csv - < report.sql > report.csv
    """
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    location, _ = locate(settings)
    if not os.path.exists(location.path):
        location = Location(MEMORY)
    with query(location, encodable(looking.piped_text() if text == "-" else text)) as (names, rows):
        if as_csv:
            _print_csv(names, rows)
        elif as_json:
            _print_json(names, rows)
        else:
            _print_table(names, rows)


def _print_json(names: list[str], rows: Rows) -> None:
    keys: list[str] = []
    for name in names:  # a join may give two columns one name
        keys.append(next(key for key in (name, *(f"{name}:{n}" for n in range(2, len(keys) + 2))) if key not in keys))
    before = "["
    for row in rows:
        sys.stdout.write(before + json.dumps(dict(zip(keys, map(_value, row), strict=True))))
        before = ",\n "
    click.echo("[]" if before == "[" else "]")


def _value(cell: object) -> object:
    if isinstance(cell, bytes):
        return cell.hex()
    return str(cell) if isinstance(cell, float) and math.isinf(cell) else cell


def _print_csv(names: list[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(_spreadsheet_safe, row) for row in chain([names], rows))
    sys.stdout.flush()


def _spreadsheet_safe(cell: object) -> object:
    if not isinstance(cell, str):
        return _value(cell)
    text = printable(cell)
    return "'" + text if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def _print_table(names: list[str], rows: Rows) -> None:
    shown = ([_value(cell) for cell in row] for row in rows)
    if not (first := list(islice(shown, _FIRST_ROWS))):
        output.hint("No rows.")
        return
    numeric = [all(not isinstance(cell, str) for cell in cells) for cells in zip(*first, strict=True)]
    columns = [
        output.Column(name, 0 if right else _NARROWEST, right) for name, right in zip(names, numeric, strict=True)
    ]
    table = output.Table(columns, first)
    lone_row_is_cut = len(first) == 1 and table.clips
    if lone_row_is_cut or not table.fits:
        _print_records(names, chain(first, shown))
        return
    table.print_heading()
    for row in chain(first, shown):
        table.print(row)


def _print_records(names: list[str], rows: Iterable[Sequence[object]]) -> None:
    """One line for each column, for rows that are too wide for the terminal."""
    labels = [output.clipped(output.one_line(name), 24) for name in names]
    width = max(map(len, labels))
    for row in rows:
        for label, cell in zip(labels, row, strict=True):
            output.say("" if cell is None else str(cell), click.style(f"{label:{width}}  ", bold=True))
        click.echo()
