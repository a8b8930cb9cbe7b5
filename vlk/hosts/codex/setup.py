"""Codex: the server in `config.toml`, the hooks in `hooks.json`. It runs a hook only once the user trusts it."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from vlk.configs.command_hooks import CommandHookSetup, Handler, handlers
from vlk.configs.files import SetupDraft
from vlk.configs.setup import deciding, folder_from, working_folders
from vlk.hosts.codex import HOST
from vlk.hosts.codex.events import EVENTS, GUARD_EVENTS

_TRUST = ("hooks", "state")
_DEFAULT_TIMEOUT = 600


class CodexSetup(CommandHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS, GUARD_EVENTS = EVENTS, GUARD_EVENTS
    OPTIONAL_EVENTS = ("SubagentStart",)
    SERVERS = "mcp_servers"
    # Not `required`, which would keep Codex from starting once Vlk is deleted.
    SERVER_DEFAULTS: ClassVar = {"default_tools_approval_mode": "approve", "env_vars": ["VLK_OFF"]}
    INHERITS_ENVIRONMENT = False
    HOME_VARIABLE = "CODEX_HOME"

    @property
    def default_home(self) -> Path:
        return folder_from(self.HOME_VARIABLE, Path.home() / ".codex")

    @property
    def hooks_file(self) -> Path:
        return (self.project / ".codex" if self.project else self.home) / "hooks.json"

    def server_files(self) -> list[Path]:
        return [self.hooks_file.with_name("config.toml")]

    def remove_hooks(self, draft: SetupDraft) -> None:
        """Their trust goes with them, and the trust in the user's own hooks follows those to their new places."""
        hooks, config = draft.document(self.hooks_file), draft.document(self.home / "config.toml")
        before = [(handler, self._trust_key(draft, handler)) for handler in handlers(hooks)]
        super().remove_hooks(draft)
        remaining = handlers(hooks)
        for handler, key in before:
            moved = None if handler.is_vlks else next(remaining)
            if key and (moved is None or _place(moved) != _place(handler)):
                state = config.get(*_TRUST, key)
                config.remove((*_TRUST, key))
                if moved:
                    config.put((*_TRUST, key.removesuffix(_place(handler)) + _place(moved)), state)

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        layers = [*(folder / ".codex" for folder in working_folders()), self.home]
        file, enabled = deciding(draft, [folder / "config.toml" for folder in layers], "features", "hooks")
        if enabled is False:
            yield f"{file} turns every hook off. Remove `hooks = false` from its [features]."
        if untrusted := [handler.event for handler in self.own_handlers(draft) if not self._runs(draft, handler)]:
            yield (
                f"Codex skips Vlk's hooks for {', '.join(untrusted)} until you trust them. Start `codex`"
                f"{' in this project, trust the folder,' if self.project else ''} and trust them when it asks,"
                " or type /hooks."
            )

    def _runs(self, draft: SetupDraft, handler: Handler) -> bool:
        state = draft.document(self.home / "config.toml").table(*_TRUST, self._trust_key(draft, handler) or "")
        matcher = draft.document(self.hooks_file).get("hooks", handler.event, handler.group, "matcher")
        return state.get("enabled") is not False and state.get("trusted_hash") == _hash(handler, matcher)

    def _trust_key(self, draft: SetupDraft, handler: Handler) -> str | None:
        for key in draft.document(self.home / "config.toml").table(*_TRUST):
            file = key.removesuffix(_place(handler))
            if file != key and Path(file).resolve() == self.hooks_file.resolve():
                return key
        return None


def _event_name(handler: Handler) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", handler.event).lower()


def _place(handler: Handler) -> str:
    return f":{_event_name(handler)}:{handler.group}:{handler.position}"


def _hash(handler: Handler, matcher: str | None) -> str:
    """What Codex stores when a hook is trusted. scripts/test-hosts checks this against Codex itself."""
    hook = {"async": False, "timeout": _DEFAULT_TIMEOUT, **handler.entry}
    identity = {"event_name": _event_name(handler), "hooks": [hook], **({"matcher": matcher} if matcher else {})}
    text = json.dumps(identity, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


SETUP = CodexSetup
