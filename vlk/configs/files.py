"""Changing a host's files: drafted in memory first, then written atomically, with a backup and a receipt.

A receipt holds a file's *baseline*, its text without Vlk, so that uninstalling can tell what was there before.
Receipts and backups stay in Vlk's own folder, out of the user's repositories.
"""

import errno
import hashlib
import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from vlk.configs.formats.document import Document
from vlk.configs.formats.jsonc import Json
from vlk.configs.formats.toml import Toml
from vlk.configs.formats.yaml import Yaml
from vlk.model import VlkError
from vlk.settings import data_folder
from vlk.tuples import NamedTuple

_FORMATS: dict[str, type[Document]] = {".json": Json, ".jsonc": Json, ".toml": Toml, ".yaml": Yaml}
_BOM = "\ufeff"
# A file that is mounted by itself, or lies in a read-only folder, can still be written in place.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)


class Receipt(NamedTuple):
    baseline: str | None  # None where there was no file
    written: str  # the digest of what install wrote
    folders: list[str]  # those that install made, the deepest first
    host: str = ""
    home: str = ""  # the host's folder, by which a second profile is found. Empty for a project's file


class FileChange(NamedTuple):
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None


class SetupDraft:
    """Files as they will be."""

    def __init__(self) -> None:
        self._before: dict[Path, str | None] = {}
        self._documents: dict[Path, Document] = {}
        self._whole: dict[Path, str | None] = {}

    def read(self, path: Path) -> str | None:
        """The file as it is on the disk."""
        if path not in self._before:
            self._before[path] = read(path)
        return self._before[path]

    def document(self, path: Path) -> Document:
        if path not in self._documents:
            receipt = receipt_for(path)
            baseline = _normal(receipt.baseline) if receipt else None
            self._documents[path] = _FORMATS[path.suffix](str(path), _normal(self.read(path)), baseline)
        return self._documents[path]

    def write(self, path: Path, text: str | None) -> None:
        """Replace or remove a file that is wholly Vlk's."""
        self.read(path)
        self._whole[path] = text

    def changes(self) -> list[FileChange]:
        after = dict(self._whole)
        for path, document in self._documents.items():
            before = self._before[path]
            if document.text != _normal(before):
                after[path] = _saved_like(before or "", document.text)
        return [
            FileChange(path, self._before[path], text) for path, text in after.items() if text != self._before[path]
        ]


