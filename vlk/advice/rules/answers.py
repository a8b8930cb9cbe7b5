"""What Vlk says of know-how at a failure, and when the guard denies a call."""

from collections.abc import Sequence

from vlk.model import Fact
from vlk.secrets.redact import safe
from vlk.text.quote import inline, quote

_MAX_NAMED = 5


def statement(fact: Fact) -> str:
    """A fact's line, with whose words they are if they are not Vlk's."""
    return inline(safe(fact.statement), 400) + " (an agent's note)" * (fact.author == "agent")


def correction(fact: Fact, path: str = "") -> str:
    """`path` is where the missing one was found, if that is not what the fact says."""
    seen = "once" if fact.evidence_count < 2 else f"in {fact.evidence_count} sessions"
    is_of_another_path = bool(path) and not fact.author and not fact.rule["wrong"].endswith("/")
    lines = [] if is_of_another_path else [statement(fact)]
    lines += [f"The path is {_code(path)}"] * bool(path)
    return "\n".join([f"Vlk: this trap has been met before (f{fact.id}, seen {seen}):", *map(quote, lines)])


def stray_shell(folder: str, path: str) -> str:
    where = f"the shell is in {_code(folder)}, and {_code(path)} exists from the repository root"
    return f"Vlk: that path is right, but not from where the shell stands:\n{quote(where)}"


def denial(fact: Fact) -> str:
    return (
        f"Vlk: this call was not run, because its form has failed in earlier sessions (f{fact.id}):\n"
        f"{quote(statement(fact))}\n"
        "If you do mean it, make the same call again, and it will go through."
    )


def known_failures(lines: Sequence[str], shown: int, commit: str = "") -> str:
    """`commit` is given if the agent has made commits of its own since."""
    if len(lines) < shown:
        share = f"{len(lines)} of these {shown}"
    else:
        share = "this" if shown == 1 else f"all {shown} of these"
    more = [f"  and {len(lines) - _MAX_NAMED} more"] * (len(lines) > _MAX_NAMED)
    quoted = [quote(inline(line, 120)) for line in lines[:_MAX_NAMED]]
    place = f"commit {inline(commit[:7])}" if commit else "this commit"
    return "\n".join([f"Vlk: {share} failed at {place} before your changes:", *quoted, *more])


def _code(path: str) -> str:
    return f"`{inline(path, 200).replace('`', chr(39))}`"
