"""The form of a call: its program, flags and paths, told from the project's root so that sessions compare."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from vlk.commands.noise import alters_only_output
from vlk.commands.pipelines import Call, Pipeline, join_path, pipelines_of
from vlk.commands.programs import LOOKS, MOVES, PRINTS, SEARCHES, Effect, operands
from vlk.commands.wrappers import is_assignment, names
from vlk.knowhow.rules.words import (
    BACKTICKS,
    Words,
    is_verb,
    local,
    marks_of,
    name_of,
    relative,
    runs_backticks,
    shape_of,
)
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

INTERPRETERS = names("python python3 node bun deno tsx ruby php perl bash sh")
# These have no subcommands, so `tests` after one is a folder.
FLAT = names("pytest mypy pyright flake8 pylint black jest mocha eslint prettier tsc rspec rubocop phpunit shellcheck")
_MAX_FORMS = 16
_MAX_WORDS = 40
_MAX_WORD = 200
_SYNTAX = names("! { if then elif else while until do time env")
_GROUPS = names("run exec x compose mod pip tool workspace stash remote submodule worktree task")
_RUN_FILES = names("vitest cypress k6 golangci-lint")  # what follows their `run` is no script's name
_NESTED = names("gh glab aws az gcloud")  # their commands have two levels, and their arguments are no files
_COMMITTING = names("commit merge rebase cherry-pick revert am")
_STDERR = names("2> 2>> &> &>> *>")


class Form(NamedTuple):
    """One program's run, or one call of a host's tool."""

    words: Words  # with its launchers; for a tool, its name, its path and perhaps a pattern
    core: Words  # without them
    folder: str = ""
    effect: str = "look"  # an `Effect`, or "tool"
    setting: Words = ()  # its variables, and what its line activated first
    seen: bool = True  # it surely ran, and its complaints would show
    bare: Words = ()  # the shapes of the words that the shell would expand
    quoted: Words = ()  # the same, of those that quotes protect

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def is_tool(self) -> bool:
        return self.effect == "tool"

    @property
    def only_looks(self) -> bool:
        return self.effect in ("look", "tool")

    @property
    def works(self) -> bool:
        return self.effect in ("run", "change", "record", "edit")

    @property
    def commits(self) -> bool:
        return "git" in self.words[:2] and not _COMMITTING.isdisjoint(self.words[:6])

    @property
    def head(self) -> Words:
        """The program and its subcommands, as it was launched."""
        return self._head_of(self.words)

    @property
    def core_head(self) -> Words:
        """The same without its launchers, and with the script whose flags it takes."""
        match self.core:
            case (runner, script, *rest) if runner in INTERPRETERS and posixpath.splitext(script)[1]:
                return (runner, *head_of((script, *rest)))
            case ("go", "run", script, *_) if not script.startswith("-"):
                return self.core[:3]
        return self._head_of(self.core)

    @property
    def paths(self) -> list[str]:
        """Whatever may be a path among its words."""
        if self.is_tool:
            return [self.words[1]]
        if self.core[0] in _NESTED:
            return []
        given = operands(self.core)
        if self.core[0] in SEARCHES:
            del given[:1]  # the pattern
        if "/" in self.program:
            given.insert(0, self.program)
        return [self.path_of(word) for word in given if " " not in word]

    @property
    def marks(self) -> set[str]:
        """All that a rule can know it by."""
        found = {mark for word in self.words[1:] for mark in marks_of(word)}
        return found | {name_of(each) for each in self.setting} | set(self.bare)

    def path_of(self, word: str) -> str:
        return join_path(self.folder, "./" * word.startswith("...") + word.partition("::")[0].removesuffix("..."))

    def _head_of(self, words: Words) -> Words:
        return words[:1] if self.is_tool or words[0] in LOOKS else head_of(words)


def tool_form(*words: str) -> Form:
    return Form(words, words, effect="tool")


def form_from(fields: Sequence[object]) -> Form:
    return Form._make(map(frozen, fields))


def frozen(value: object) -> object:
    """A value from JSON as a rule holds it."""
    return tuple(value) if isinstance(value, list) else value


def keys_of(form: Form) -> set[str]:
    """The keys of all the corrections whose wrong form this may be."""
    paths = [path.split("/")[:12] for path in form.paths[:8]]
    folders = {"/".join(parts[:depth]) for parts in paths for depth in range(len(parts))}
    return {"call:", f"call:{form.program}", f"call:{form.core[0]}", *(f"path:{folder}" for folder in folders)}


def subjects_of(form: Form) -> set[str]:
    """The subjects of all the corrections whose right form this may be."""
    paths = form.paths[:8]
    return {form.program, form.core[0], *paths, *map(posixpath.dirname, paths)} - {""}


def head_of(words: Words) -> Words:
    """The program and its subcommands, without the task's arguments."""
    head = words[:1]
    for word in () if words[0] in FLAT else operands(words)[:2]:
        if not is_verb(word):
            break
        head += (word,)
        has_another_level = word in _GROUPS or words[0] in _NESTED
        if not has_another_level or word == "api" or words[0] in _RUN_FILES:
            break
    return head


