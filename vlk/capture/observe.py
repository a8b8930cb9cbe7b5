"""From a step to an observation: read, redacted and clipped, so that it is fit to touch the disk."""

import json
import os

from vlk.commands.action import action_of
from vlk.commands.shell_words import as_word
from vlk.knowhow.rules.outcome import Outcome, outcome_from, outcome_of
from vlk.lean import TYPE_CHECKING, Any
from vlk.model import (
    MAX_LOG_KEPT,
    MAX_LOG_READ,
    Action,
    Change,
    Diagnostic,
    Failure,
    Nature,
    Reading,
    Scope,
    Stage,
    Step,
)
from vlk.output.identity import without_secrets
from vlk.output.log import excerpt
from vlk.output.reader import by_kind, fingerprint_anything, read
from vlk.secrets.redact import is_secret_file, names_secret_file, safe, safe_start
from vlk.settings import Settings
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

if TYPE_CHECKING:
    from vlk.worktree.rules import Tree

_MAX_COMMAND = 2000
_MAX_LINE = 1000
_MAX_DIFF = 4000
_MAX_EDITS = 20
WITHHELD = "(withheld: it may show a file of secrets)"


class Observation(NamedTuple):
    reading: Reading
    check: str
    changes: tuple[Change, ...] = ()  # its edits
    line: Change | None = None  # its shell line as it can be run again from the root, if that does more than look
    waits: bool = False
    command: str = ""
    log: str = ""  # empty unless an entry is due
    file_context: str | None = None
    tool_payload: str | None = None
    call_id: str = ""
    note: str = ""  # the fingerprint of a recorded state that is no failure
    batch: str = ""
    tool: str = "shell"
    parts: tuple[str, ...] = ()
    failed: bool = False  # by its output or its exit code
    tree: "Tree | None" = None  # None if unknown
    outcome: Outcome = Outcome()

    @property
    def is_a_note(self) -> bool:
        return bool(self.note) and self.reading.failure is None


def observe(step: Step, scope: Scope, settings: Settings) -> Observation:
    """What a step shows. Only a failure's output is kept."""
    step = step._replace(command=safe(step.command), folder=encodable(step.folder or scope.worktree))
    edits = tuple(edit._replace(path=safe_start(edit.path, _MAX_COMMAND)) for edit in step.edits)
    step = step._replace(edits=edits, call_id=encodable(step.call_id), batch=encodable(step.batch))
    if step.refusal:  # it never ran, and that is no failure of the agent's
        seen = Observation(Reading(None, False), "", call_id=step.call_id, batch=step.batch)
        return seen._replace(tool="other", outcome=outcome_of(step, seen.reading, scope.worktree))
    step, as_read = _read(step)
    action = action_of(step)
    edits_secrets = any(is_secret_file(edit.path) for edit in action.edits)
    reading = as_read._replace(failure=as_read.failure and _stored_form(as_read.failure, settings))
    seen = Observation(
        reading,
        _check_of(step, action, edits_secrets) or f"\nrecorded in {scope.session}",
        changes=_edits_of(step, action, reading, scope),
        line=_line(step, scope) if action.acts and not edits_secrets else None,
        parts=tuple(map(encodable, action.parts)),
        failed=bool(reading.failure or step.exit_code),
        waits=action.waits,
        call_id=step.call_id,
        batch=step.batch,
        tool=step.tool,
        outcome=outcome_of(step, as_read, scope.worktree),
    )
    if reading.failure is None:
        return seen
    if not action.check:  # two logs without a command may be from different checks
        seen = seen._replace(reading=reading._replace(complete=False, passing=False))
    return _with_log(seen, step, scope, edits_secrets or names_secret_file(step.command))


def observe_state(
    step: Step, scope: Scope, settings: Settings, file_context: str | None, tool_payload: str | None
) -> Observation:
    """What a caller asked to have recorded. Unless it reports a pass, it gets an entry and a fingerprint."""
    seen = observe(step, scope, settings)
    about = (file_context or "").partition(":")[0].strip()
    secret = names_secret_file(step.command) or is_secret_file(about)
    if seen.reading.failure is None:
        if step.exit_code == 0:
            return seen
        step = step._replace(command=safe(step.command), output=WITHHELD if secret else safe(step.output))
        seen = _with_log(_as_state(seen, step, settings, secret), step, scope, secret)
    elif secret:
        seen = _with_log(seen, step._replace(command=safe(step.command)), scope, secret)
    if file_context:
        seen = seen._replace(file_context=safe_start(file_context, _MAX_COMMAND))
    if tool_payload and not secret:
        seen = seen._replace(tool_payload=safe_start(tool_payload, MAX_LOG_KEPT))
    return seen


def observe_stored(log: str, settings: Settings) -> Observation:
    """What a log shows that is on the timeline already, with no word of the call that drew it."""
    return observe_state(Step("", log), Scope(""), settings, None, None)


def _read(step: Step) -> tuple[Step, Reading]:
    """The step, with a failure's output redacted, and what it shows."""
    if len(step.output) > MAX_LOG_READ:
        half = MAX_LOG_READ // 2 - 100
        step = step._replace(output=f"{step.output[:half]}\n[... output clipped ...]\n{step.output[-half:]}")
    reading = read(step)
    if reading.failure is None:
        return step, reading
    shown, is_cut = excerpt(step.output)  # no more of a long log is read or kept, so no more is redacted
    step = step._replace(output=safe(shown))
    if step.output != shown:
        reading = read(step)
        reading = reading._replace(complete=reading.complete and not is_cut)
    return step, reading


