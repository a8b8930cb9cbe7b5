"""The settings that keep Claude Code from running a user's hooks, read in its own order of precedence."""

import sys
from collections.abc import Iterator
from pathlib import Path

from vlk.configs.files import SetupDraft
from vlk.configs.setup import deciding, working_folders

MANAGED = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)


def hooks_turned_off(draft: SetupDraft, home: Path) -> Iterator[str]:
    managed = [*sorted(MANAGED.glob("managed-settings.d/[!.]*.json"), reverse=True), MANAGED / "managed-settings.json"]
    names = ("settings.local.json", "settings.json")
    own = [*(folder / ".claude" / name for name in names for folder in working_folders()), home / "settings.json"]
    file, is_off = deciding(draft, managed + own, "disableAllHooks")
    if is_off is True:
        remedy = "Ask your administrator." if file in managed else "Remove disableAllHooks from it."
        yield f"{file} turns every hook off with disableAllHooks. {remedy}"
    for setting in ("allowManagedHooksOnly", "strictPluginOnlyCustomization"):  # only an administrator's count
        file, value = deciding(draft, managed, setting)
        if value is True or (isinstance(value, list) and "hooks" in value):
            yield f"{file} keeps your own hooks from running, with {setting}. Ask your administrator to add Vlk's."
