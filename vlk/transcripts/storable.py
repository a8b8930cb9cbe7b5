"""A transcript record as the episode that is stored: redacted, and of bounded size."""

from vlk.model import MAX_LOG_KEPT, Episode, Scope, Step
from vlk.text.quote import encodable
from vlk.text.redact import is_secret_file, names_secret_file, redact
from vlk.transcripts.records import Record

MAX_OUTPUT = 8 * 1024
_MAX_INPUT = 2 * 1024
_MARGIN = 16 * 1024  # redacted beyond each cut, so that no cut leaves half a secret
_WITHHELD = "[withheld: a file of secrets]"


def episode_of(record: Record, scope: Scope) -> Episode:
    text = _kept(record.text, MAX_LOG_KEPT) if record.step is None else _step_text(record.step)
    source = "/".join(filter(None, (f"{scope.host}:{scope.session}", scope.agent)))
    return Episode(text, encodable(f"{source}#{record.id[:200]}"), "1", metadata={"speaker": record.speaker})


def _step_text(step: Step) -> str:
    if names_secret_file(step.command) or any(is_secret_file(edit.path) for edit in step.edits):
        # A command may hold what it writes to the file, so only its first word is safe.
        name = step.command if step.tool in ("read", "edit") else "".join(step.command.split()[:1]).partition("=")[0]
        return f"{_kept(name, 200)}\n{_WITHHELD}"
    parts = (
        "$ " * (step.tool == "shell") + _kept(step.command, _MAX_INPUT),
        _kept("\n".join(edit.diff for edit in step.edits), _MAX_INPUT),
        _kept(without_secret_files(step.output), MAX_OUTPUT),
    )
    return "\n".join(filter(None, parts)) or step.tool


def without_secret_files(output: str) -> str:
    """The output less what a search or a diff over many files shows of those that hold secrets."""
    if not names_secret_file(output):
        return output
    kept, hidden, indented = [], False, False
    for line in output.split("\n"):
        if line.startswith(("diff ", "Index: ", "==> ")) or (line.startswith("+++ ") and not hidden):
            hidden = names_secret_file(line)
        elif hidden or (indented and line[:1] in tuple(" \t0123456789")):
            continue
        path, colon, rest = line[:1024].partition(":")
        # `path:text`, `path-12-text` around a match, or a path as the heading of its numbered matches.
        found = (colon and is_secret_file(path)) or ("-" in path and _is_context_line(path))
        indented = not rest.strip() and " " not in path.strip() and is_secret_file(path)
        if not found or indented:
            kept.append(line)
    return "\n".join(kept)


def _is_context_line(start: str) -> bool:
    pieces = start.split("-")[:8]
    return any(is_secret_file("-".join(pieces[:count])) for count in range(1, len(pieces)))


def _kept(text: str, most: int) -> str:
    """The redacted text, or its head and tail if it has more than `most` bytes."""
    edge = most // 2 + _MARGIN
    if len(text) > 2 * edge:
        text = f"{text[:edge]}\n{text[-edge:]}"
    data = encodable(redact(text.strip())).encode()
    if len(data) > most:
        half = most // 2 - 8
        data = data[:half] + b"\n[clipped]\n" + data[-half:]
    return data.decode("utf-8", "ignore")
