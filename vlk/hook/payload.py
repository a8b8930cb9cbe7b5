"""Reading one JSON payload from a stream that the host may leave open."""

import json
import os

from vlk.hosts.records import Json
from vlk.model import VlkError
from vlk.text.decoding import decode

MAX_PAYLOAD = 128 * 1024 * 1024
_CHUNK = 1024 * 1024
_ATTEMPTS = 32


def read_payload(descriptor: int) -> Json | None:
    """The object, as soon as it is complete; None if there was no input."""
    data, attempts = bytearray(), 0
    while chunk := os.read(descriptor, _CHUNK):
        data += chunk
        if len(data) > MAX_PAYLOAD:
            raise VlkError(f"The host sent an event of over {MAX_PAYLOAD >> 20} MB, which was passed over.")
        if attempts < _ATTEMPTS and chunk[-16:].rstrip(b" \t\r\n\0").endswith(b"}"):
            attempts += 1
            if (payload := _parse(data)) is not None:
                return payload
    if (payload := _parse(data)) is None and data.strip():
        raise VlkError("The host sent something other than one JSON object. Check that its version is supported.")
    return payload


def _parse(data: bytearray) -> Json | None:
    try:
        value = json.loads(decode(data, "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
