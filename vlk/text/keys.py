"""Search keys, for code and for people.

A key is lower-case letters and digits, or characters beyond ASCII, so none means anything to a query parser.
The index stems the English ones; Russian ones are stemmed here.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from vlk.text.english import BASE_FORMS, STOP_WORDS
from vlk.text.lazy import pattern

MAX_KEY = 80
MAX_QUERY_KEYS = 200
_STRETCH = 2048

# Scripts that join words, or words and particles: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_JOINED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_JOINED_RUN = pattern(f"([{_JOINED}]+)")
_LETTER = r"[^\x00-/:-@\[-^`{-\x7f]"  # or a digit or an underscore, in text that `_plain` has been over
_COMPOUND = pattern(rf"{_LETTER}++(?:(?:[-./\\]|::){_LETTER}++)*+")
_WORD = pattern(rf"{_LETTER}+")
_SEAM = pattern(r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CODE = pattern(r"[a-z]{1,8}([0-9]{3,6})")
_COLOUR = pattern(r"\x1b\[[0-9;]{0,64}[A-Za-z]")
_LABEL = pattern(r"\s{0,8}([^\s:]{1,60}(?: [^\s:]{1,30})?):\s")


class _Characters(dict[int, str]):
    """A table for `str.translate` that fills as it is used: accents and punctuation go, and symbols stand alone."""

    def __missing__(self, code: int) -> str:
        import unicodedata

        character = chr(code)
        category = unicodedata.category(character)
        if code < 0x80:
            plain = character
        elif code < 0x250 and category[0] == "L":
            plain = unicodedata.normalize("NFD", character)[0]
        elif category == "Cf" or 0x300 <= code < 0x370 or 0xFE00 <= code <= 0xFE0F:
            plain = ""
        elif category == "So" and not 0x2500 <= code < 0x2600 and code != 0xFFFD:  # but not box drawing
            plain = f" {character} "
        else:
            plain = character if category[0] in "LMN" else " "
        if len(self) < 20_000:
            self[code] = plain
        return plain


_CHARACTERS = _Characters()


def text_keys(text: str) -> list[str]:
    """The distinct keys under which a text is found."""
    return list(dict.fromkeys(_keys(text, asking=False)))


def query_keys(query: str) -> list[str]:
    """The distinct keys that a query looks for. Stop words count only in a query that has nothing else."""
    keys = list(dict.fromkeys(_keys(query, asking=True)))
    return ([key for key in keys if key not in STOP_WORDS] or keys)[:MAX_QUERY_KEYS]


def label_of(text: str) -> str:
    """What a text says that it is, or whose, before a colon: `KeyError`, `warning`, `user`."""
    found = _LABEL.match(text)
    return found[1] if found else ""


def _plain(text: str) -> str:
    import unicodedata

    # In stretches, because normalising a long run of accents takes quadratic time.
    stretches = (unicodedata.normalize("NFKC", text[at : at + _STRETCH]) for at in range(0, len(text), _STRETCH))
    return "".join(stretches).translate(_CHARACTERS)


def _keys(text: str, asking: bool) -> Iterator[str]:
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        pieces = _JOINED_RUN.split(_plain(text))
        text = " ".join(pieces[::2])
        for run in pieces[1::2]:
            # Every substring is a chain of pairs, and a lone character is a word too.
            yield from map("".join, pairwise(run))
            if len(run) == 1 or not asking:
                yield from run
    for compound in dict.fromkeys(_COMPOUND.findall(text)):
        if compound.isalpha() and (compound.islower() or compound.istitle()):
            yield _base_form(compound.casefold()[:MAX_KEY])
        else:
            yield from (key[:MAX_KEY] for key in _compound_keys(compound) if key)


def _base_form(word: str) -> str:
    return _russian_stem(word[:MAX_KEY]) if "а" <= word[-1:] <= "ё" else BASE_FORMS.get(word, word)


@lru_cache(20_000)
def _russian_stem(word: str) -> str:
    import snowballstemmer

    stem: str = snowballstemmer.stemmer("russian").stemWord(word)  # a new one each time: it is not safe across threads
    return stem


def _compound_keys(compound: str) -> Iterator[str]:
    """Each word whole and split, then each pair of words, so that any stretch of a path or dotted name matches."""
    wholes = []
    for word in _WORD.findall(compound):
        wholes.append(whole := word.replace("_", "").casefold())
        yield from map(_base_form, (whole, *map(str.casefold, _SEAM.split(word))))
        if code := _CODE.fullmatch(whole):
            yield code[1]
    yield from map("".join, pairwise(wholes))
