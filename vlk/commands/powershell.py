"""Splits PowerShell into simple commands. Blocks are flattened, and a test of the last status becomes `&&` or `||`."""

import re

from vlk.commands.shell_words import Part

_MAX_TOKENS = 20_000
_SINGLE, _DOUBLE = r"'(?:[^']++|'')*+'?", r'"(?:[^"`]++|`.|"")*+"?'
_TOKEN = re.compile(
    rf"""(?P<blank>(?:[ \t\r]++|`\n|<\#.*?(?:\#>|\Z)|\#[^\n]*+)++)
    | @(?P<mark>['"])[ \t]*+\n(?P<here>.*?)(?:\n(?P=mark)@|\Z)
    | (?P<redirection>[\d*]?>(?:&\d|>)?)
    | (?P<operator>&&|\|\||[|;\n&(){{}}])
    | (?P<word>(?:{_SINGLE}|{_DOUBLE}|`.?|[$@]\([^)]*+\)?|[$@]\{{[^}}]*+\}}?|[^\s'"`|;&(){{}}>])++)""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(rf"{_SINGLE}|{_DOUBLE}|`.", re.DOTALL)
_ESCAPE = re.compile(r'`(.)|"(")', re.DOTALL)
_ASSIGNMENT = re.compile(r"(\$[\w:]+) ?= ?(.*)", re.DOTALL)
_KEYWORDS = ("if", "elseif", "else", "try", "catch", "finally", "foreach", "for", "while", "do", "until")
_PASSED = ("$?", "$lastexitcode -eq 0")
_FAILED = ("-not $?", "!$?", "! $?", "$lastexitcode -ne 0", "$lastexitcode")
_WRITERS = ("set-content", "add-content", "out-file")
_SOURCES = ("echo", "write-output", "get-content", "gc", "cat", "type")
_SWITCHES = ("-force", "-append", "-nonewline", "-passthru")


def split(script: str) -> list[Part]:
    return _Reader(script).read()


class _Reader:
    def __init__(self, script: str) -> None:
        self.script = script.replace("\r\n", "\n")
        self.tokens = zip(_TOKEN.finditer(self.script), range(_MAX_TOKENS), strict=False)
        self.parts: list[Part] = []
        self.words: list[str] = []
        self.redirections: list[tuple[str, str]] = []
        self.redirecting = ""
        self.is_called = False  # after `&`, so a string names a program

    def read(self) -> list[Part]:
        for token, _ in self.tokens:
            if token["operator"]:
                self.operator(token)
            elif token["redirection"]:
                self.redirection(token[0])
            elif token["mark"]:
                self.word(token["here"], is_string=True)
            elif token["word"]:
                self.word(_PIECE.sub(_unquoted, token[0]), is_string=token[0][0] in "'\"")
        self.end_part(";")
        return self.parts

    def word(self, text: str, is_string: bool = False) -> None:
        if self.redirecting:
            self.redirections.append((self.redirecting, text))
            self.redirecting = ""
        elif is_string and not self.words and not self.is_called:
            self.words += ["echo", text]
        else:
            self.words.append(text)

    def redirection(self, text: str) -> None:
        if "&" in text:
            self.redirections.append((text[:-1], text[-1]))
        else:
            self.redirecting = text

    def operator(self, token: re.Match[str]) -> None:
        text = token[0]
        after_keyword = len(self.words) == 1 and self.words[0].lower() in _KEYWORDS
        is_piped_into = bool(self.parts) and self.parts[-1].joiner == "|"
        if text == "&" and (not self.words or self.words[-1].endswith("=")):
            self.is_called = True
        elif text == "(" and after_keyword:
            self.condition(self.enclosed(token)[1:-1])
        elif text == "{" and after_keyword and not is_piped_into:
            self.words = []
        elif text in "({" and self.words:
            self.word(self.enclosed(token))
        else:
            self.end_part(";" if text in "\n(){}" else text)

    def enclosed(self, opening: re.Match[str]) -> str:
        """The text from a bracket to the one that closes it."""
        depth = 1
        for token, _ in self.tokens:
            depth += (token[0] in ("(", "{")) - (token[0] in (")", "}"))
            if not depth:
                return self.script[opening.start() : token.end()]
        return self.script[opening.start() :]

    def condition(self, text: str) -> None:
        test = " ".join(text.lower().split())
        self.words = []
        if test in _PASSED or test in _FAILED:
            self.join("&&" if test in _PASSED else "||")

    def join(self, joiner: str) -> None:
        if self.parts and self.parts[-1].joiner == ";":
            self.parts[-1] = self.parts[-1]._replace(joiner=joiner)

    def end_part(self, joiner: str) -> None:
        part = Part(_command_in(self.words), tuple(self.redirections), joiner=joiner)
        self.words, self.redirections, self.is_called = [], [], False
        feeder = self.parts[-1] if self.parts and self.parts[-1].joiner == "|" else None
        if not part.words and not part.redirections:
            self.join(joiner)
        elif feeder and _is_log_of(part, feeder):
            kept = (*feeder.redirections, (">", part.words[1]))
            self.parts[-1] = feeder._replace(redirections=kept, joiner=joiner)
        else:
            self.parts.append(part)


def _unquoted(piece: re.Match[str]) -> str:
    text = piece[0]
    if text[0] == "'":
        return text[1:].removesuffix("'").replace("''", "'")
    return _ESCAPE.sub(_unescaped, text[1:].removesuffix('"') if text[0] == '"' else text)


def _unescaped(escape: re.Match[str]) -> str:
    char = escape[1] or escape[2]
    return {"n": "\n", "t": "\t", "r": ""}.get(char, char)


def _command_in(words: list[str]) -> tuple[str, ...]:
    """What a statement runs. Setting an environment variable is one word, and any other expression is nothing."""
    if not words or words[0].startswith(("-", "[")):
        return ()
    if assignment := _ASSIGNMENT.fullmatch(" ".join(words)):
        name, value = assignment.groups()
        if name.lower().startswith("$env:"):
            return (f"$env:{name[5:]}={value}",)
        first = next(index for index, word in enumerate(words) if "=" in word)
        return tuple(words[first + 1 :]) if words[first + 2 :] else ()
    if words[0].startswith("$") and not set(words[0]) & set("\\/"):
        return ("echo", *words)
    return _in_order(words) if words[0].lower() in _WRITERS else tuple(words)


def _in_order(words: list[str]) -> tuple[str, ...]:
    """A cmdlet that writes a file, then the file and the text, however its parameters were named and ordered."""
    named, others = {}, []
    remaining = (word for word in words[1:] if word.lower() not in _SWITCHES)
    for word in remaining:
        if word.startswith("-"):
            named[word.lower()] = next(remaining, "")
        else:
            others.append(word)
    paths = [value for name, value in named.items() if name.endswith("path")]
    return (words[0], *paths, *others, *(value for name, value in named.items() if name == "-value"))


def _is_log_of(part: Part, feeder: Part) -> bool:
    """`pytest | Out-File log` is a redirection, where `'text' | Out-File a.py` is an edit."""
    is_writer = len(part.words) == 2 and part.words[0].lower() in _WRITERS
    program = "".join(feeder.words[:1]).lower()
    return is_writer and program not in _SOURCES and not program.endswith("-object")
