"""pytest, unittest and the runners that copy their layout, such as Django's and SymPy's."""

from collections.abc import Iterator
from itertools import takewhile

from vlk.model import Diagnostic, Stage
from vlk.output.diagnostics import build_error
from vlk.output.failing_tests import failed_test, suite_if_vague
from vlk.output.log import Log
from vlk.output.masks import base_name
from vlk.output.tally import Tally
from vlk.output.toolchains.python import BUILT_IN, exception_name, raised, tracebacks


def pytest(log: Log) -> Iterator[Diagnostic]:
    sections = list(_sections(log))
    bodies: dict[str, list[list[str]]] = {}  # tests in two files may share a title
    uncollected = []
    for title, body in sections:
        if title.startswith("ERROR collecting") or title.endswith(".py") or not title:
            uncollected += _collection_errors(body)
        elif _error_in(body):
            bodies.setdefault(_name_in(title), []).append(body)
    if not sections and log.has(" during collection"):  # `| tail` took the title
        uncollected = _collection_errors(log.lines)
    yield from uncollected
    listed = dict(_listed(log))
    if listed and not sections and _all_passed(log):
        return  # a test printed the line
    names = {node: _name_in(node.partition("::")[2]) for node in listed}
    untitled = _untitled_errors(log, [node for node in listed if names[node] not in bodies])
    for node, message in listed.items():
        path, _, inner = node.partition("::")
        if inner:
            body = _body_for(path, bodies.get(names[node], []))
            error = _error_in(body) or (message if ":" in message else untitled.get(node, message))
            yield _failed(names[node], f"FAILED {node}", error, path, body)
        elif not uncollected:
            yield _uncollected(path, message)
    for name in sorted(bodies.keys() - names.values()):
        yield from (_failed(name, f"FAILED {name}", _error_in(body), "", body) for body in bodies[name])


def unittest(log: Log) -> Iterator[Diagnostic]:
    heads = {index: line for index, line in log.holding("FAIL: ", "ERROR: ") if _is_unittest_head(line)}
    if not heads:
        yield from _without_heads(log)
    for (index, line), end in zip(heads.items(), [*list(heads)[1:], len(log.lines)], strict=False):
        _, name, where = line.split(" ", 3)[:3]
        body = log.lines[index + 1 : end]
        if "_FailedTest" in where:
            yield from _collection_errors(body)
        elif name in ("setUpClass", "setUpModule", "tearDownClass", "tearDownModule"):
            yield from tracebacks(Log(body))  # no test is at fault
        else:
            error = _last_exception(body) if line.startswith("ERROR") else ""
            yield _case(name, where, line, body, error)


def _without_heads(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(") ... FAIL", ") ... ERROR"):
        name, _, where = line.partition(" ... ")[0].partition(" ")
        if line.endswith(("FAIL", "ERROR")) and name.isidentifier():
            yield _case(name, where, line, [], "")
    if log.has("\nFAILED (") and not log.has(") ... "):  # the heading is cut off, but a frame names the test
        for index, line in list(log.holding(", in test"))[-1:]:
            error = _last_exception(log.lines[index:])
            yield _case(line.rpartition(" ")[2], "", error or line, log.lines[index:], error)


def _case(name: str, where: str, line: str, body: list[str], error: str) -> Diagnostic:
    """`where` is `(module.Class)` or `(module.Class.name)`. The packages above the module vary with the command."""
    home = ".".join(where.strip("()").removesuffix(f".{name}").split(".")[-2:])
    suite = suite_if_vague(name, home.rpartition(".")[2])
    line = line if error in line else f"{line} - {error}"
    return failed_test(name, line, "unittest", body, raised=exception_name(error), suite=suite, home=home)


def _body_for(path: str, bodies: list[list[str]]) -> list[str]:
    """Of the reports under one title, the one that points into this file."""
    own = (body for body in bodies if any(line.startswith(f"{path}:") for line in body))
    return next(own, bodies[-1] if bodies else [])


def _uncollected(path: str, message: str) -> Diagnostic:
    if exception_name(message) and not message.endswith("..."):
        return _before_tests(raised(message, path=path))
    return build_error("pytest:collection", base_name(path), f"ERROR {path}", "pytest", path)


def _failed(name: str, head: str, error: str, path: str, body: list[str]) -> Diagnostic:
    line = f"{head} - {error}" if error else head
    own, bracket, case = name.partition("[")
    suite, _, own = own.rpartition(".")
    report = body or [error] * (not error.endswith("..."))  # a summary is cut to the terminal's width
    return failed_test(
        own + bracket + case, line, "pytest", report, path=path, raised=_class_raised(error), suite=suite
    )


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
        is_an_error = error.startswith("assert") or exception_name(error)
        if number.isdigit() and is_an_error and "Warning" not in error:
            errors.append(error)
    if log.has("\nERROR "):
        return {}  # errors in fixtures are listed in another order than they are reported
    if not log.has("= FAILURES ="):
        errors = errors[-1:]  # the others are its causes
    return dict(zip(reversed(nodes), reversed(errors), strict=False))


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
        is_underscored = line.startswith(("_ ", "__")) and line.endswith((" _", "__"))
        titled = is_underscored and " " in line and line.strip("_ ")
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
            is_a_file = "." in path if "::" in node else path.endswith(".py")
            if is_a_file and " " not in path:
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
