"""Making diagnostics, and judging from their words what sort of trouble they are."""

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.languages import in_english
from vlk.output.masks import MAX_SUBJECT, is_nameless, quotable, service_in, subject_of
from vlk.text.lazy import pattern

_STATUS = pattern(
    r"(?i:status|code|http(?:/[\d.]+)?|error|failed|returned|responded|response)(?: with)?"
    r"[:= ]{1,2}\(?([45]\d\d)\b(?![.:]\d)"
    r"|(?<![\w.:/-])([45]\d\d)[:,]? \(?"
    r"(?:Client|Server|Bad|Unauth|Forbid|Not |Too Many|Internal|Service|Gateway|message=)"
    r"|error '([45]\d\d) "
)
_TRANSIENT = (
    *("timed out", "timeouterror", "timeoutexception", "timeout exceeded", "i/o timeout", "deadline exceeded"),
    *("etimedout", "readtimeout", "connecttimeout", "connection refused", "econnrefused", "was refused", "eai_again"),
    *("connection reset", "econnreset", "too many requests", "rate limited", "service unavailable", "bad gateway"),
    *("gateway timeout", "internal server error", "temporarily unavailable", "temporary failure", "unauthorized"),
    *("could not resolve host", "network is unreachable", "failed to connect", "couldn't connect", "could not connect"),
    *("unable to connect", "database is locked", "name or service not known", "enotfound ", "no such host"),
    *("timeout after", "ratelimit", "rate limit exceeded", "rate limit reached", "rate_limit_"),
    *("overloaded", "socket hang up", "connection aborted", "try again later"),
)
_NOT_INSTALLED = (
    *("command not found", "no module named", "cannot find module", "cannot find package", "is not recognized as"),
    *("cannot load such file", "in @inc", "no package called", "no matching distribution", "unable to locate package"),
    *("is not installed", "classnotfoundexception", "noclassdeffounderror", "missing script", "executable file not"),
    *("no required module provides", "could not find gem", "cannot open shared object", "can't find package"),
)
_LIBRARIES = (
    *("node_modules", "node:", "-packages/", "/lib/python", "/lib/unittest", "/go/src/", "/gems/", "vendor/"),
    *("/rustc/", "/usr/share/", "/usr/lib/"),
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
    words = in_english(f"{kind} {message}".lower())
    met = nature is not Nature.BUILD and "assert" not in kind.lower()  # a compiler or an assertion only quotes a fault
    if any(phrase in words for phrase in _NOT_INSTALLED):
        nature, stage = Nature.SETUP, Stage.START
    elif any(phrase in words for phrase in _SYNTAX) and "json" not in words:
        nature, stage = Nature.BUILD, Stage.PARSE
    elif any(phrase in words for phrase in _SETUP):
        nature = Nature.SETUP
    elif met and is_transient(words):
        nature = Nature.TRANSIENT
    subject = subject_of(message) if subject is None else subject[:MAX_SUBJECT]
    if met and (status := status_in(message)):
        subject = f"{subject[: MAX_SUBJECT - 6]} ({status})"  # the one number that is no noise
        nature = Nature.TRANSIENT if _may_pass(status) else nature
    return Diagnostic(kind[:80], subject, quotable(line), rule, nature, stage, path=tidy_path(path))


def build_error(kind: str, message: str, line: str, rule: str, path: str = "") -> Diagnostic:
    return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, path)


def crash(kind: str, message: str, line: str, rule: str, function: str = "", path: str = "") -> Diagnostic:
    """An exception or a panic. A failed request is known by its service, and a nameless message by its function."""
    if "Assert" not in kind and (request := failed_request(message, line, rule)):
        return request
    subject = subject_of(message)
    if function and is_nameless(subject):
        subject = f"{subject} in {function}".strip()
    return diagnostic(kind, message, line, rule, Nature.CRASH, Stage.RUN, path, subject)


def failed_request(message: str, line: str, rule: str) -> Diagnostic | None:
    """A message that names both an address and what the request to it met."""
    if "://" not in message and "with url: " not in message:
        return None
    outcome = status_in(message) or ("refused" if "refused" in message.lower() else "")
    return http_error(outcome, service_in(message), line, rule) if outcome else None


def http_error(outcome: str, service: str, line: str, rule: str) -> Diagnostic:
    """`outcome` is a status, or a word for a connection that failed."""
    nature = Nature.TRANSIENT if _may_pass(outcome) else Nature.OTHER
    return Diagnostic(f"http:{outcome}", service[:MAX_SUBJECT], line.strip()[:MAX_SUBJECT], rule, nature)


def is_transient(lower: str) -> bool:
    return any(phrase in lower for phrase in _TRANSIENT)


def status_in(message: str) -> str:
    """The HTTP status of an error in the message, or an empty string."""
    found = any(start in message for start in ("40", "41", "42", "50", "52")) and _STATUS.search(message)
    return found[found.lastindex or 0] if found else ""


def _may_pass(outcome: str) -> bool:
    return not outcome.startswith("4") or outcome in ("401", "403", "408", "429")


def is_library(path: str) -> bool:
    """A file that was installed, and that the project's authors would not mend."""
    plain = path.replace("\\", "/").lower()
    return any(folder in plain for folder in _LIBRARIES)


def tidy_path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")[:1000]
