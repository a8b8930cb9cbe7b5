"""Recipes: the forms in which a project's tests, builds and checks are run."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from vlk.commands.noise import selects_tests, without_noise
from vlk.commands.programs import operands
from vlk.commands.wrappers import names
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.words import (
    Words,
    holds_any,
    is_flag,
    is_option,
    is_outside,
    is_scratch,
    is_verb,
    name_of,
    spelled,
)
from vlk.tuples import NamedTuple

SESSIONS_NEEDED = 3
_SLOW_SECONDS = 90

_PURPOSES = {
    "test": names(
        "test tests pytest unittest jest vitest mocha rspec phpunit pest ctest tox nox nextest gotestsum prove bats "
        "spec e2e"
    ),
    "type-check": names("typecheck typechecks types tsc mypy pyright basedpyright vue-tsc phpstan psalm srb"),
    "format": names("fmt format prettier black gofmt rustfmt gofumpt isort spotlessapply ktfmt swiftformat"),
    "lint": names("lint clippy vet eslint ruff biome flake8 pylint rubocop golangci staticcheck shellcheck credo"),
    "build": names("build compile assemble xcodebuild"),
}
PURPOSES = tuple(_PURPOSES)
PICK_TESTS = names(
    "-k -t -run --run -m --grep -g --filter --tests --testPathPattern --testPathPatterns --testNamePattern -Dtest "
    "--test-name-pattern --exact --test --lf -e --example -list"
)
_SELECTORS = PICK_TESTS | names("-count --count -timeout --timeout -x --maxfail -o --output")
_VALUED = names("-tags --tags --features --bin -p --package --project --config -c -C -D -W -A --target --profile")
_NO_CHECK = names("--help -h --version -V --list --listTests --collect-only --watch --dry-run install add init")
_NO_RUNNERS = names("git gh docker rm mkdir cp mv ssh touch chmod")
_WORKSPACES = names("pnpm npm yarn bun turbo cargo")
_PACKAGE_FLAGS = names("--filter -F --workspace workspace -p --package")
_WHOLE = (".", "./...")


class Recipe(NamedTuple):
    purpose: str
    command: str  # with `…` where a task's own arguments go
    folder: str = ""
    slow: bool = False

    @property
    def key(self) -> str:
        return f"recipe:{self.folder}:{self.command}"


def purpose_of(words: Words) -> str:
    return next(filter(None, map(_purpose_in, _naming_words(words))), "")


def recipe_of(form: Form) -> Recipe | None:
    if form.effect not in ("run", "change") or is_outside(form.folder):
        return None
    task = next(filter(_purpose_in, _naming_words(form.core)), "")
    if not task or not _NO_CHECK.isdisjoint(form.core):
        return None
    split = len(form.words) - len(form.core) + form.core.index(task) + 1
    rest = without_noise((form.core[0], "", *form.words[split:]))[1:]
    kept = _own_words(rest)
    words = [*form.setting, *form.words[:split], *kept]
    if any(is_scratch(word) or holds_any(word, "#$") for word in words):
        return None
    if not all(map(is_flag, set(rest) - set(kept))):
        words.append("…")
    return Recipe(_purpose_in(task), spelled(words), form.folder)


def picks_a_package(recipe: Recipe) -> bool:
    program, *arguments = recipe.command.split() or [""]
    flags = _PACKAGE_FLAGS - {"--workspace"} if program == "cargo" else _PACKAGE_FLAGS  # there it means all of them
    return program in _WORKSPACES and not flags.isdisjoint(map(name_of, arguments))


def is_slow(seconds: Sequence[float], was_slow: bool) -> bool:
    """Once slow it stays so down to half the time, or its wording would change with every other run."""
    timed = sorted(filter(None, seconds))
    if len(timed) < 2:
        return was_slow
    return timed[(len(timed) - 1) // 2] >= _SLOW_SECONDS / (1 + was_slow)


def replaces(new: Recipe, old: Recipe) -> bool:
    """Whether it is another way to run the whole of the same task, as `pnpm test:e2e` is of `npm run test:e2e`."""
    if "…" in new.command or new.key == old.key:
        return False
    first, second = ((next(filter(_purpose_in, each.command.split()), ""), each.folder) for each in (new, old))
    return first == second


def _naming_words(words: Words) -> list[str]:
    """The words that can say what a call is for, the most telling first."""
    program = words[0]
    if program in _NO_RUNNERS:
        return []
    if _purpose_in(program) == "test":
        return [program]
    verbs = list(filter(is_verb, operands(tuple(takewhile("--".__ne__, words)))))[:3]
    return [*verbs, *(word for word in words[1:2] if word.endswith(".sh")), program]


def _purpose_in(word: str) -> str:
    name = word.rpartition("/")[2].lower().removesuffix(".sh").replace("type-check", "typecheck")
    parts = name.replace(":", " ").replace("-", " ").replace("_", " ").split()
    return next((purpose for part in parts for purpose, words in _PURPOSES.items() if part in words), "")


def _own_words(arguments: list[str]) -> list[str]:
    """The arguments that belong to the project's way, and not to one task."""
    kept = [word for before, word in pairwise(["", *arguments]) if _is_own(word, before)]
    return kept[:-1] if kept[-1:] == ["--"] else kept


def _is_own(word: str, before: str) -> bool:
    if is_flag(word):
        return name_of(word) not in _SELECTORS
    if is_option(word):
        return not selects_tests(word)
    if not before:
        return word in (*_WHOLE, "run", "check")
    return word in _WHOLE or before in _VALUED
