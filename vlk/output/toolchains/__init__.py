"""The tools whose output has rules of its own. To add one, write its finder in this folder and list it below."""

from collections.abc import Callable, Iterator
from itertools import islice

from vlk.model import Diagnostic
from vlk.output.log import Log

MAX_FOUND = 2000  # from one finder

# A finder is `module.function` in this folder. It is loaded only if the log holds one of its literals.
Finders = tuple[tuple[str, tuple[str, ...]], ...]
BUILDS: Finders = (
    ("rust.errors", ("error[E", ".rs:")),
    ("node.type_errors", ("error TS",)),
    ("python_tools.mypy", (": error:",)),
    ("python_tools.lint", (".py:", ".pyi:", ".ipynb:")),
    ("biome.errors", (" ━━",)),
    ("go.errors", (".go:", "import cycle not allowed")),
    ("java.errors", (".java:",)),
    ("c.errors", (" error: ", "undefined reference", "multiple definition", "cannot find -l")),
)
TESTS: Finders = (
    ("python_tests.pytest", ("FAILED", "ERROR", "\nE  ", "___\n")),
    ("python_tests.unittest", ("FAIL: ", "ERROR: ", "... FAIL", "... ERROR", "FAILED (")),
    ("rust.tests", ("FAILED", " stdout ----", "FAIL [")),
    ("go.tests", ("--- FAIL: ", "\trunning tests:")),
    ("java.tests", ("<<< ", "[ERROR]   ", " FAILED", "Test::", "::test", "MethodSource [")),
    ("js_tests.tests", ("● ", "✕ ", "× ", "✖ ", "✗ ", "FAIL ", "(fail) ")),
    (
        "runners.tests",
        (
            *("FAIL", "Fail", "not ok ", "1) ", "#test_", "Error: test", "Error (", "***", "(SEGFAULT)", "' failed"),
            *("\nfailed ", "TESTERROR", " an issue", " [E]", "  Fehler ", "  失敗 ", "  失败 "),
        ),
    ),
)
CRASHES: Finders = (
    ("python.tracebacks", ('File "', "Error: ")),
    ("rust.panics", ("panicked at ",)),
    ("go.panics", ("goroutine ", "panic: runtime error")),
    ("java.exceptions", ("Exception in thread", "\tat ", ".java:")),
    ("node.uncaught", ("  at ", "Node.js v", "ReferenceError", "TypeError: ", "Cannot find module")),
    ("c.aborts", (": Assertion ", "Sanitizer: ", "terminate called")),
)
OTHERS: Finders = (
    ("python_tools.pip", ("ERROR: No matching", "ERROR: Could not find a version")),
    ("node.npm", ("npm error", "npm ERR!")),
    ("shell.conflicts", ("CONFLICT (", "rejected] ")),
    ("shell.sql", ("Parse error", "Runtime error", "Error: in prepare", "Error: stepping", "Error: near", "ERROR")),
    ("http.responses", ("HTTP/", "\nHTTP", "curl: (", "awaiting response", "ERROR 4", "ERROR 5", '"status', '"code"')),
    ("java.gradle", ("* What went wrong:",)),
    ("c.make", (": *** ",)),
)
BARE_STATUS: Finders = (("http.bare_status", ("40", "41", "42", "50")),)
SHELL: Finders = (("shell.commands", ("not found", "not recognized", "No such file", "denied", " a directory")),)


def ask(finders: Finders, log: Log) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for name, literals in finders:
        if log.has(*literals):
            module, _, function = name.partition(".")
            finder: Callable[[Log], Iterator[Diagnostic]]
            finder = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
            found += islice(finder(log), MAX_FOUND)
    return found


def relayed(log: Log) -> Log | None:
    """The output of a program that a tool ran and passed on under its own prefix, as the program wrote it."""
    if not log.has("npm error command ", "npm ERR! command "):
        return None
    from vlk.output.toolchains.node import script_output

    return script_output(log)