def read(path: Path) -> str | None:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise VlkError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    if b"\0" in data[:4]:
        raise VlkError(f"{path} is saved as UTF-16 or UTF-32. Save it as UTF-8; Vlk left it untouched.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VlkError(f"{path} is not UTF-8 on line {line}. Save it as UTF-8; Vlk left it untouched.") from None


def _newline(text: str) -> str:
    if "\r" not in text or text.count("\n") not in (0, text.count("\r\n")):
        return "\n"  # also for mixed line ends, which then stay as they are
    return "\r\n" if "\n" in text else "\r"


def _normal(text: str | None) -> str:
    return (text or "").removeprefix(_BOM).replace(_newline(text or ""), "\n")


def _saved_like(model: str, text: str) -> str:
    return _BOM * model.startswith(_BOM) + text.replace("\n", _newline(model))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _receipt_path(path: Path) -> Path:
    return Path(data_folder(), "receipts", f"{_digest(str(path))[:16]}.json")


def receipt_for(path: Path) -> Receipt | None:
    return _receipt_in(_receipt_path(path))


def receipts() -> list[Receipt]:
    return [receipt for file in sorted(Path(data_folder()).glob("receipts/*.json")) if (receipt := _receipt_in(file))]


def is_as_installed(path: Path) -> bool:
    receipt = receipt_for(path)
    return receipt is not None and receipt.written == _digest(read(path) or "")


def is_linked(path: Path) -> bool:
    """Such a file is kept with its owner's dotfiles, and other machines may read it too."""
    has_hard_link = path.is_file() and path.stat().st_nlink > 1
    return has_hard_link or path.is_symlink() or path.parent.is_symlink()


def _receipt_in(file: Path) -> Receipt | None:
    try:
        return Receipt(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None  # uninstalling still works without one


def restored(change: FileChange) -> FileChange:
    """A removal, made exact: a file that nobody touched since install gets its former bytes, or goes."""
    path, before, after = change
    receipt = receipt_for(path)
    if receipt is None or after is None:
        return change
    was_absent = receipt.baseline is None
    if was_absent and path.is_symlink():  # the user has since made it one of their dotfiles
        return change
    if _digest(before or "") == receipt.written:
        return change._replace(after=receipt.baseline)
    if was_absent and after.strip() in ("", "{}"):
        return change._replace(after=None)
    return change


def backups_folder() -> Path:
    return Path(data_folder(), "backups")


def apply(
    changes: list[FileChange], baselines: dict[Path, str | None] | None = None, host: str = "", home: str = ""
) -> None:
    """Write the changes. Installing gives the files' baselines; uninstalling gives none, and drops the receipts."""
    folders = {}
    made = {folder for receipt in receipts() for folder in receipt.folders}  # also for another host
    for change in changes:
        _check(change)
        folders[change.path] = [str(each) for each in change.path.parents if str(each) in made or not each.exists()]
    for path, before, after in changes:
        try:
            Path(data_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
            _back_up(path, before)
            if after is None:
                path.resolve().unlink()
                path.unlink(missing_ok=True)
            else:
                _write(path, after)
            if baselines is None or after is None:
                _receipt_path(path).unlink(missing_ok=True)
            else:
                receipt = Receipt(baselines[path], _digest(after), folders[path], host, home)
                _write(_receipt_path(path), json.dumps(receipt._asdict()))
        except OSError as error:
            raise VlkError(
                f"Cannot write {error.filename or path}: {error.strerror}. Check its permissions and the free space,"
                " then run this again."
            ) from None
    for change in changes:
        if change.after is None:
            _tidy(change.path, folders[change.path])


def _back_up(path: Path, text: str | None) -> None:
    receipt = receipt_for(path)
    if text is not None and not (receipt and _digest(text) == receipt.written):
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{_digest(text)[:8]}-{path.name.lstrip('.')}"
        _write(backups_folder() / name, text)


def _check(change: FileChange) -> None:
    target = change.path.resolve()
    nearest = next(each for each in (target, *target.parents) if each.exists())
    if not os.access(nearest, os.W_OK) or not nearest.stat().st_mode & 0o200:
        raise VlkError(f"{target} or its folder is read-only. Make it writable, or copy the lines from --dry-run.")
    if read(change.path) != change.before:
        raise VlkError(f"{change.path} changed while Vlk was at work, so Vlk left it alone. Run this again.")


def _write(path: Path, text: str) -> None:
    target = path.resolve()  # a dotfile's link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists() or target.stat().st_nlink == 1:
        try:
            replace(target, text)
            return
        except OSError as error:
            if error.errno not in _IRREPLACEABLE or not target.exists():
                raise
    with open(target, "r+b") as file:
        file.write(text.encode())
        file.truncate()
        os.fsync(file.fileno())


def replace(target: Path, text: str) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            shutil.copymode(target, temporary)
            if chown := getattr(os, "chown", None):
                with suppress(PermissionError):
                    chown(temporary, target.stat().st_uid, target.stat().st_gid)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _tidy(path: Path, folders: list[str]) -> None:
    """After a file has gone: its compiled copies, and the folders that were made for it if they are now empty."""
    cache = path.parent / "__pycache__"
    for compiled in cache.glob(f"{path.stem}.*.pyc"):
        compiled.unlink()
    for folder in (str(cache), *folders):
        with suppress(OSError):
            os.rmdir(folder)
