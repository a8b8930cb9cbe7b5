"""The last lines of a transcript, for what a host writes there but leaves out of its events."""

from vlk.hosts.calls import decoded, rooted
from vlk.hosts.events import part_of
from vlk.hosts.records import Call, Json, Parser, Record

_TAIL = 256 * 1024


def tail_of(transcript: str) -> bytes:
    return part_of(transcript, -_TAIL)


def since(tail: bytes, mark: bytes, count: int) -> bytes:
    """The tail from the line on that holds the mark for the `count`th time from the end. All of it if none does."""
    start = len(tail)
    for _ in range(count):
        if (found := tail.rfind(mark, 0, start)) < 0:
            return tail
        start = tail.rfind(b"\n", 0, found) + 1
    return tail[start:]


def lines_in(tail: bytes) -> list[Json]:
    """Its JSON objects, less any that is cut short."""
    return [line for text in tail.split(b"\n") if (line := decoded(text.decode("utf-8", "replace")))]


def records_in(lines: list[Json], parse: Parser) -> list[Record]:
    calls: dict[str, Call] = {}
    return [record for line in lines for record in parse(line, calls) or ()]


def refusals_in(lines: list[Json], parse: Parser, folder: str) -> list[Record]:
    """A call that never ran has no event in most hosts. One that is found twice counts once, by its id."""
    records = records_in(lines, parse)
    return [each._replace(step=rooted(each.step, folder)) for each in records if each.step and each.step.refusal]
