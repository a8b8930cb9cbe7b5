"""The terms of the search index: a key, with a mark before it for where it stands."""

from collections.abc import Iterable

from vlk.text.keys import label_of, text_keys

# Consonants, which do not change how the stemmer measures a word.
WORD, SUBJECT = "w", "s"


def marked(mark: str, keys: Iterable[str]) -> list[str]:
    # With a shelf in front, `js` and `os` would be long enough to pass for plurals.
    return [mark + key + "0" if key[1:] == "s" else mark + key for key in keys]


def terms_of(text: str, cues: list[str], others: Iterable[str | None]) -> list[str]:
    """What a text is filed under. Its label and its cues say what it is about; `others` only mention things."""
    words = text_keys("\n".join(filter(None, (text, *others, *cues))))
    return marked(WORD, words) + marked(SUBJECT, text_keys("\n".join((label_of(text), *cues))))


def any_of(terms: Iterable[str]) -> str:
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def all_of(terms: Iterable[str]) -> str:
    return " AND ".join(f'"{term}"' for term in terms)
