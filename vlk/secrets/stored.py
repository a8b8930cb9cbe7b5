"""What an older version or a teammate stored passes today's rules before it is told or shared."""

from vlk.model import Change, Fact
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


def _cleared_value(value: object) -> object:
    """A list is a command's words, and a flag may be all that shows the next one to be a secret."""
    if isinstance(value, list):
        line = " ".join(map(str, value))
        return value if redact(line) == line else redact(line).split(" ")
    return redact(value) if isinstance(value, str) else value
