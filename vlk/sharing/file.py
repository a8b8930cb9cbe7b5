"""Editing the shared file. It is one sorted list with an entry to a line, so any union of two is valid."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, InlineTable

from vlk.configs import files
from vlk.model import SHARED_FILE, VlkError
from vlk.trust import rules
from vlk.trust.rules import FORMAT, Shared

_EMPTY = f"""\
# What coding agents should know about this repository. `vlk-core share` writes it, one entry to a line.
# A clone uses an entry only after a person has seen it with `vlk-core trust`.
format = {FORMAT}
entries = [
]
"""
_ATTRIBUTES = "knowledge.toml merge=union\n"


def edited(text: str | None, removed: Collection[str], added: Sequence[Shared]) -> str:
    """The text without the entries that have these digests, and with others. Comments and all else stay."""
    document = tomlkit.parse(text or _EMPTY)
    lines = document.setdefault("entries", tomlkit.array())
    held = [rules.checked(fields) for fields in lines.unwrap()]
    for index in reversed(range(len(held))):
        if held[index].digest in removed or held[index] in held[:index]:  # a merge may repeat a line
            del lines[index], held[index]
    for entry in added:
        index = sum(other.place <= entry.place for other in held)
        _insert(lines, index, entry.fields())
        held.insert(index, entry)
    return tomlkit.dumps(document)


def _insert(lines: Array | AoT, index: int, fields: dict[str, Any]) -> None:
    if isinstance(lines, AoT):  # someone has written it as [[entries]]
        lines.insert(index, tomlkit.item(fields))
        return
    lines.multiline(True).insert(index, _inline(fields))


def _inline(fields: dict[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update({name: _inline(value) if isinstance(value, dict) else value for name, value in fields.items()})
    return table


def write(worktree: str, text: str) -> None:
    path = Path(worktree, SHARED_FILE)
    attributes = path.with_name(".gitattributes")
    try:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.touch()  # with the usual permissions, which the text then takes over
            if not (attributes.exists() or attributes.is_symlink()):
                attributes.write_text(_ATTRIBUTES, encoding="utf-8", newline="\n")
        files.replace(path, text)
    except OSError as error:
        raise VlkError(f"Cannot write {path}: {error.strerror}. Check its folder's permissions.") from None
