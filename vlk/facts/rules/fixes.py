"""What a fix says, and whether later changes repeat it."""

from collections.abc import Callable, Sequence

from vlk.commands.acts import Sort, acts_of
from vlk.facts.rules import diffs
from vlk.loops.rules import changes
from vlk.loops.rules.changes import Logged
from vlk.model import Change, Fact
from vlk.text.counts import counted

FLAKY_AFTER = 2  # times that it has failed and then passed on one known tree


def describe(fix: Fact, name: Callable[[str], str] = str, code: Callable[[str], str] = "`{}`".format) -> str:
    """What was seen, and no more: nobody checked that the change was the cause."""
    if is_flaky(fix):
        return "has failed and passed more than once on the same files"
    if not fix.changes:
        return "passed with no change seen"
    outside = fix.rule.get("outside", ())
    edited = [name(change.path) for change in fix.changes if change.path and change.path not in outside]
    parts = [_of_files("an edit", "edits", edited)] if edited else []
    if outside:
        parts.append(_of_files("a change", "changes", list(map(name, outside))) + " made outside the agent")
    parts += [code(change.text) for change in fix.changes if not change.path]
    others = fix.rule.get("others")
    return f"went away after {' and '.join(parts)}" + (
        f" ({counted(others, 'other file')} changed too)" if others else ""
    )


def _of_files(one: str, several: str, paths: Sequence[str]) -> str:
    return f"{several if len(paths) > 1 else one} to {', '.join(paths)}"


def is_flaky(fix: Fact) -> bool:
    return bool(fix.rule.get("flips", 0) >= FLAKY_AFTER)


def was_applied(fix: Fact, since: Sequence[Logged]) -> bool:
    """Whether the changes repeat every part of a fix, and are still in place."""
    if not fix.changes or changes.has_gap(since) or changes.detours(since):
        return False
    return all(_was_made(part, since) if part.path else _was_run(part.text, since) for part in fix.changes)


def _was_made(part: Change, since: Sequence[Logged]) -> bool:
    edits = [edit.text for edit in changes.edits(since) if edit.path == part.path]
    if not part.text:  # all that is known of the fix is the file
        return bool(edits) or part.path in changes.files(since)
    return diffs.repeats(part.text, diffs.net_diff(edits))


def _was_run(command: str, since: Sequence[Logged]) -> bool:
    done = {act.text for line in changes.lines(since) for act in changes.new_acts(line, ())}
    acts = [act for act in acts_of(command) if act.sort is not Sort.WRAPPER]
    # A line that only sets a variable for its check holds the check too.
    wanted = {act.text for act in acts if act.sort is Sort.SETTING} or {act.text for act in acts}
    wanted = wanted or {word for word in command.split() if "=" in word}
    return bool(wanted) and wanted <= done
