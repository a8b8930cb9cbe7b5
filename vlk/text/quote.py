"""Stored text is data: these functions keep it from passing for Vlk's words, a host's tags or terminal codes."""

from vlk.text.lazy import pattern

_ESCAPES = pattern(r"\x1b\[[0-?]{0,64}[ -/]{0,8}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)")
_MARKER = pattern(r"(?i)\[(?=[\W_]{0,8}(?:system|preventive|prospective|active[\W_]{0,8}present|vlk|/?inst\b))")
# `Vec<String>` and `a < b` stay readable; whatever could open or close a host's tag does not.
_TAG = pattern(r"(?i)<(?=\s{0,8}[/|!?]|[\w:]{0,40}[-_]|(?:system|user|assistant|human|developer|tool|function|hook))")


def encodable(text: str) -> str:
    """The text without NULs and lone surrogates, which SQLite and JSON readers choke on."""
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    return text.replace("\x00", "\ufffd")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """The text without escape codes, control characters or invisible ones. Line ends become `\\n`."""
    text = without_escapes(text)
    return "\n".join(
        line if line.isprintable() else "".join(c if c.isprintable() else " " * c.isspace() for c in line)
        for line in text.expandtabs(4).splitlines()
    )


def inert(text: str) -> str:
    """Printable text in which nothing reads as one of Vlk's markers or as a host's tag."""
    text = printable(text)
    if not text.isascii():
        text = text.replace("［", "[").replace("＜", "<")
    if "[" in text and any(word in text.casefold() for word in ("system", "prev", "prosp", "active", "vlk", "inst")):
        text = _MARKER.sub("(", text)
        for marker in ("SYSTEM ANCHOR", "FUTURE CONSTRAINT", "PROSPECTIVE CONSTRAINT", "PRESENT STATE"):
            text = text.replace(marker, marker.lower())
    return _TAG.sub("‹", text) if "<" in text else text


def inline(text: str, width: int = 200) -> str:
    """Inert text on one line of at most `width` characters."""
    line = " ".join(inert(text[: 8 * width]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def quote(text: str) -> str:
    """Inert text with each line marked as a quotation."""
    return "\n".join("  > " + line.rstrip() for line in inert(text).split("\n") if line.strip())


def name(text: str, width: int = 80) -> str:
    """A path or someone's name within a sentence. Unless it is one plain word, it stands in quotation marks."""
    line = inline(text, width)
    if all(char.isalnum() or char in "/._-+@…" for char in line):
        return line
    return '"' + line.replace('"', "'").replace("`", "'").replace("<", "‹") + '"'
