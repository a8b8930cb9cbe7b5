"""Recognising a passage wherever Vlk or a host has copied it: escaped, quoted, defused, reflowed or clipped."""

import json
import re
from collections.abc import Iterable, Iterator
from os.path import commonprefix

from vlk.model import Fact

SHORTEST = 6  # characters; a shorter piece of a record is in too many others to count as a copy
TELLING = 12  # from here on a line says something by itself, and a clipped start is a copy
_NARROWEST_CLIP = 100  # Vlk cuts no line shorter than this without leaving a mark

_CODE_POINTS = re.compile(r"(?:\\{1,8}u[0-9a-f]{4})+")
_LINE_END = re.compile(r"\\{1,8}[nr]|\r")
_CLIP_MARK = re.compile(r"\[[^\[\]\n]{0,40}(?:clipped|omitted)[^\[\]\n]{0,40}\]")
_LOOKALIKES = str.maketrans({"\\": "", '"': "'", "`": "'", "‹": "<", "[": "("})
_SIGN = re.compile(r"^[+-] ", re.MULTILINE)
_END = re.compile(r"[ ']{0,3}(?:\n|'[],}]|$)")
_CODE = re.compile(r"`([^`\n]+)`")


def spellings(text: str) -> set[str]:
    """The text with either kind of line end, both plain and as a program would print it inside JSON."""
    plain = {text, text.replace("\r\n", "\n"), text.replace("\r\n", "\n").replace("\n", "\r\n")}
    return plain | {json.dumps(each, ensure_ascii=escape)[1:-1] for each in plain for escape in (False, True)}


class Passages:
    """Texts to look for. A record's own passages match only as whole words.

    A person's `fragments` match anywhere, and in capitals too: the search index keeps every word in small letters.
    """

    def __init__(self, passages: Iterable[str], fragments: Iterable[str] = ()) -> None:
        # SQL folds only ASCII, so other alphabets are looked for in their usual cases.
        cases = {
            case for text in fragments for case in (text, text.lower(), text.upper(), text.title(), text.capitalize())
        }
        self._exact = {spelling for text in cases for spelling in spellings(text)}
        self._folded = {spelling.lower() for spelling in self._exact}
        self._whole_words = {_flat(text): True for text in passages if len(text.strip()) >= SHORTEST}
        self._whole_words |= {_flat(text): False for text in fragments if len(_flat(text)) >= TELLING}
        self._ends = [(text[:TELLING], text[-TELLING:], text) for text in self._whole_words if text]

    def __bool__(self) -> bool:
        return bool(self._exact or self._ends)

    def needles(self) -> set[str]:
        """Every copy holds one of these, but for the case of ASCII letters, so SQL can pass over the rest."""
        ends = {end for head, tail, _ in self._ends for end in (head, tail)}
        return self._exact | {needle for end in ends for needle in _needles(end)}

    def are_in(self, text: str, digested: bool = False) -> bool:
        """`digested` is for text that Vlk made from another, where a long line may be cut without a mark."""
        if any(spelling in text.lower() for spelling in self._folded):
            return True
        plain = _plain(text)
        for view in {plain, _SIGN.sub("", plain)}:
            flat = view.replace("\n", " ")
            likely = [passage for head, tail, passage in self._ends if head in flat or tail in flat]
            if any(_is_in(passage, view, flat, self._whole_words[passage], digested) for passage in likely):
                return True
        return False


def _plain(text: str) -> str:
    """The text less all that copying changes. It keeps its lines, and a diff its signs."""
    text = _CODE_POINTS.sub(lambda run: json.loads('"' + re.sub(r"\\+", r"\\", run[0]) + '"'), text)
    text = _CLIP_MARK.sub("…", _LINE_END.sub("\n", text).replace("\\t", " ")).translate(_LOOKALIKES)
    lines = (line.lstrip("> \t") for line in text.split("\n"))
    spaced = (f"{line[0]} {line[1:]}" if line[0] in "+-" and line[:2] != "--" else line for line in lines if line)
    return "\n".join(filter(None, (" ".join(line.split()) for line in spaced)))


def _flat(passage: str) -> str:
    return _plain(passage).replace("\n", " ").strip("… ")


def _needles(end: str) -> set[str]:
    word = max(re.findall(r"\w+", end), key=len, default="")
    wide = [character for character in word if not character.isascii()]
    return {word, *(json.dumps(character)[2:7] for character in wide[:1])}


def _is_in(passage: str, view: str, flat: str, whole_words: bool, digested: bool) -> bool:
    for start in _places(passage[:TELLING], flat):
        end = start + len(commonprefix([passage, flat[start : start + len(passage)]]))  # noqa: RUF071
        if end - start == len(passage):
            if not (whole_words and (_splits_word(flat, start) or _splits_word(flat, end))):
                return True
        elif flat[end : end + 2].lstrip().startswith("…") or (
            digested and _ends_long_line(view, start + len(view[start:end].rstrip(" \n'")))
        ):
            return True
    for tail in _places(passage[-TELLING:], flat):
        _, mark, piece = flat[max(0, tail - len(passage)) : tail + TELLING].rpartition("…")
        if mark and len(piece) >= TELLING and passage.endswith(piece.lstrip()):
            return True
    return False


def _places(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _splits_word(text: str, at: int) -> bool:
    # Scripts that put no space between words have no edge to respect.
    return bool(re.fullmatch(r"\w\w", text[max(0, at - 1) : at + 1], re.ASCII))


def _ends_long_line(view: str, at: int) -> bool:
    """Whether a long line, or a long string inside JSON, ends here."""
    return bool(_END.match(view, at)) and at - view.rfind("\n", 0, at) >= _NARROWEST_CLIP


def lines_of(texts: Iterable[str], shortest: int = TELLING) -> set[str]:
    return {line for text in texts for line in map(str.strip, text.split("\n")) if len(line) >= shortest}


def diff_passages(diff: str) -> set[str]:
    """A removed line, or a short one, keeps its sign: without it, it is just code that any log may show."""
    lines = [line for line in diff.split("\n") if line[1:].strip()]
    return {line[1:].strip() if line[0] == "+" and len(line[1:].strip()) >= TELLING else line for line in lines}


def words_of(fact: Fact) -> set[str]:
    """The text that a fact adds to its failure, less its commands: its diffs, and somebody's own wording."""
    passages = {passage for path, diff in fact.changes if path for passage in diff_passages(diff)}
    return passages | {fact.statement} if fact.author else passages


def commands_of(fact: Fact) -> set[str]:
    if fact.changes:
        return {text for path, text in fact.changes if not path}
    return {command.strip("… ") for command in _CODE.findall(fact.statement)}


def commands_taught(fact: Fact) -> set[str]:
    """Less a correction's wrong form, which other facts hold for reasons of their own."""
    return commands_of(fact) - {fact.rule.get("wrong")}
