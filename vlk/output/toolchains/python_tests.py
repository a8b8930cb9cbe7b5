"""pytest, unittest and the runners that copy their layout, such as Django's and SymPy's."""

from collections.abc import Iterator
from itertools import takewhile

from vlk.model import Diagnostic, Stage
from vlk.output.diagnostics import build_error, failed_test, suite_if_vague
from vlk.output.log import Log
from vlk.output.masks import base_name
from vlk.output.tally import Tally
from vlk.output.toolchains.python import BUILT_IN, exception_name, raised, tracebacks


def pytest(log: Log) -> Iterator[Diagnostic]:
    sections = dict(_sections(log))
    errors: dict[str, str] = {}
    uncollected = []
    for title, body in sections.items():
        if title.startswith("ERROR collecting") or title.endswith(".py") or not title:
            uncollected += _collection_errors(body)
        elif error := _error_in(body):
            errors[_name_in(title)] = error
    if not sections and log.has(" during collection"):  # `| tail` took the title
        uncollected = _collection_errors(log.lines)
    yield from uncollected
    listed = dict(_listed(log))
    if listed and not sections and _all_passed(log):
        return  # a test printed the line
    untitled = _untitled_errors(log, [node for node in listed if _name_in(node.partition("::")[2]) not in errors])
    for node, message in listed.items():
        path, _, inner = node.partition("::")
        if inner:
            name = _name_in(inner)
            error = errors.get(name) or (message if ":" in message else untitled.get(node, message))
            yield _failed(name, f"FAILED {node}", error, path)
        elif not uncollected and exception_name(message) and not message.endswith("..."):
            yield _before_tests(raised(message, path=path))
        elif not uncollected:
            yield build_error("pytest:collection", base_name(path), f"ERROR {path}", "pytest", path)
    for name in sorted(errors.keys() - {_name_in(node.partition("::")[2]) for node in listed}):
        yield _failed(name, f"FAILED {name}", errors[name], "")


def unittest(log: Log) -> Iterator[Diagnostic]:
    heads = [(index, line) for index, line in log.holding("FAIL: ", "ERROR: ") if _is_unittest_head(line)]
    ends = [index for index, _ in heads[1:]] + [len(log.lines)]
    for (index, line), end in zip(heads, ends, strict=False):
        _, name, where = line.split(" ", 3)[:3]
        body = log.lines[index + 1 : end]
        if "_FailedTest" in where:
            yield from _collection_errors(body)
            continue
        if name.endswith(("Class", "Module")) and name.startswith(("setUp", "tearDown")):
            yield from tracebacks(Log(body))  # no test is at fault
            continue
        error = _last_exception(body) if line.startswith("ERROR") else ""
        quoted = f"{line} - {error}" if error else line
        yield failed_test(name, quoted, "unittest", raised=exception_name(error), suite=_class_in(where, name))
    if heads:
        return
    for _, line in log.holding(") ... FAIL", ") ... ERROR"):
        name, _, where = line.partition(" ... ")[0].partition(" ")
        if line.endswith(("FAIL", "ERROR")) and name.isidentifier():
            yield failed_test(name, line, "unittest", suite=_class_in(where, name))
    if log.has("\nFAILED (") and not log.has(") ... "):  # the heading is cut off, but a frame names the test
        for index, line in list(log.holding(", in test"))[-1:]:
            error = _last_exception(log.lines[index:])
            yield failed_test(line.rpartition(" ")[2], error or line, "unittest", raised=exception_name(error))


def _failed(name: str, head: str, error: str, path: str) -> Diagnostic:
    line = f"{head} - {error}" if error else head
    own, bracket, case = name.partition("[")
    suite, _, own = own.rpartition(".")
    return failed_test(own + bracket + case, line, "pytest", path, _class_raised(error), suite)


def _class_raised(error: str) -> str:
    """The summary is cut to the terminal's width, but `KeyE...` can only be one thing."""
    if ":" in error or not error.endswith("..."):
        return exception_name(error)
    fitting = [name for name in BUILT_IN if name.startswith(error[:-3])]
    return fitting[0] if len(fitting) == 1 and len(error) > 5 else ""


