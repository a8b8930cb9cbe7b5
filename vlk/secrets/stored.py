"""What an older version or a teammate stored passes today's rules before it is told or shared."""

from vlk.model import Change, Entry, Fact, Role
from vlk.secrets.redact import redact


def cleared(fact: Fact) -> Fact:
    """The fact with `[REDACTED]` in place of each secret in any of its texts."""
    return fact._replace(
        subject=redact(fact.subject),
        line=redact(fact.line),
        statement=redact(fact.statement),
        changes=tuple(Change(*map(redact, change)) for change in fact.changes),
        rule={name: _cleared_value(value) for name, value in fact.rule.items()},
    )


def cleared_entry(entry: Entry) -> Entry:
    """A lesson or an anchor without its secrets. An episode stays exact."""
    if entry.role not in (Role.LESSON, Role.ANCHOR):
        return entry
    summary = entry.learning_summary and redact(entry.learning_summary)
    return entry._replace(raw_log=redact(entry.raw_log), learning_summary=summary)


def _cleared_value(value: object) -> object:
    """A list is a command's words, and a flag may be all that shows the next one to be a secret."""
    if isinstance(value, list):
        line = " ".join(map(str, value))
        return value if redact(line) == line else redact(line).split(" ")
    return redact(value) if isinstance(value, str) else value
