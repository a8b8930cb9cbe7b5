"""Splits a line for Windows's cmd into simple commands. There `&` only separates, and `^` escapes."""

import re

from vlk.commands.shell_words import Part

_MAX_TOKENS = 20_000
_TOKEN = re.compile(
    r"""(?P<redirection>\d?(?:>&\d|>>|[<>]))
    | (?P<operator>&&|\|\||[|&\n()])
    | (?P<word>(?:"[^"\n]*+"?|\^.?|\(x86\)|[^\s"^|&()<>])++)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'"([^"]*+)"?|\^(.?)', re.DOTALL)
_SILENT = ("rem", "::", "setlocal", "endlocal", "chcp", "title", "else")


def split(line: str) -> list[Part]:
    parts: list[Part] = []
    words: list[str] = []
    redirections: list[tuple[str, str]] = []
    redirecting = ""
    tokens = _TOKEN.finditer(line.replace("\r\n", "\n").replace("^\n", "") + "\n")
    for token, _ in zip(tokens, range(_MAX_TOKENS), strict=False):
        text = token[0]
        if token["operator"]:
            joiner = text if text in ("&&", "||", "|") else ";"
            if command := _command_in(words):
                parts.append(Part(command, tuple(redirections), joiner=joiner))
            elif parts and parts[-1].joiner == ";":
                parts[-1] = parts[-1]._replace(joiner=joiner)
            words, redirections = [], []
        elif token["redirection"] and "&" in text:
            redirections.append((text[:-1], text[-1]))
        elif token["redirection"]:
            redirecting = text
        elif redirecting:
            redirections.append((redirecting, _ESCAPE.sub(r"\1\2", text)))
            redirecting = ""
        else:
            words.append(_ESCAPE.sub(r"\1\2", text))
    return parts


def _command_in(words: list[str]) -> tuple[str, ...]:
    if not words:
        return ()
    program, arguments = words[0].removeprefix("@"), words[1:]
    name = program.lower()
    if name in _SILENT or (name, arguments) == ("echo", ["off"]):
        return ()
    if name == "if":
        return _command_in(_after_condition(arguments))
    if name == "set" and "=" in "".join(arguments[:1]):
        return (" ".join((name, *arguments)),)
    if name in ("cd", "chdir"):  # its path may hold spaces without quotes
        return (name, " ".join(word for word in arguments if word.lower() != "/d") or ".")
    return (program, *arguments)


def _after_condition(words: list[str]) -> list[str]:
    words = [word for index, word in enumerate(words) if index > 1 or word.lower() not in ("not", "/i")]
    first = "".join(words[:1]).lower()
    if first in ("exist", "errorlevel", "defined"):
        return words[2:]
    return words[1:] if "==" in first else words[3:]
