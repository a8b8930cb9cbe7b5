"""Reading the shared file."""

import os

from vlk.model import SHARED_FILE, VlkError
from vlk.text.decoding import decode
from vlk.text.digest import digest
from vlk.trust import rules

MAX_BYTES = 512 * 1024


def read(worktree: str) -> str | None:
    """The file's text, or None if there is no file."""
    path = os.path.join(worktree, SHARED_FILE)
    if os.path.islink(path) or os.path.islink(os.path.dirname(path)):  # it could point at any of the user's files
        raise VlkError(f"{SHARED_FILE} is behind a symbolic link, which Vlk does not follow. Make it a plain file.")
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise VlkError(f"{SHARED_FILE} is not a plain file of at most {MAX_BYTES >> 10} KB. Replace or remove it.")
    try:
        with open(path, "rb") as file:
            return decode(file.read(), newline=None)
    except OSError as error:
        raise VlkError(f"Cannot read {SHARED_FILE}: {error.strerror}. Check its permissions.") from None
    except UnicodeDecodeError:
        raise VlkError(f"{SHARED_FILE} is not UTF-8. Save it as UTF-8.") from None


def edition(text: str | None) -> str:
    return digest(text or "", size=16)


def entries_in(text: str | None) -> "list[rules.Shared]":
    try:
        return rules.parse(text) if text else []
    except VlkError as error:
        raise VlkError(f"{SHARED_FILE} cannot be used. {error}") from None