def _check_of(step: Step, action: Action, edits_secrets: bool) -> str:
    """The arguments of a call that writes to a file of secrets hold what it writes."""
    may_spell_them = edits_secrets if step.tool == "shell" else step.tool == "other"
    if may_spell_them and names_secret_file(action.check):
        program = action.check.partition("\n")[2].partition(" ")[0]
        return encodable(f"\n{program} {WITHHELD}")
    return encodable(action.check)


def _edits_of(step: Step, action: Action, reading: Reading, scope: Scope) -> tuple[Change, ...]:
    if reading.failure and reading.failure.diagnostics[0].nature is Nature.EDIT:
        return ()  # it did not go through
    return tuple(_edit(*edit, step, scope) for edit in action.edits[:_MAX_EDITS])


def _as_state(seen: Observation, step: Step, settings: Settings, secret: bool) -> Observation:
    """A log in which the reader found no failure. Unless it may be harmless, its repeats count as a failure's do."""
    fallback = _stored_form(fingerprint_anything(step.output), settings)
    is_harmless = seen.reading.benign or bool(step.command)  # given a command, the reader knew enough to say so
    reading = Reading(None if is_harmless or secret else fallback, False)
    return seen._replace(reading=reading, note=fallback.fingerprint)


def _stored_form(failure: Failure, settings: Settings) -> Failure:
    failure = without_secrets(failure)
    return by_kind(failure) if settings.loop_match == "kind" else failure


def _with_log(seen: Observation, step: Step, scope: Scope, secret: bool) -> Observation:
    from vlk.secrets.files import without_secret_files

    failure = seen.reading.failure
    command, log = step.command[:_MAX_COMMAND], step.output
    if secret:
        if failure and step.tool != "shell":
            found = tuple(each._replace(line=f"{each.kind} {each.subject}") for each in failure.diagnostics)
            failure = failure._replace(diagnostics=found)
        command = seen.check.partition("\n")[2] if step.command else ""
        log = "\n".join(each.line for each in failure.diagnostics) if failure else WITHHELD
    if 4 * len(log) > MAX_LOG_KEPT:
        from vlk.output.clip import keep

        log = keep(log, failure)
    log = without_secret_files(log)
    if failure and not log.strip():
        log = failure.diagnostics[0].line
    payload = {"command": command, "exit_code": step.exit_code}
    path = failure.diagnostics[0].path if failure else ""
    return seen._replace(
        reading=seen.reading._replace(failure=failure),
        command=command,
        log=log,
        file_context=_relative(path, scope) or None,
        tool_payload=json.dumps(payload, ensure_ascii=False) if command else None,
    )


def _line(step: Step, scope: Scope) -> Change:
    line, folder = step.command.strip(), step.folder
    if names_secret_file(line) and any(mark in line for mark in "'\"<"):  # it may spell out what it puts there
        return Change("", f"{line.split()[0]} …")
    first, joiner, rest = line.partition(" && ")
    target = first.removeprefix("cd ").strip("'\"")
    if first.startswith("cd ") and joiner and set(target).isdisjoint(";|&$~"):
        has_moved = folder.endswith(os.sep + os.path.normpath(target))  # a host may name the folder that it ended in
        line, folder = rest, folder if has_moved else os.path.join(folder, target)
    inside = _relative(folder, scope)
    if inside and os.path.normpath(folder) != scope.worktree:
        line = f"cd {as_word(inside)} && {line}"
    return Change("", line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE].rpartition(' ')[0]} …")


def _edit(path: str, diff: str, step: Step, scope: Scope) -> Change:
    text = "" if is_secret_file(path) else safe_start(diff, _MAX_DIFF)
    return Change(_relative(safe_start(os.path.join(step.folder, path), _MAX_COMMAND), scope), text)


def _relative(path: str, scope: Scope) -> str:
    """A path from the worktree's root, so that a fix reads the same in every clone."""
    if not path:
        return ""
    path, root = os.path.normpath(path), scope.worktree + os.sep
    if scope.worktree and os.path.isabs(path) and not path.startswith(root):
        real = os.path.realpath(path)
        path = real if real.startswith(root) else path
    return (path.removeprefix(root) if scope.worktree else path).replace(os.sep, "/")


def to_json(observation: Observation) -> list[Any]:
    return list(observation)  # named tuples become arrays


def from_json(value: list[Any]) -> Observation:
    seen = Observation(*value)
    reading = Reading(*seen.reading)
    if reading.failure:
        fingerprint, rows, total = reading.failure
        found = [Diagnostic(*row) for row in rows]
        found = [each._replace(nature=Nature(each.nature), stage=Stage(each.stage)) for each in found]
        reading = reading._replace(failure=Failure(fingerprint, tuple(found), total))
    changes = tuple(Change(*change) for change in seen.changes)
    if seen.tree:
        from vlk.worktree.rules import Tree

        seen = seen._replace(tree=Tree(*seen.tree))
    line = seen.line and Change(*seen.line)
    return seen._replace(reading=reading, changes=changes, line=line, outcome=outcome_from(seen.outcome))
