"""The files beside the database."""

import glob
import os
from contextlib import suppress

from vlk.capture import spool
from vlk.db import legacy
from vlk.forget.rules import Passages, spellings
from vlk.text.decoding import decode


def clear(database: str, passages: Passages, text: str) -> None:
    """Remove the hooks' errors and spooled events that quote a passage, and cut `text` out of adoption's backups."""
    for path in (*glob.glob(glob.escape(database) + ".errors*"), *spool.waiting(database)):
        with suppress(OSError):  # a hook has taken it meanwhile
            with open(path, "rb") as file:
                quotes = passages.are_in(decode(file.read(), "replace"), digested=True)
            if quotes:
                os.remove(path)
    for backup in legacy.backups(database) if text else ():
        legacy.cut_out_of_backup(backup, spellings(text))


def holding(database: str, text: str) -> list[str]:
    """Which of the database and the files beside it hold the text. Close the database first, or its locks are lost."""
    needles, found = [each.encode() for each in spellings(text)], []
    for path in (*sorted(glob.glob(glob.escape(database) + "*")), *spool.waiting(database)):
        with suppress(OSError), open(path, "rb") as file:
            window, overlap = b"", max(map(len, needles))
            while chunk := file.read(1 << 22):
                window = window[-overlap:] + chunk
                if any(needle in window for needle in needles):
                    found.append(path)
                    break
    return found
