"""Finding a host's other profiles, in which Vlk was installed under a variable that this shell lacks."""

from contextlib import suppress
from pathlib import Path

from vlk.configs import files
from vlk.configs.files import SetupDraft
from vlk.configs.setup import Setup
from vlk.model import VlkError


def other_profiles(host: type[Setup]) -> list[Setup]:
    receipts = files.receipts()
    homes = {Path(receipt.home) for receipt in receipts if receipt.host == host.name and receipt.home}
    if unnamed := [receipt for receipt in receipts if not receipt.host]:
        installed = (home for home in _likely_homes(unnamed) if _was_installed(host(profile=home)))
        homes |= {home for home in installed if not _is_a_projects(host, home)}
    return [host(profile=home) for home in sorted(homes - {host().home}) if home.is_dir()]


def _likely_homes(receipts: list[files.Receipt]) -> list[Path]:
    """The first release's receipts hold only a hash of their file's path, so its profiles must be looked for."""
    made = [Path(folder) for receipt in receipts for folder in receipt.folders]
    return [*made, *(path for pattern in ("*/", ".config/*/", ".*/profiles/*/") for path in Path.home().glob(pattern))]


def _was_installed(host: Setup) -> bool:
    with suppress(VlkError, OSError):
        if any(map(files.receipt_for, host.server_files())):
            return any(host.name in hook.words for hook in host.hooks(SetupDraft()))
    return False


def _is_a_projects(host: type[Setup], folder: Path) -> bool:
    """`--project` writes to a folder in the repository, such as `.codex`, which looks just like a profile."""
    root = folder.parent
    is_repository = root != Path.home() and (root / ".git").exists()
    return host.HAS_PROJECTS and is_repository and host(profile=folder).server_files()[0] in host(root).server_files()
