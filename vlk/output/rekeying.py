"""The key that today's reader gives a failure which an older one, or a teammate's, stored under another."""

from vlk.model import Diagnostic, Fact, Step
from vlk.output.identity import diagnostic_key, is_boilerplate, name_key, without_secrets
from vlk.output.reader import read
from vlk.secrets.redact import safe


def current_key(fact: Fact, command: str, log: str) -> str:
    """Read the log that the fact was learned from again, or where that is gone, the line that it quotes.

    The key is empty if the fact is about no one cause, as when only a closing line is left of it.
    """
    failure = read(Step(command, safe(log or fact.line), 1)).failure
    causes = [each for each in without_secrets(failure).diagnostics if not is_boilerplate(each)] if failure else []
    same = [each for each in causes if fact.diagnostic in (name_key(each), diagnostic_key(each))]
    if same:
        return diagnostic_key(next((each for each in same if _quotes(each, fact)), same[0]))
    if fact.kind.startswith("test:"):
        return fact.diagnostic  # its name stands, and its home is unknown
    quoting = [each for each in causes if _quotes(each, fact)] or causes
    return diagnostic_key(quoting[0]) if len(quoting) == 1 else ""


def _quotes(diagnostic: Diagnostic, fact: Fact) -> bool:
    return fact.line[:100] in diagnostic.line
