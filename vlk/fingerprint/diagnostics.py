"""Making diagnostics, and judging from their words what sort of trouble they are."""

from vlk.fingerprint.masks import MAX_SUBJECT, subject_of, without_numbers
from vlk.model import Diagnostic, Nature, Stage

_TRANSIENT = (
    *("timed out", "timeouterror", "timeoutexception", "timeout exceeded", "i/o timeout", "deadline exceeded"),
    *("etimedout", "readtimeout", "connecttimeout", "connection refused", "econnrefused", "was refused", "eai_again"),
    *("connection reset", "econnreset", "too many requests", "rate limit", "service unavailable", "bad gateway"),
    *("gateway timeout", "internal server error", "temporarily unavailable", "temporary failure", "unauthorized"),
    *("could not resolve host", "network is unreachable", "failed to connect", "couldn't connect", "could not connect"),
    *("unable to connect", "database is locked", "name or service not known", "enotfound ", "no such host"),
)
_NOT_INSTALLED = (
    *("command not found", "no module named", "cannot find module", "cannot find package", "is not recognized as"),
    *("cannot load such file", "in @inc", "no package called", "no matching distribution", "unable to locate package"),
    *("is not installed", "classnotfoundexception", "noclassdeffounderror", "missing script", "executable file not"),
    *("no required module provides", "could not find gem", "cannot open shared object", "can't find package"),
)
_SETUP = ("no such file", "permission denied", "enoent", "eacces", "address already in use", "no space left")
_SYNTAX = (
    *("syntax error", "syntaxerror", "parse error", "parseerror", "indentationerror", "taberror", "unexpected token"),
    *("unexpected end of", "unexpected eof", "unterminated", "unclosed delimiter", "invalid syntax", "' expected"),
    *("expected ';'", "expected one of", "missing separator", "invalid-syntax", "unexpected symbol"),
)


def diagnostic(
    kind: str,
    message: str,
    line: str,
    rule: str,
    nature: Nature = Nature.OTHER,
    stage: Stage = Stage.RUN,
    path: str = "",
    subject: str | None = None,
) -> Diagnostic:
    """A diagnostic whose subject is the masked message. Telling words overrule the given nature and stage."""
    words = f"{kind} {message}".lower().replace("‘", "'").replace("’", "'")
    if any(phrase in words for phrase in _NOT_INSTALLED):
        nature, stage = Nature.SETUP, Stage.START
    elif any(phrase in words for phrase in _SYNTAX) and "json" not in words:
        nature, stage = Nature.BUILD, Stage.PARSE
    elif any(phrase in words for phrase in _SETUP):
        nature = Nature.SETUP
    elif nature is not Nature.BUILD and any(phrase in words for phrase in _TRANSIENT):
        nature = Nature.TRANSIENT
    subject = subject_of(message) if subject is None else subject[:MAX_SUBJECT]
    return Diagnostic(kind[:80], subject, line.strip()[:MAX_SUBJECT], rule, nature, stage, path=_tidy(path))


def build_error(kind: str, message: str, line: str, rule: str, path: str = "") -> Diagnostic:
    return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, path)


def failed_test(name: str, line: str, rule: str, path: str = "", raised: str = "") -> Diagnostic:
    """A failing test. The values that it compared are no part of its identity, but an unexpected exception is."""
    raised = raised.rpartition(".")[2]
    asserted = not raised or "Assert" in raised or raised.endswith(("Failed", "Failure"))
    own, bracket, case = " ".join(name.split())[:MAX_SUBJECT].partition("[")
    subject = own + bracket + (without_numbers(case) if len(case) > 12 else case)
    kind = "test:failed" if asserted else f"test:{raised[:70]}"
    quoted = line.strip()[:MAX_SUBJECT]
    return Diagnostic(kind, subject, quoted, rule, Nature.TEST, Stage.TEST, own.strip() or subject, _tidy(path))


def _tidy(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")[:1000]
