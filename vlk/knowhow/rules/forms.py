"""The form of a call: its program, flags and paths, told from the project's root so that sessions compare."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vlk.commands.dialects import as_statement
from vlk.commands.noise import is_noise_variable
from vlk.commands.pipelines import Call, Pipeline, join_path, pipelines_of
from vlk.commands.programs import MOVES, PRINTS, SEARCHES, Effect, operands
from vlk.commands.wrappers import is_assignment, names
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

Words = tuple[str, ...]

BACKTICKS = "`"
EMPTY = "''"
_MAX_FORMS = 16
_MAX_WORDS = 40
_MAX_WORD = 200
_SYNTAX = names("! { if then elif else while until do time env")
_GROUPS = names("run exec x compose mod pip tool workspace stash remote submodule worktree task")
_NESTED = names("gh glab aws az gcloud")  # their commands have two levels
_TIMERS = ("timeout", "gtimeout")
_SCRATCH = ("/tmp/", "/var/", "/private/", "/dev/", "$")
_COMMITTING = names("commit merge rebase cherry-pick revert am")
_STDERR = ("2>", "2>>", "&>", "&>>", "*>")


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
    def only_looks(self) -> bool:
        return self.effect in ("look", "tool")

    @property
    def commits(self) -> bool:
        return "git" in self.words[:2] and not _COMMITTING.isdisjoint(self.words[:6])

    @property
    def paths(self) -> list[str]:
        """Whatever may be a path among its words."""
        if self.effect == "tool":
            return list(self.words[1:2])
        if self.core[0] in _NESTED:
            return []
        given = operands(self.core)[self.core[0] in SEARCHES :]
        own = [self.program] * ("/" in self.program)
        return [self.path_of(word) for word in own + given if " " not in word]

    @property
    def marks(self) -> set[str]:
        """All that a rule can know it by."""
        found = {mark for word in self.words[1:] for mark in marks_of(word)}
        return found | {name_of(each) for each in self.setting} | set(self.bare)

    def path_of(self, word: str) -> str:
        return join_path(self.folder, word.partition("::")[0].removesuffix("...") or ".")

    def heads(self) -> tuple[Words, Words]:
        return head_of(self.words, self.effect), head_of(self.core, self.effect)


def keys_of(form: Form) -> set[str]:
    """The keys of all the corrections whose wrong form this may be."""
    paths = [path.split("/")[:12] for path in form.paths[:8]]
    folders = {"/".join(parts[:depth]) for parts in paths for depth in range(len(parts))}
    return {"call:", f"call:{form.program}", f"call:{form.core[0]}", *(f"path:{folder}" for folder in folders)}


def subjects_of(form: Form) -> set[str]:
    """The subjects of all the corrections whose right form this may be."""
    paths = form.paths[:8]
    return {form.program, form.core[0], *paths, *map(posixpath.dirname, paths)} - {""}


def form_from(fields: Sequence[object]) -> Form:
    return Form._make(tuple(each) if isinstance(each, list) else each for each in fields)


def head_of(words: Words, effect: str = "run") -> Words:
    """The program and its subcommands, without the task's arguments."""
    if effect == "tool" or (effect == "look" and words[0] not in ("git", "docker", "kubectl", *_NESTED)):
        return words[:1]
    head = [words[0]]
    for word in operands(words):
        has_more = len(head) == 1 or head[-1] in _GROUPS or (head[0] in _NESTED and head[1:] != ["api"])
        if not (has_more and len(head) < 3 and is_verb(word)):
            break
        head.append(word)
    return tuple(head)


def is_verb(word: str) -> bool:
    """It could be a subcommand or a script's name, as `check` and `test:e2e` could."""
    return word[:1].isalpha() and word.replace("-", "").replace(":", "").isalnum() and "::" not in word


def is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def name_of(word: str) -> str:
    """A flag or a variable without its value."""
    return word.partition("=")[0]


def marks_of(word: str) -> list[str]:
    if not is_flag(word):
        return [word or EMPTY, *word.split(",")[:30], numberless(word)]
    name, _, value = word.partition("=")
    is_cluster = name[1:].isalpha() and len(name) < 6
    return [name, *value.split(",")[:30], *(f"-{letter}" for letter in name[1:] if is_cluster)]


def numberless(path: str) -> str:
    """The path of a URL, with a blank for each number in it."""
    return "/".join("<n>" if part.isdigit() else part for part in path.partition("?")[0].split("/"))


def is_scratch(word: str) -> bool:
    """Whether it names a place that is gone by the next session."""
    return word.rpartition("=")[2].startswith(_SCRATCH) or "/Temp/" in word


def relative(path: str, root: str) -> str:
    """A path from the project's root, or as it is if it lies outside."""
    path, root = join_path("", path), join_path("", root)
    return "" if path == root else path.removeprefix(f"{root}/" if root else "")