def forms_of(command: str, start: str, root: str, timer: bool = False) -> list[Form]:
    """The runs in a shell line that began in the folder `start`. A time limit is part of a form only with `timer`."""
    return list(islice(_Line(command, start, root, timer).forms(), _MAX_FORMS))


class _Line:
    def __init__(self, command: str, start: str, root: str, timer: bool) -> None:
        self.command, self.start, self.root, self.timer = command, start, root, timer
        self.setting: Words = ()

    def forms(self) -> Iterator[Form]:
        is_certain = True
        for pipeline in pipelines_of(self.command):
            for index, call in enumerate(pipeline):
                if setting := self._setting_by(call):
                    self.setting += setting
                elif _counts(call):
                    yield self._form(call)._replace(seen=is_certain and _shows_complaints(pipeline, index))
            is_certain = pipeline[-1].joiner != "||"

    def _setting_by(self, call: Call) -> Words:
        match call.words:
            case "export", *assignments:
                return tuple(filter(is_assignment, assignments[:9]))
            case ("source" | ".", *_) | (_, "activate", *_) | ("nvm", "use", *_):
                return (" ".join(local(word, self._folder(call), self.root) for word in call.words[:3]) + " &&",)
        return ()

    def _folder(self, call: Call) -> str:
        if call.folder and f"/{self.start}".endswith(f"/{call.folder}"):
            return self.start  # some hosts report the folder that the line ended in
        return relative(join_path(join_path(self.root, self.start), call.folder), self.root)

    def _form(self, call: Call) -> Form:
        folder, launchers = self._folder(call), self._launchers(call)
        written = (*launchers, *call.words)[:_MAX_WORDS]
        words = tuple(self._word(word, folder) for word in written)
        setting = (
            self._variable(each, folder) for each in self.setting + call.variables if not alters_only_output(each)
        )
        bare, quoted = self._shapes(written)
        return Form(words, _core(words, len(launchers)), folder, call.effect.value, tuple(setting), True, bare, quoted)

    def _launchers(self, call: Call) -> Words:
        words = call.written[: len(call.written) - len(call.words)]
        while words and _is_no_launcher(words[0]):
            words = words[1:]
        match words:
            case "timeout" | "gtimeout", limit, *rest if limit[:1].isdigit() and not self.timer:
                return tuple(rest)
        return words

    def _word(self, word: str, folder: str) -> str:
        if len(word) > _MAX_WORD or "\n" in word:
            return f"#{digest(word)}"
        return local(word, folder, self.root)

    def _variable(self, assignment: str, folder: str) -> str:
        name, equals, value = assignment.partition("=")
        return name[:_MAX_WORD] + equals + self._word(value, folder)

    def _shapes(self, words: Words) -> tuple[Words, Words]:
        """Those of the words that the shell would expand, and of those that quotes protect."""
        shapes: dict[bool, Words] = {True: (), False: ()}
        if any("`" in word for word in words):
            shapes[runs_backticks(self.command)] += (BACKTICKS,)
        for before, word in pairwise(words):
            if shape := shape_of(word, before):
                shapes[f" {word}" in self.command] += (shape,)
        return shapes[True], shapes[False]


def _counts(call: Call) -> bool:
    """A `cd` may fail on its path, and an `echo` on its backticks. The shell's other words tell nothing."""
    if call.name in PRINTS:
        return any("`" in word for word in call.words)
    return call.effect is not Effect.NONE or call.name in MOVES


def _is_no_launcher(word: str) -> bool:
    return word in _SYNTAX or is_assignment(word)


def _core(words: Words, launchers: int) -> Words:
    core = words[min(launchers, len(words) - 1) :]
    match core:
        case _, "x" | "exec", *rest, _ if "--" in rest:  # as in `mise x hk -- hk install`
            return core[core.index("--") + 1 :]
    return core


def _shows_complaints(pipeline: Pipeline, index: int) -> bool:
    call = pipeline[index]
    if pipeline[-1].joiner in ("||", "&") or not _STDERR.isdisjoint(dict(call.redirections)):
        return False
    if ("2>&", "1") not in call.redirections:
        return True
    return not call.output_file and SEARCHES.isdisjoint(each.name for each in pipeline[index + 1 :])
