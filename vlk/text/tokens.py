"""A token estimate that errs on the high side, and clipping to it."""

# Bytes by what they cost: a lower-case letter, a capital, a digit, a space, any other ASCII, part of a wide character.
_CLASS = b"." * 32 + b" " + b"." * 15 + b"0" * 10 + b"." * 7 + b"A" * 26 + b"." * 6 + b"a" * 26 + b"." * 5 + b"w" * 128


def estimate(text: str) -> int:
    """Tokens in the text. Prose costs about a token for 3.5 characters, dense logs and CJK far more."""
    shape = text.encode("utf-8", "replace").translate(_CLASS)
    count = shape.count
    # Tokenizers split where letters and digits meet, so hashes and base64 cost nearly a token a character.
    seams = count(b"a0") + count(b"0a") + count(b"A0") + count(b"0A") + count(b"aA")
    light = 0.27 * (count(b"a") + count(b" ")) + 0.45 * (count(b"A") + count(b"0"))
    return int(light + 0.8 * count(b".") + 0.6 * count(b"w") + 0.7 * seams + 0.999)


def clip(text: str, tokens: int) -> str:
    """The text, or as much of its start as fits with an ellipsis."""
    if len(text) <= 4 * tokens and estimate(text) <= tokens:
        return text
    low, high = 0, min(len(text), 4 * tokens)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if estimate(text[:middle] + "…") <= tokens else (low, middle - 1)
    return text[:low] + "…" if low else ""


def clip_middle(text: str, tokens: int) -> str:
    """The text, or its start and end. A log's cause is often at the one and its verdict at the other."""
    if len(text) <= 4 * tokens and estimate(text) <= tokens:
        return text
    half = max(0, tokens // 2 - 2)
    return clip(clip(text, half) + "\n" + clip(text[-4 * half - 1 :][::-1], half)[::-1], tokens)