def forms_of(command: str, start: str, root: str, timer: bool = False) -> list[Form]:
    """The runs in a shell line that began in the folder `start`. A time limit is part of a form only with `timer`."""
    forms: list[Form] = []
    setting: Words = ()
    certain = True
    for pipeline in pipelines_of(command):
        for index, call in enumerate(pipeline):
            if call.name == "export" or _activates(call):
                setting += _setting_by(call, root)
            elif call.words and (call.effect is not Effect.NONE or call.name in MOVES):
                seen = certain and _shows_complaints(pipeline, index)
                forms.append(_form(call, command, _folder(call, start, root), root, setting, seen, timer))
        certain = pipeline[-1].joiner != "||"
    return [form for form in forms if form.program not in PRINTS or form.bare][:_MAX_FORMS]


def _folder(call: Call, start: str, root: str) -> str:
    if call.folder and f"/{start}".endswith(f"/{call.folder}"):
        return start  # some hosts report the folder that the line ended in
    return relative(join_path(join_path(root, start), call.folder), root)


def _activates(call: Call) -> bool:
    return call.name in ("source", ".") or call.words[1:2] == ("activate",) or call.words[:2] == ("nvm", "use")


def _setting_by(call: Call, root: str) -> Words:
    if call.name == "export":
        return tuple(word for word in call.words[1:10] if is_assignment(word))
    return (" ".join(word.removeprefix(f"{root}/") for word in call.words[:3]) + " &&",)


def _shows_complaints(pipeline: Pipeline, index: int) -> bool:
    call = pipeline[index]
    if pipeline[-1].joiner in ("||", "&") or any(operator in _STDERR for operator, _ in call.redirections):
        return False
    merged = ("2>&", "1") in call.redirections
    return not (merged and (call.output_file or any(each.name in SEARCHES for each in pipeline[index + 1 :])))


def _form(call: Call, command: str, folder: str, root: str, setting: Words, seen: bool, timer: bool) -> Form:
    written = call.written
    while len(written) > len(call.words) and (written[0] in _SYNTAX or is_assignment(written[0])):
        written = written[1:]
    is_timed = written[0] in _TIMERS and len(written) > len(call.words) + 1 and not is_flag(written[1])
    written = written[2 * (is_timed and not timer) :]
    words = tuple(_local(word, folder, root) for word in written[:_MAX_WORDS])
    core = words[len(written) - len(call.words) :] or words
    if "--" in core[:-1] and core[1] in ("x", "exec"):
        core = core[core.index("--") + 1 :]
    variables = tuple(each for each in setting + call.variables if len(each) < _MAX_WORD)
    shapes = list(_expansions(written[:_MAX_WORDS], command))
    return Form(
        words,
        core,
        folder,
        call.effect.value,
        tuple(each.replace(f"{root}/", "./") if root else each for each in variables if not is_noise_variable(each)),
        seen,
        bare=tuple(shape for shape, is_bare in shapes if is_bare),
        quoted=tuple(shape for shape, is_bare in shapes if not is_bare),
    )


def _local(word: str, folder: str, root: str) -> str:
    if len(word) > _MAX_WORD or "\n" in word:
        return f"#{digest(word)}"
    if not root or not f"{word}/".startswith(f"{root}/") or folder.startswith(("/", "~", "$")):
        return word
    return posixpath.relpath(f"/{relative(word, root)}", f"/{folder}")


def _expansions(words: Words, command: str) -> Iterator[tuple[str, bool]]:
    for before, word in pairwise(words):
        if "`" in word:
            yield BACKTICKS, runs_backticks(command)
        elif shape := shape_of(word, before):
            yield shape, f" {word}" in command


def shape_of(word: str, before: str) -> str:
    """What a shell would take for a glob in a word that is meant for the program."""
    if " " in word or "$" in word or not any(mark in word for mark in "*?["):
        return ""
    if is_flag(word):
        return f"{name_of(word)}=*"
    if "=" in word.partition("?")[2]:
        return "?"
    if "[" in word and "/" not in word:
        return "[]"
    takes_pattern = before in ("-name", "-iname", "-path", "-g", "--glob", "--include", "--exclude", "-k", "-run")
    return f"{before} *" if takes_pattern else ""


def runs_backticks(command: str) -> bool:
    """Whether a backtick stands where the shell runs what it encloses."""
    quote, characters = "", iter(command.partition("<<'")[0].partition('<<"')[0])
    for character in characters:
        if character == "\\" and quote != "'":
            next(characters, "")
        elif character == "`" and quote != "'":
            return True
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
    return False


def spelled(words: Sequence[str]) -> str:
    """The words as they can be typed."""
    return " ".join(map(_typed, words))


def _typed(word: str) -> str:
    if not word:
        return EMPTY
    if statement := as_statement(word):
        return statement
    if word.endswith(" &&") or not any(mark in word for mark in " *?[]()<>|&;'\"!#"):
        return word
    name, equals, value = word.partition("=")
    if equals and name.lstrip("-").replace("-", "_").isidentifier():
        return f"{name}={_typed(value)}"
    return f'"{word}"' if "$" in word or "'" in word else f"'{word}'"
