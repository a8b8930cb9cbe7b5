"""A message as bytes: what is in it, or the error to answer with."""

import json
import re

import mcp_types
from mcp_types import INVALID_REQUEST, PARSE_ERROR, JSONRPCMessage
from pydantic import ValidationError

from vlk.model import MAX_MESSAGE, MAX_NESTING

MAX_VALUES = 100_000  # parsing makes 25 bytes of each one in `{},{},...`, and a refusal for each makes hundreds

_ID = rb'"id"\s{0,8}:\s{0,8}(-?\d{1,18}|"[ !#-\[\]-~]{0,200}")'


class Refused(Exception):
    """A line that the SDK would drop without a word, or choke on."""

    def __init__(self, code: int, message: str, request: object = None) -> None:
        known = request if isinstance(request, int | str) and not isinstance(request, bool) else None
        self.reply = json.dumps({"jsonrpc": "2.0", "id": known, "error": {"code": code, "message": message}}).encode()


def check_density(message: bytes) -> None:
    """Refuse a message that parsing would blow up, without parsing it."""
    if len(message) > MAX_VALUES and _count_values(message) > MAX_VALUES:
        advice = f"The message holds more than {MAX_VALUES:,} values. Send fewer, or send them as text."
        raise Refused(INVALID_REQUEST, advice, _id_near_ends(message))


def decode(line: bytes) -> JSONRPCMessage:
    too_deep = f"The message nests deeper than {MAX_NESTING} levels. Flatten it."
    check_density(line)
    try:
        # Unlike the SDK's parser this one takes half a character, which a host's clipping of tool output can leave.
        value = json.loads(line.decode("utf-8-sig", "replace"))
    except RecursionError:
        raise Refused(INVALID_REQUEST, too_deep, _id_near_ends(line)) from None
    except ValueError as error:
        raise Refused(PARSE_ERROR, f"Parse error: {error}. Send one JSON object on each line.") from None
    request = value.get("id") if isinstance(value, dict) else None
    if _is_too_deep(value):
        raise Refused(INVALID_REQUEST, too_deep, request)
    try:
        message = mcp_types.jsonrpc_message_adapter.validate_python(value, by_name=False)
        if request is None or not isinstance(message, mcp_types.JSONRPCNotification):
            return message
    except ValidationError:
        pass
    raise Refused(INVALID_REQUEST, "Invalid request. Send one JSON-RPC 2.0 object on each line.", request)


def oversized(ends: bytes) -> Refused:
    """The refusal of a message of which only the first and last bytes were kept."""
    advice = f"The message is over the limit of {MAX_MESSAGE >> 20} MB. Send the first and last part of the text."
    return Refused(INVALID_REQUEST, advice, _id_near_ends(ends))


def encode(message: JSONRPCMessage) -> bytes:
    try:
        return message.model_dump_json(by_alias=True, exclude_unset=True).encode()
    except ValueError:  # it echoes half a character
        return json.dumps(message.model_dump(by_alias=True, exclude_unset=True), default=str).encode()


def _id_near_ends(line: bytes) -> object:
    found = re.search(_ID, line[:300].partition(b'"params"')[0]) or re.search(_ID + rb"[^{}]{0,99}\}\s*$", line[-400:])
    return json.loads(found[1]) if found and not re.match(rb"-?0\d", found[1]) else None


def _count_values(line: bytes) -> int:
    """About how many, without parsing: the commas and opening brackets outside strings."""
    pieces = line.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * MAX_VALUES + 4)
    outside = b"".join(pieces[::2])
    return outside.count(b",") + outside.count(b"[") + outside.count(b"{")


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return True
