"""curl, wget and other clients that print a response."""

from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.diagnostics import http_error
from vlk.output.log import Log
from vlk.output.masks import service_in, subject_of
from vlk.text.lazy import pattern

_STATUS = pattern(
    r"(?:(?:< )?HTTP/[\d.]+|curl: \(22\) .*error:|HTTP request sent, awaiting response\.\.\."
    r"|ERROR(?= \d+: [A-Z].*\.$)|HTTP(?i:[ _](?:status|code))?:?(?= \d+$)) ([1-5]\d\d)\b"  # wget -nv, and curl -w
)
_STATUS_IN_BODY = pattern(r'"(?:status|status_?[cC]ode|code)": ?"?([45]\d\d)\b')
_FIELD = pattern(r'"(service|resource|path|instance|message|detail|error|title)": ?"([^"]++)"')
_CONNECTIONS = {"6": "unresolved", "7": "refused", "28": "timeout", "52": "reset", "56": "reset"}


def responses(log: Log) -> Iterator[Diagnostic]:
    lines = log.holding("HTTP", "curl: (22)", "awaiting response", "ERROR ")
    statuses = [(status[1], line) for _, line in lines if (status := _STATUS.match(line))]
    if not statuses:
        statuses = _status_of_body(log)
    if statuses and statuses[-1][0] >= "400":  # after redirects and retries, the last answer counts
        yield http_error(statuses[-1][0], _service(log), statuses[-1][1], "HTTP status")
    elif not statuses:
        for _, line in list(log.holding("curl: ("))[-1:]:
            if outcome := _CONNECTIONS.get(line.partition("curl: (")[2].partition(")")[0]):
                service = _address(log) or subject_of(line.partition(") ")[2])
                yield http_error(outcome, service, line, "curl")


def bare_status(log: Log) -> Iterator[Diagnostic]:
    """What `curl -w '%{http_code}'` prints, alone on the last line."""
    numbers = [line for line in log.lines if len(line) == 3 and line.isdigit()]
    if len(numbers) == 1 and "400" <= numbers[0] < "600" and log.text.rstrip().endswith(numbers[0]):
        yield http_error(numbers[0], _service(log), f"HTTP {numbers[0]}", "HTTP status")


def _status_of_body(log: Log) -> list[tuple[str, str]]:
    """A client that prints only the body, which is one small object that calls itself an error."""
    bodies = [line for line in log.lines if line.startswith("{")]
    if len(bodies) != 1 or not log.has('"error":', '"message":', '"title":'):
        return []
    body = " ".join([bodies[0], *log.after(log.lines.index(bodies[0]), 12)]) if bodies[0] == "{" else bodies[0]
    status = _STATUS_IN_BODY.search(body)
    return [(status[1], body)] if status and "[{" not in body.replace(" ", "")[: status.start()] else []


def _service(log: Log) -> str:
    """The body comes first if it names the service, since a script hides the address."""
    fields = dict(_FIELD.findall(log.text[-4000:]))
    named = next((fields[key] for key in ("service", "resource", "path", "instance") if key in fields), "")
    if named:
        return service_in(f"http://localhost{named}") if named.startswith("/") else subject_of(named)
    return _address(log) or subject_of(" ".join(fields[key] for key in sorted(fields)))


def _address(log: Log) -> str:
    echoed = (line for _, line in log.holding("://") if "curl " in line or "wget " in line or line.startswith("http"))
    return service_in(log.command) or service_in(next(echoed, "")) or _without_scheme(log.command)


def _without_scheme(command: str) -> str:
    words = (word.strip("'\"") for word in command[:2000].split())
    return next((service_in(f"http://{word}") for word in words if word.startswith(("localhost", "127.0.0.1"))), "")
