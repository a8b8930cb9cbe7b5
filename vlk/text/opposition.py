"""When two lessons oppose each other: the same stemmed words, apart from a negation."""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile

import snowballstemmer

from vlk.text.digest import digest

_NEGATIONS = frozenset({"not", "never", "no", "dont", "cannot", "avoid", "stop"})
_FILLERS = frozenset({"a", "an", "the", "do", "does", "always", "ever", "should", "must", "can", "please", "you", "we"})


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    # A flag or a name such as --no-cache is one word, and negates nothing.
    return re.findall(r"\w[\w-]*", text.replace("can't", "cannot").replace("won't", "will not").replace("n't", " not"))


@lru_cache(20_000)
def _stem(word: str) -> str:
    stem: str = snowballstemmer.stemmer("english").stemWord(word)
    return stem


def topic(text: str) -> str:
    """The same for lessons that differ only in negation, word order or word endings."""
    words = [word for word in _words(text) if word not in _NEGATIONS and word not in _FILLERS and len(word) < 100]
    return "lesson:" + digest(*sorted(set(map(_stem, words))))


def is_negative(text: str) -> bool:
    return sum(word in _NEGATIONS for word in _words(text)) % 2 == 1


def affirmed(text: str) -> list[str]:
    """Each sentence as far as its first negation."""
    sentences = re.split(r"[.;!](?:\s|$)|\n", text)
    return [" ".join(takewhile(lambda word: not is_negative(word), each.split())) for each in sentences]
