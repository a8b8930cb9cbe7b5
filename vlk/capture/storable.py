"""A transcript record as the episode that is stored: redacted, and of bounded size."""

from vlk.hosts.records import Record
from vlk.model import MAX_LOG_KEPT, Episode, Scope, Step
from vlk.secrets.files import without_secret_files
from vlk.secrets.redact import is_secret_file, names_secret_file, redact
from vlk.text.quote import encodable, without_escapes

MAX_OUTPUT = 8 * 1024
_MAX_INPUT = 2 * 1024
_MARGIN = 16 * 1024  # redacted beyond each cut, so that no cut leaves half a secret
_WITHHELD = "[withheld: a file of secrets]"


def episode_of(record: Record, scope: Scope) -> Episode:
    text = _kept(record.text, MAX_LOG_KEPT) if record.step is None else _step_text(record.step)
    # A subagent's records share the session's source, since its transcript may start with a copy of its parent's.
    source = encodable(f"{scope.host}:{scope.session}#{record.id[:200]}")
    return Episode(text or _WITHHELD, source, "1", metadata={"speaker": record.speaker})


def _step_text(step: Step) -> str:
    if names_secret_file(step.command) or any(is_secret_file(edit.path) for edit in step.edits):
        # A command may hold what it writes to the file, so only its first word is safe.
        name = step.command if step.tool in ("read", "edit") else "".join(step.command.split()[:1]).partition("=")[0]
        return f"{_kept(name, 200)}\n{_WITHHELD}"
    parts = (
        "$ " * (step.tool == "shell") + _kept(step.command, _MAX_INPUT),
        _kept("\n".join(edit.diff for edit in step.edits), _MAX_INPUT),
        _kept(step.output, MAX_OUTPUT),
    )
    return "\n".join(filter(None, parts))


def _kept(text: str, most: int) -> str:
    """The redacted text, or its head and tail if it has more than `most` bytes."""
    edge = most // 2 + _MARGIN
    if len(text) > 2 * edge:
        text = f"{text[:edge]}\n{text[-edge:]}"
    data = redact(without_secret_files(without_escapes(encodable(text)))).strip().encode()
    if len(data) > most:
        half = most // 2 - 8
        data = data[:half] + b"\n[clipped]\n" + data[-half:]
    return data.decode("utf-8", "ignore")
