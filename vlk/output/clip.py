"""What is kept of a long log."""

from vlk.model import MAX_LOG_KEPT, Failure

MARKER = b"[... clipped ...]\n"
_AROUND = 400  # bytes kept after a diagnostic's line, for its details


def keep(text: str, failure: Failure | None, limit: int = MAX_LOG_KEPT) -> str:
    """At most `limit` UTF-8 bytes: the head, the diagnostics' lines and the tail, cut at line ends."""
    data = text.encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    room = limit - 2 * len(MARKER) - 1
    if room <= 0:
        return MARKER[: max(limit, 0)].decode()
    head = data[: data.rfind(b"\n", 0, room // 4) + 1 or room // 4]
    middle = _diagnostic_lines(data, failure, len(head), len(data) - room // 4, room // 2) if failure else b""
    start = len(data) - (room - len(head) - len(middle))
    tail = data[data.find(b"\n", start - 1, -1) + 1 or start :]
    parts = (head, b"" if head.endswith(b"\n") else b"\n", MARKER, middle, MARKER if middle else b"", tail)
    return b"".join(parts).decode("utf-8", "ignore")


def _diagnostic_lines(data: bytes, failure: Failure, first: int, last: int, room: int) -> bytes:
    share = room // len(failure.diagnostics)
    kept = b""
    for diagnostic in failure.diagnostics:
        line = diagnostic.line.encode("utf-8", "replace")
        start = data.find(line)
        if line in kept or 0 <= start <= first - len(line) or start >= last:
            continue
        piece = line + b"\n"  # colour may hide it in the raw text
        if start >= 0:
            end = data.rfind(b"\n", start + len(line), start + min(len(line) + _AROUND, share))
            piece = data[start : end + 1] or piece
        if len(kept) + len(piece) <= room:
            kept += piece
    return kept
