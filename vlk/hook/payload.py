"""Reading one JSON payload of any size from a stream that the host may leave open."""

import json
import os

from vlk.hosts.records import Json
from vlk.model import VlkError
from vlk.text.decoding import decode

EDGE = 1024 * 1024  # what is kept of each end of a larger payload
WAS_CUT = "vlk_was_cut"  # a key that is added to say so
_ATTEMPTS = 32
_CUT = b" [... truncated ...] "


def read_payload(descriptor: int) -> Json | None:
    """The object, as soon as it is complete; None if there was no input."""
    head, tail = bytearray(), bytearray()
    cut, attempts = False, 0
    while chunk := os.read(descriptor, EDGE):
        (head if len(head) < EDGE else tail).extend(chunk)
        if len(tail) > 3 * EDGE:
            del tail[:-EDGE]
            cut = True
        if attempts < _ATTEMPTS and chunk[-16:].rstrip(b" \t\r\n\0").endswith(b"}"):
            attempts += 1
            if (payload := _parse(head, tail, cut)) is not None:
                return payload
    if (payload := _parse(head, tail, cut)) is None and head.strip():
        raise VlkError("The host sent something other than one JSON object. Check that its version is supported.")
    return payload


def _parse(head: bytearray, tail: bytearray, cut: bool) -> Json | None:
    start = len(tail) - EDGE + 64
    # Only a tool's output makes a payload huge, so both cuts fall inside that one string.
    data = head[: _safe_cut(head, len(head) - 64)] + _CUT + tail[_safe_cut(tail, start) :] if cut else head + tail
    try:
        value = json.loads(decode(data, "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value | {WAS_CUT: cut} if isinstance(value, dict) else None


def _safe_cut(data: bytearray, near: int) -> int:
    """A place that is not inside an escape: before a run of backslashes, or well clear of any."""
    if (at := data.rfind(b"\\", near - 8, near)) < 0:
        return near
    return len(data[:at].rstrip(b"\\"))
