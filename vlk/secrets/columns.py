"""Secrets under a telling heading: in a table, a CSV file, an `INSERT`, or `user, password = "…", "…"`."""

from collections.abc import Iterator

from vlk.secrets.scan import Scan, Span
from vlk.secrets.values import Odds, is_secret
from vlk.text.lazy import pattern

_MAX_LINE = 1000
_TABLE = pattern(r"""[\w "|,+-]*+\r?\n(?P<ruler>[-+|: ]++\r?\n)?""")
_LISTS = pattern(r"""["`]?(?:, ?[\w"`]++)*+(?:\)\s++(?i:values)\s?\(| = \(?)""")
_ITEM = pattern(r"""[ ]?(?:(?:'([^'\n]{0,300}+)'|"([^"\n]{0,300}+)")|[\w.]++(?:\(\))?)(?:,|\),\s*+\(|(\)|$|\n))""")


def under(scan: Scan, name: Span, odds: Odds) -> list[Span]:
    start, end = name
    before = scan.before(start, _MAX_LINE)
    if lists := _LISTS.match(scan.exact, end, end + _MAX_LINE):
        cells = _listed(scan, lists.end(), before.rpartition("(")[2].count(","), lists[0].count(","))
    elif table := _TABLE.match(scan.exact, end, end + _MAX_LINE):
        cells = _column(scan, table.end(), before, table[0].partition("\n")[0], "|" if table["ruler"] else ",")
    else:
        return []
    return [cell for cell in cells if is_secret(scan.text[cell[0] : cell[1]], odds)]


def _listed(scan: Scan, at: int, left: int, right: int) -> Iterator[Span]:
    """The strings that have `left` items before them in their row, and `right` after."""
    count = 0
    while item := _ITEM.match(scan.exact, at):
        scan.spend()
        if count % (left + 1 + right) == left and (item[1] or item[2]):
            yield item.span(1 if item[1] else 2)
        if item[3] is not None:
            return
        at, count = item.end(), count + 1


def _column(scan: Scan, at: int, before: str, after: str, border: str) -> Iterator[Span]:
    heading = before + after
    is_code = border == "," and " " in heading
    left, borders = before.count(border), heading.count(border)
    while borders and not is_code:
        scan.spend()
        row = scan.exact[at : at + _MAX_LINE].partition("\n")[0]
        cells = row.split(border)
        if len(cells) != borders + 1:
            return
        value = cells[left].strip(' \r"`')
        start = row.find(value, sum(map(len, cells[:left])) + left)
        yield at + start, at + start + len(value)
        at += len(row) + 1
