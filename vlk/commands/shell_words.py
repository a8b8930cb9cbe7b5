"""Splits a shell command into simple commands. Nothing is expanded, and broken syntax is read as far as it goes."""

from vlk.text.digest import digest
from vlk.tuples import NamedTuple

_MAX_MOVES = 60_000  # the reader's moves; quoted text and heredoc lines take few. What lies beyond becomes a digest
_OPERATORS = ("<<<", "<<-", "&>>", "&&", "||", "|&", "<<", ">>", ">|", ">&", "<&", "&>", *"<>|&;()\n")
_BLANKS = " \t\r"
_WORD_ENDS = frozenset(" \t\r\n<>|&;()")
_ESCAPABLE = frozenset(" \t\"'\\$`<>|&;()*?[]{}!#")  # before anything else, a backslash is part of a Windows path


class Part(NamedTuple):
    """One simple command."""

    words: tuple[str, ...]
    redirections: tuple[tuple[str, str], ...] = ()  # ("2>", "/dev/null")
    stdin: str = ""  # a heredoc or here-string
    joiner: str = ";"  # the operator that follows: ";", "&&", "||", "|" or "&"


def split(command: str) -> list[Part]:
    """The simple commands in order. Subshells are flattened; a substitution stays whole inside its word."""
    return _Reader(command.replace("\r\n", "\n")).read()


def as_word(text: str) -> str:
    """The text as one word of a command. `shlex` would cost a hook more to import than this does to run."""
    is_plain = all(char.isalnum() or char in "/._-+@:," for char in text)
    return text if is_plain else "'" + text.replace("'", "'\\''") + "'"


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.moves = 0
        self.parts: list[Part] = []
        self.words: list[str] = []
        self.redirections: list[tuple[str, str]] = []
        self.stdin = ""
        self.heredocs: list[tuple[int, str]] = []  # the part's index and the delimiter, until the line ends

    def more(self) -> bool:
        self.moves += 1
        return self.at < len(self.text) and self.moves < _MAX_MOVES

    def find(self, needle: str, start: int) -> int:
        found = self.text.find(needle, start)
        return len(self.text) if found < 0 else found

    def read(self) -> list[Part]:
        text = self.text
        while self.more():
            char = text[self.at]
            if char in _BLANKS:
                self.at += 1
            elif text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.at = self.find("\n", self.at)
            elif char in _WORD_ENDS and not text.startswith(("<(", ">("), self.at):
                self.operator("")
            else:
                start = self.at
                word = self.word()
                if self.at == start + 1 and char in "0123456789*" and text.startswith(("<", ">"), self.at):
                    self.operator(word)
                else:
                    self.words.append(word)
        if self.at < len(text):
            self.words.append(f"#{digest(text[self.at :])}")
        self.end_part(";")
        return self.parts

    def operator(self, descriptor: str) -> None:
        operator = next(each for each in _OPERATORS if self.text.startswith(each, self.at))
        self.at += len(operator)
        if "<" in operator or ">" in operator:
            self.redirection(descriptor, operator)
            return
        self.end_part(";" if operator in "()\n" else "|" if operator == "|&" else operator)
        if operator == "\n":
            for index, delimiter in self.heredocs:
                self.parts[index] = self.parts[index]._replace(stdin=self.heredoc(delimiter))
            self.heredocs.clear()

    def redirection(self, descriptor: str, operator: str) -> None:
        while self.more() and self.text[self.at] in _BLANKS:
            self.at += 1
        target = self.word()
        if operator == "<<<":
            self.stdin = target
        elif operator in ("<<", "<<-"):
            self.heredocs.append((len(self.parts), target))
            self.stdin = "\n"
        else:
            self.redirections.append((descriptor + operator, target))

    def end_part(self, joiner: str) -> None:
        if self.words or self.redirections or self.stdin:
            self.parts.append(Part(tuple(self.words), tuple(self.redirections), self.stdin, joiner))
            self.words, self.redirections, self.stdin = [], [], ""
        elif self.parts and self.parts[-1].joiner == ";":
            self.parts[-1] = self.parts[-1]._replace(joiner=joiner)  # the operator after a subshell

    def heredoc(self, delimiter: str) -> str:
        start = self.at
        while self.more():
            line_start, line_end = self.at, self.find("\n", self.at)
            self.at = line_end + 1
            if self.text[line_start:line_end].strip() == delimiter:
                return self.text[start:line_start]
        return self.text[start : self.at]

    def word(self) -> str:
        text = self.text
        pieces = []
        while self.more():
            char, following = text[self.at], text[self.at + 1 : self.at + 2]
            if char in "$<>" and following == "(":
                pieces.append(self.substitution())
            elif char in _WORD_ENDS:
                break
            elif char in "'`":
                end = self.find(char, self.at + 1)
                pieces.append(text[self.at + 1 : end] if char == "'" else text[self.at : end + 1])
                self.at = end + 1
            elif char == '"':
                pieces.append(self.double_quoted())
            elif char == "\\" and (following in _ESCAPABLE or following == "\n"):
                pieces.append(following.strip("\n"))
                self.at += 2
            else:
                pieces.append(char)
                self.at += 1
        return "".join(pieces)

    def double_quoted(self) -> str:
        text = self.text
        self.at += 1
        pieces = []
        while self.more():
            char, following = text[self.at], text[self.at + 1 : self.at + 2]
            if char == '"':
                self.at += 1
                break
            if char == "$" and following == "(":
                pieces.append(self.substitution())
            elif char == "\\" and following in ('"', "\\", "$", "`", "\n"):
                pieces.append(following.strip("\n"))
                self.at += 2
            else:
                pieces.append(char)
                self.at += 1
        return "".join(pieces)

    def substitution(self) -> str:
        text, start = self.text, self.at
        self.at += 2
        depth = 1
        while depth and self.more():
            char = text[self.at]
            self.at += 1
            if char in "()":
                depth += 1 if char == "(" else -1
            elif char == "\\":
                self.at += 1
            elif char in "'\"":
                self.at = self.find(char, self.at) + 1
            elif char == "<" and text.startswith(("<'", '<"', "<E", "< '", "<-"), self.at):
                # A commit message in a heredoc is full of stray quotes and brackets.
                line_end = self.find("\n", self.at)
                delimiter = text[self.at + 1 : line_end].strip("-'\" ")
                self.at = line_end + 1
                self.heredoc(delimiter)
        return text[start : self.at]