def _untitled_errors(log: Log, nodes: list[str]) -> dict[str, str]:
    """A report ends in `file.py:3: Error`, which outlasts `| tail` and is all that `--tb=line` prints."""
    errors = []
    for line in takewhile(lambda line: not line.startswith(("___", "FAILED ")), log.lines):
        number, _, error = line.partition(".py:")[2].partition(": ")
        if number.isdigit() and (error.startswith("assert") or exception_name(error)) and "Warning" not in error:
            errors.append(error)
    if log.has("\nERROR "):
        return {}  # errors in fixtures are listed in another order than they are reported
    if not log.has("= FAILURES ="):
        errors = errors[-1:]  # the others are its causes
    return dict(zip(reversed(nodes), reversed(errors), strict=False))


def _class_in(where: str, name: str) -> str:
    """`Class` in `(module.Class)` or `(module.Class.name)`, if the name needs it: `| tail` often cuts it off."""
    return suite_if_vague(name, where.strip("()").removesuffix(f".{name}").rpartition(".")[2])


def _all_passed(log: Log) -> bool:
    tally = Tally(log)
    return tally.clean_at > max(index for index, _ in log.holding("FAILED", "ERROR")) and not tally.failed


def _sections(log: Log) -> Iterator[tuple[str, list[str]]]:
    """The report of each failure under its title. An error in `conftest.py` has an empty title."""
    title = "" if log.has("while loading conftest") else None
    body: list[str] = []
    passes = False
    for line in [*log.lines, "= end ="]:
        banner = line.startswith("=") and line.endswith("=") and " " in line
        titled = line.startswith(("_ ", "__")) and line.endswith((" _", "__")) and " " in line and line.strip("_ ")
        if not banner and not titled:
            body.append(line)
            continue
        if title is not None:
            yield title, body
        passes = line.strip("= ") in ("PASSES", "XFAILURES", "XPASSES") if banner else passes
        title, body = (line.strip("_").strip() if titled and not passes else None), []


def _listed(log: Log) -> Iterator[tuple[str, str]]:
    """Each failing node and its message, from the verbose lines and the short summary."""
    for _, line in log.holding("FAILED", "ERROR"):
        if line.startswith("[gw"):
            line = line.partition("%] ")[2]
        word, _, rest = line.partition(" ")
        if word in ("FAILED", "ERROR"):
            node, _, message = rest.partition(" - ")
            path = node.partition("::")[0]
            if " " not in path and (path.endswith(".py") or ("::" in node and "." in path)):
                yield node.strip(), message
        elif ".py::" in word:
            for verdict in (" FAILED", " ERROR"):
                node, found, after = line.rpartition(verdict)
                if found and not after.strip(" [%]/0123456789"):
                    yield node, ""


def _name_in(title: str) -> str:
    """`Class.test[case]` in a report's title or a node's id."""
    own, bracket, case = title.partition("[")
    *outer, name = own.rpartition(" ")[2].rpartition(".py:")[2].replace("::()", "").replace("::", ".").split(".")
    return ".".join([*outer[-1:], name]) + bracket + case


def _error_in(body: list[str]) -> str:
    """The first line of the last error in a report, as the short summary would quote it."""
    end = next((index for index, line in enumerate(body) if line.startswith("--") and " Captured " in line), len(body))
    marked = [index for index in range(end) if body[index].startswith("E  ")]
    starts = [index for index in marked if not index or body[index - 1][:2] not in ("E ", "E")]
    if not starts:
        return _last_exception(body[:end])
    block = [body[index][1:].strip() for index in marked if index >= starts[-1]]
    return next(filter(exception_name, block), block[0]) if block[0].startswith('File "') else block[0]


def _last_exception(body: list[str]) -> str:
    error, in_frames = "", False
    for line in body:
        if line.lstrip().startswith('File "'):
            in_frames = True
        elif in_frames and exception_name(line):
            error, in_frames = line, False
    return error


def _collection_errors(body: list[str]) -> list[Diagnostic]:
    found = list(tracebacks(Log([line[4:] if line.startswith("E   ") else line for line in body])))
    if not found and exception_name(error := _error_in(body)):
        found = [raised(error)]
    return [_before_tests(each) for each in found]


def _before_tests(found: Diagnostic) -> Diagnostic:
    return found._replace(stage=min(found.stage, Stage.BUILD))


def _is_unittest_head(line: str) -> bool:
    words = line.split(" ", 3)
    if len(words) < 3 or words[0] not in ("FAIL:", "ERROR:") or not words[1].replace(".", "_").isidentifier():
        return False
    return words[2][:1] == "(" and words[2][-1:] == ")" and words[2][1:-1].replace(".", "_").isidentifier()
