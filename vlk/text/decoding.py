"""Where bytes become text. People's files and pipes come as UTF-8, UTF-16 or UTF-32, with or without a BOM."""

import io
import json

from vlk.lean import IO, cast


def as_text(stream: IO[bytes], errors: str = "strict", newline: str | None = None) -> IO[str]:
    buffered = io.BufferedReader(cast("io.RawIOBase", stream))
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), errors, newline)


def decode(data: bytes | bytearray, errors: str = "strict", newline: str | None = "") -> str:
    """Line ends stay as they are, unless `newline` is None, as for `open`."""
    return as_text(io.BytesIO(data), errors, newline).read()
