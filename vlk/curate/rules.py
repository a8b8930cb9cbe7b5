"""Who may change what. A person may change anything; an agent, nothing that a person has decided."""

from vlk.model import Author, VlkError

_WHO = {"person": "a person", "agent": "an agent"}


def deed(verb: str, author: Author) -> str:
    """The reason of a revision that somebody asked for, such as `revoked by a person`."""
    return f"{verb} by {_WHO[author]}"


def doer(deed: str) -> Author:
    """Who asked for a revision, going by its reason. Empty for one of Vlk's own."""
    return next((author for author in ("person", "agent") if deed.endswith(f" by {_WHO[author]}")), "")


def check_right(author: Author, ref: str, by_person: bool, verb: str) -> None:
    if by_person and author != "person":
        raise VlkError(f"A person {verb} {ref}, so only a person can change it. Tell the user what you found.")
