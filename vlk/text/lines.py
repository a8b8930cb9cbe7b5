"""Reading JSON Lines as people save it: gzipped or not, with a BOM, in UTF-16, with CRLF and blank lines."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from typing import IO, Any, cast

from vlk.model import VlkError
from vlk.text.decoding import as_text
from vlk.tuples import NamedTuple

MAX_LINE = 256 * 1024 * 1024


class Line(NamedTuple):
    """One line's object, or what is wrong with the line."""

    number: int
    value: dict[str, Any]
    fault: str = ""


def decoded(stream: IO[bytes], errors: str = "replace") -> IO[str]:
    """The stream as text, gzipped or not."""
    buffered = io.BufferedReader(cast("io.RawIOBase", stream))
    if buffered.peek(2)[:2] == b"\x1f\x8b":
        return decoded(cast("IO[bytes]", gzip.GzipFile(fileobj=buffered)), errors)
    return as_text(buffered, errors)


def json_lines(stream: IO[bytes], errors: str = "replace") -> Iterator[Line]:
    """Each line that is neither blank nor a `#` or `//` comment. Raises VlkError if the file cannot be read on."""
    number = 0
    try:
        text = decoded(stream, errors)
        while line := text.readline(MAX_LINE):
            number += 1
            if len(line) == MAX_LINE:
                raise VlkError(f"line {number} is longer than {MAX_LINE >> 20} MB. Put one JSON object on each line.")
            if (line := line.strip().lstrip("\ufeff")) and not line.startswith(("#", "//")):
                yield _parse(number, line)
    except MemoryError:
        raise VlkError(f"the text after line {number} does not fit in memory. Put one object on each line.") from None
    except UnicodeError:
        raise VlkError(f"the text after line {number} is neither UTF-8 nor UTF-16. Save it as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise VlkError(f"the gzip data breaks off after line {number}. Copy the file again.") from None


def _parse(number: int, line: str) -> Line:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        return Line(number, {}, f"not JSON ({error.msg.lower()}, column {error.colno}). Put one object on each line.")
    except (RecursionError, ValueError):
        return Line(number, {}, "JSON that is nested too deeply, or has a huge number. Mend or remove the line.")
    except MemoryError:
        return Line(number, {}, "JSON that does not fit in memory. Split or remove the line.")
    if not isinstance(value, dict):
        return Line(number, {}, "JSON, but not an object. Put one object on each line.")
    return Line(number, value)
