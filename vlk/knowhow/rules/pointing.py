"""The complaints that name a word of the call.

An output can point at what the agent wrote, but can never add a word of its own.
"""

from collections.abc import Iterator, Sequence

from vlk.commands.wrappers import names
from vlk.knowhow.rules.complaints import MAX_LINE, UNCLOSED, About, Complaint, phrases_in, searched
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.words import BACKTICKS, holds_any, is_flag, marks_of, name_of, relative, shape_of

_MAX_LINES = 12
_MAX_COMPLAINTS = 4
_FEW_LINES = 40
_OPENINGS = (
    *("error", "fatal", "unknown ", "unrecogni", "invalid ", "accepts ", "flag provided", "err_", "npm err", "stat "),
    *("(eval)", "zsh", "bash", "sh:", "-bash", "/bin/", "/usr/bin/", "fish", "dash", "env:", "pattern ", "package "),
)
_FILTERS = names("grep sed find head tail cat ls sort xargs")  # they share flags, and a line has several
_NOUNS = ("command", "script", "task", "target", "recipe", "argument", "field", "choice", "option")
_QUOTES = "`'\"‘’“”"


class Pointing:
    """One output, against the forms of its command."""

    def __init__(self, output: str, forms: Sequence[Form], command: str, root: str) -> None:
        self.text, self.forms, self.command, self.root = searched(output), forms, command, root

    def complaints(self, failed: bool) -> list[Complaint]:
        found: dict[tuple[str, str], Complaint] = {}
        for line in [line for line in self._own_lines(failed) if phrases_in(line)][:_MAX_LINES]:
            judged = (self._complaint(about, phrase, line) for about, phrase in phrases_in(line))
            if complaint := next(filter(None, judged), None):
                found.setdefault((complaint.about, complaint.word), complaint)
        return list(found.values())[:_MAX_COMPLAINTS]

    def _own_lines(self, failed: bool) -> list[str]:
        """The lines in a program's own voice, as against text that it was asked to show."""
        unindented = (line for line in self.text.splitlines() if not line.startswith(("\t", "  ")))
        lines = [line.strip() for line in unindented if len(line) < 2 * MAX_LINE]
        speakers = (*_OPENINGS, *(f"{form.core[0].rpartition('/')[2].lower()}:" for form in self.forms))
        if failed and len(lines) < _FEW_LINES:
            return [line for line in lines if line.lower().startswith(speakers) or not _is_shown(line)]
        return [line for line in lines if line.lower().startswith(speakers)]

    def _complaint(self, about: About, phrase: str, line: str) -> Complaint | None:
        if about is About.COUNT:
            crowded = next((form for form in self.forms if "--" in form.words), self.forms[0])
            return self._too_many(line, crowded)
        judge = {
            About.PROGRAM: self._missing_program,
            About.PATH: self._missing_path,
            About.QUOTING: self._unmatched_glob,
            About.ARGUMENT: self._unknown_argument,
        }[about]
        ticked = next((form for form in self.forms if BACKTICKS in form.bare), None)
        for named in _named(line, phrase):
            if ticked and self._is_in_backticks(named, phrase):
                return Complaint(About.QUOTING, BACKTICKS, line, ticked)
            if found := next(filter(None, (judge(named, line, form) for form in self.forms)), None):
                return found
        return None

    def _is_in_backticks(self, named: str, phrase: str) -> bool:
        return phrase in UNCLOSED or f"`{named}" in self.command

    def _missing_program(self, named: str, line: str, form: Form) -> Complaint | None:
        if line.startswith(f"{named}: Not Found") or _is_an_import(named, line):
            return None  # its own word, as in `gh: Not Found (HTTP 404)`
        return Complaint(About.PROGRAM, named, line, form) if named in (form.program, form.core[0]) else None

    def _missing_path(self, named: str, line: str, form: Form) -> Complaint | None:
        path = relative(form.path_of(named), self.root)
        return Complaint(About.PATH, path, line, form) if path in filter(None, form.paths) else None

    def _unmatched_glob(self, named: str, line: str, form: Form) -> Complaint | None:
        if named not in form.words[1:]:
            return None
        shape = shape_of(named, form.words[form.words.index(named, 1) - 1])
        return Complaint(About.QUOTING, shape, line, form, "fish" if "wildcard" in line else "zsh")

    def _unknown_argument(self, named: str, line: str, form: Form) -> Complaint | None:
        if line.partition(": ")[0] in _FILTERS - {form.core[0]}:
            return None
        if is_flag(named):
            return _unknown_flag(name_of(named), line, form)
        at = next((at for at, word in enumerate(form.words) if named in marks_of(word)), 0)
        if not at or not holds_any(line.lower(), _NOUNS):
            return None
        is_operand = at > len(form.head) and not is_flag(form.words[at - 1])
        if is_operand and "unexpected" in line:
            return self._too_many(line, form)
        return Complaint(About.ARGUMENT, named, line, form)

    def _too_many(self, line: str, form: Form) -> Complaint:
        """Its label is the `FILE` of `Usage: tool [OPTIONS] <FILE>`."""
        usage = self.text.partition("Usage:")[2].strip().partition("\n")[0].replace("OPTIONS", "")
        labels = filter(str.isupper, filter(str.isalpha, (word.strip("[]<>") for word in usage.split())))
        return Complaint(About.COUNT, "", line, form, next(labels, "")[:20])


def _is_an_import(named: str, line: str) -> bool:
    """`python: No module named yaml` is not about `python`."""
    return "No module named" in line and not line.rstrip("'").endswith(named)


def _unknown_flag(flag: str, line: str, form: Form) -> Complaint | None:
    for word in form.words[1:]:
        is_cut_short = len(flag) == 2 and word.startswith(flag)  # as when `-name` is read as `-n`
        if is_cut_short and len(word) > 4:
            return Complaint(About.ARGUMENT, name_of(word), line, form)
        if flag in marks_of(word):
            return Complaint(About.ARGUMENT, flag, line, form)
    return None


def _is_shown(line: str) -> bool:
    """A line of a diff, a search or a listing of source."""
    return line.startswith(("+", "-", "#", "//", ">")) or any(map(str.isdigit, line.split(":")[:2]))


def _named(line: str, phrase: str) -> Iterator[str]:
    """The words that a line may be about, the likeliest first."""
    at = line.lower().find(phrase)
    before, after = line[:at], line[at + len(phrase) :]
    letter = after.partition(" -- ")[2].strip(_QUOTES + " ")
    if len(letter) == 1:
        yield f"-{letter}"
    quoted = line.replace("n't ", "nt ").translate(dict.fromkeys(map(ord, _QUOTES), "\0")).split("\0")[1::2]
    near = [*after.partition(": ")[2].split()[:1], *after.split()[:2], *before.replace(": ", " ").split()[::-1][:3]]
    yield from filter(None, [*quoted[:3], *(word.strip(_QUOTES + ":,;") for word in near)])
