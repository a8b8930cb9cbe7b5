"""Hosts that run a command for each event, listed as `hooks.EVENT[].hooks[]`, or flat as `hooks.EVENT[]`."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.formats.document import Document, look_up
from vlk.configs.setup import HookEntry, Setup, fitted, words_of
from vlk.tuples import NamedTuple

TIMEOUT_SECONDS = 3  # the hook ends within 2, and Codex allows its SessionEnd no more than 3


class Handler(NamedTuple):
    event: str
    group: int
    position: int
    entry: Any

    @property
    def start(self) -> list[str]:
        words = words_of(self.entry)
        return commands.in_shell(words[0]) if len(words) == 1 else words

    @property
    def is_vlks(self) -> bool:
        return bool(commands.hook_run(self.start)) and not commands.does_more(self.start)


def handlers(document: Document) -> Iterator[Handler]:
    """Every handler in the file, the user's too."""
    for event, groups in document.table("hooks").items():
        for group, members in enumerate(groups if isinstance(groups, list) else ()):
            entries = look_up(members, ("hooks",))
            for position, entry in enumerate(entries if isinstance(entries, list) else [members]):
                yield Handler(event, group, position, entry)


class CommandHookSetup(Setup):
    EVENTS: ClassVar[dict[str, str | None]]
    OPTIONAL_EVENTS: ClassVar[tuple[str, ...]] = ()  # an earlier version's set-up lacks them, and works
    GUARD_EVENTS: ClassVar[dict[str, str | None]] = {}  # laid over them when the guard is on

    @property
    @abstractmethod
    def hooks_file(self) -> Path: ...

    def events(self) -> dict[str, str | None]:
        """The events to subscribe to, each with its pattern of tools."""
        return self.EVENTS

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        return {"type": "command", "command": commands.hook_line(words), "timeout": TIMEOUT_SECONDS}

    def group_keys(self, words: list[str]) -> dict[str, Any]:
        return {"hooks": [self.handler_keys(words)]}

    def own_handlers(self, draft: SetupDraft) -> list[Handler]:
        return [handler for handler in handlers(draft.document(self.hooks_file)) if handler.is_vlks]

    def add_hooks(self, draft: SetupDraft, launch: Launch) -> None:
        document = draft.document(self.hooks_file)
        events = self.events() | (self.GUARD_EVENTS if launch.guard else {})
        words = fitted(launch, self.hooks_file, draft, in_shell=True).hook(self.name)
        # A group of Vlk's own is rewritten where it stands, since Codex trusts hooks by their position.
        places: dict[str, int] = {}
        for handler in self.own_handlers(draft):
            if handler.event in events and _is_alone(document, handler):
                places.setdefault(handler.event, handler.group)
        for event, matcher in events.items():
            group = {"matcher": matcher} if matcher else {}
            place = places.setdefault(event, len(document.array("hooks", event)))
            document.put(("hooks", event, place), group | self.group_keys(words))
        for handler in reversed(self.own_handlers(draft)):
            if handler.group != places.get(handler.event):
                _remove(document, handler)

    def remove_hooks(self, draft: SetupDraft) -> None:
        for handler in reversed(self.own_handlers(draft)):
            _remove(draft.document(self.hooks_file), handler)

    def hooks(self, draft: SetupDraft) -> list[HookEntry]:
        starts = dict.fromkeys(tuple(handler.start) for handler in self.own_handlers(draft))
        return [HookEntry(commands.hook_run(start), list(start), self.hooks_file) for start in starts]

    def remarks(self, draft: SetupDraft) -> Iterator[str]:
        events = {handler.event for handler in self.own_handlers(draft)}
        if events and not events.issuperset(self.OPTIONAL_EVENTS):
            yield f"The hooks are an earlier version's. They work, and `{self.install_command}` updates them."

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        events = {handler.event for handler in self.own_handlers(draft)}
        if events and (missing := [event for event in self.events() if event not in {*events, *self.OPTIONAL_EVENTS}]):
            yield f"{self.hooks_file} has no hook for {', '.join(missing)}. Run `{self.install_command}`."
        if events:
            yield from self.strays(draft)

    def strays(self, draft: SetupDraft) -> Iterator[str]:
        for handler in handlers(draft.document(self.hooks_file)):
            if commands.hook_run(handler.start) and not handler.is_vlks:
                yield f"Your own {handler.event} hook in {self.hooks_file} also runs Vlk. Take Vlk out of it."


class FlatHookSetup(CommandHookSetup):
    """Each handler is a group by itself, in a file that states its format's version."""

    def group_keys(self, words: list[str]) -> dict[str, Any]:
        return self.handler_keys(words)

    def add_hooks(self, draft: SetupDraft, launch: Launch) -> None:
        if (document := draft.document(self.hooks_file)).get("version") is None:
            document.put(("version",), 1)
        super().add_hooks(draft, launch)


def _is_alone(document: Document, handler: Handler) -> bool:
    return len(document.array("hooks", handler.event, handler.group, "hooks")) <= 1


def _remove(document: Document, handler: Handler) -> None:
    group = ("hooks", handler.event, handler.group)
    if _is_alone(document, handler):
        document.remove(group)
    else:
        document.delete((*group, "hooks", handler.position))
