"""Biome, which puts the file and the rule in a ruled heading above each message."""

from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error
from vlk.output.log import Log
from vlk.output.masks import base_name
from vlk.text.lazy import pattern

_HEADING = pattern(r"(\S+\.\w+)(?::\d+:\d+)? ((?:lint|assist)/\S+|format|parse|organizeImports) [^━]*━")


def errors(log: Log) -> Iterator[Diagnostic]:
    marks = ("× ", "✖ ", "! ", "⚠ ") if log.has("Some warnings were emitted") else ("× ", "✖ ")
    for index, line in log.holding("━━"):
        heading, message = _HEADING.search(line), "".join(log.after(index, 2)[:1])
        if heading and message.startswith(marks):
            path, rule = heading.groups()
            subject = base_name(path) if rule == "format" else message[2:].partition(": ")[0]
            yield build_error(f"biome:{base_name(rule)}", subject, f"{path} {rule}: {message[2:]}", "Biome", path)
