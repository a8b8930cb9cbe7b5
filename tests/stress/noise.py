"""Damage for text, bytes and JSON. All of it starts from real samples, so that it gets past a parser's first check."""

import json
from functools import cache
from pathlib import Path

ODD_TEXT = ["\x00", "\ud800", "\udcff", "\ufeff", "\u2028", "\u202e", "\u0301", "İ", "ß", "²", "٣", "한", "😀", "\x85"]
ODD_TEXT += [
    "\r",
    "\n",
    "\t",
    " ",
    "\b",
    "\x1b[",
    "\x1b]",
    "\x1b[31m",
    "%00",
    "%ff",
    "..",
    "~",
    "$(",
    "<<E",
    "::",
    "&&",
]
ODD_TEXT += [*"\\/\"'`()[]{}<>|;:=*?#@-.,_0aA", "9" * 5000, "a" * 5000]
ODD_BYTES = [b"\x00", b"\xff", b"\xc3", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1f\x8b", b"\\ud800", b"\\"]
ODD_BYTES += [b"\n", b"\r", b'"', b"[" * 2000, b'{"a":' * 2000, b"9" * 5000, b"NaN", b"1e999"]
ODD_VALUES = [None, True, 0, 1, -1, 0.5, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, float("inf"), float("nan")]
ODD_VALUES += [
    "",
    " ",
    "1",
    "-1",
    "²",
    "\x00",
    "\ud800",
    "a/\x00",
    "x" * 70_000,
    "fact:" + "9" * 30,
    "fact:²",
    "fact:1",
]
ODD_VALUES += [[], [None], [[]], ["\ud800"], [2**63], {}, {"\ud800": "\x00"}, {"type": []}]


@cache
def real_steps():
    """Commands and output of real tools."""
    files = [Path(__file__).parents[1] / "output" / f"{name}.jsonl" for name in ("families", "faults", "toolchains")]
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def spliced(pick, whole):
    """Text or bytes with a few stretches dropped, doubled or replaced."""
    odd = ODD_TEXT if isinstance(whole, str) else ODD_BYTES
    for _ in range(pick.randint(1, 4)):
        start = pick.randint(0, len(whole))
        end = start + pick.choice((0, 0, 1, 5, 40, len(whole) // 2))
        whole = whole[:start] + pick.choice((pick.choice(odd), whole[start:end] * pick.choice((0, 2)))) + whole[end:]
    return whole


def damaged(pick, value):
    """A JSON value with one part spliced, replaced or dropped."""
    if isinstance(value, dict) and value and pick.random() < 0.97:
        key = pick.choice(list(value))
        rest = {name: part for name, part in value.items() if name != key}
        return rest if pick.random() < 0.1 else value | {key: damaged(pick, value[key])}
    if isinstance(value, list) and value and pick.random() < 0.9:
        at = pick.randrange(len(value))
        return [*value[:at], damaged(pick, value[at]), *value[at + 1 :]]
    return spliced(pick, value) if isinstance(value, str) and pick.random() < 0.7 else pick.choice(ODD_VALUES)


def damaged_line(pick, value):
    if pick.random() < 0.2:
        return spliced(pick, json.dumps(value).encode())
    return json.dumps(damaged(pick, value)).encode()


def damaged_lines(pick, values, share):
    return b"".join(
        (damaged_line(pick, value) if pick.random() < share else json.dumps(value).encode()) + b"\n" for value in values
    )


def stutter(pick, text):
    """A function that stretches the text to any length by repeating one piece, which is what slow patterns choke on."""
    start = pick.randint(0, len(text))
    piece = text[start : start + pick.choice((0, 1, 2, 5, 20, 80))]
    if not piece or pick.random() < 0.3:
        piece += pick.choice(ODD_TEXT)[:8]
    return lambda length: text[:start] + piece * (length // len(piece)) + text[start:]
