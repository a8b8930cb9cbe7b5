"""A file as a series of JSON objects, whether it holds lines or one document, plain or compressed."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import takewhile
from typing import IO, cast

import ijson

from vlk.hosts.records import tables
from vlk.model import VlkError
from vlk.text.lines import Line, decoded, json_lines

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STDIN = "-"

# A brace alone on the first line, after any byte order mark. UTF-16 has zero bytes between its characters.
_DOCUMENT = re.compile(rb"[\xef\xbb\xbf\xfe\xff\s\0]*\{[ \t\0]*[\r\n]")
_CHUNK = 64 * 1024


def lines_of(path: str) -> Generator[Line, None, None]:
    """A document gives what precedes its `messages`, and then each message. Raises VlkError where it cannot go on."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as file:
            stream = _uncompressed(file)
            yield from _document(stream) if _DOCUMENT.match(stream.peek(64)) else _lines(stream)
    except (zstd.ZstdError, zlib.error, gzip.BadGzipFile, EOFError):
        raise VlkError("its compressed data breaks off. Copy the file again.") from None
    except OSError as error:
        raise VlkError(f"{error.strerror}. Check the path.") from None


def _uncompressed(file: IO[bytes]) -> "io.BufferedReader[io.RawIOBase]":
    stream = io.BufferedReader(cast("io.RawIOBase", file))
    if stream.peek(4).startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(cast("io.RawIOBase", zstd.ZstdFile(stream)))
    if stream.peek(2).startswith(b"\x1f\x8b"):
        return io.BufferedReader(cast("io.RawIOBase", gzip.GzipFile(fileobj=stream)))
    return stream


def _lines(stream: IO[bytes]) -> Iterator[Line]:
    for line in json_lines(stream):
        messages = tables(line.value.pop("messages", None)) if line.number == 1 else []  # a document on one line
        yield line
        yield from (line._replace(value=message) for message in messages)


def _document(stream: IO[bytes]) -> Iterator[Line]:
    chunks = iter(partial(decoded(stream).read, _CHUNK), "")
    events = ijson.parse(ijson.from_iter(chunk.encode() for chunk in chunks), use_float=True)
    try:
        yield Line(1, dict(ijson.kvitems(takewhile(lambda event: event[0] != "messages", events), "")))
        yield from (Line(1, each) for each in ijson.items(events, "messages.item") if isinstance(each, dict))
    except (ijson.JSONError, UnicodeError):
        raise VlkError("it is not whole JSON. Copy or export it again.") from None
