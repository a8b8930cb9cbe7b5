"""Recipes: the forms in which a project's tests, builds and checks are run."""

from vlk.commands.noise import selects_tests, without_noise
from vlk.commands.wrappers import names
from vlk.knowhow.rules.forms import Form, Words, is_flag, is_scratch, is_verb, name_of, spelled
from vlk.tuples import NamedTuple

SESSIONS_NEEDED = 3
SLOW_SECONDS = 90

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
_SELECTORS = names(
    "-k -t -run --run -m --grep -g --filter --tests --testPathPattern --testPathPatterns --testNamePattern -Dtest "
    "--test-name-pattern --exact --test -count --count -timeout --timeout -x --lf --maxfail "
    "-e --example -list -o --output"
)
_VALUED = names("-tags --tags --features --bin -p --package --project --config -c -C -D -W -A --target --profile")
_NO_CHECK = names("--help -h --version -V --list --listTests --collect-only --watch --dry-run install add init")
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
    if form.effect not in ("run", "change") or form.folder.startswith(("/", "~", "$", "..")):
        return None
    naming = _naming_words(form.core)
    at = next((form.core.index(word) for word in naming if _purpose_in(word)), None)
    if at is None or not _NO_CHECK.isdisjoint(form.core):
        return None
    split = len(form.words) - len(form.core) + at + 1
    rest = without_noise((form.core[0], "", *form.words[split:]))[1:]
    kept = _own_words(rest)
    words = [*(each for each in form.setting if not selects_tests(each)), *form.words[:split], *kept]
    plain = (word.removeprefix("$env:") for word in words)
    if any(is_scratch(word) or word.startswith("#") or "$" in word for word in plain):
        return None
    is_open = any(word not in kept and not is_flag(word) for word in rest)
    return Recipe(_purpose_in(form.core[at]), spelled(words) + " …" * is_open, form.folder)


def task_of(recipe: Recipe) -> str:
    """`test:e2e` in `pnpm run test:e2e`. Recipes with one task are rivals."""
    return next((word for word in recipe.command.split() if _purpose_in(word)), "")


def _naming_words(words: Words) -> list[str]:
    """The words that can say what a call is for, the most telling first."""
    program = words[0]
    if program in ("git", "gh", "docker", "rm", "mkdir", "cp", "mv", "ssh", "touch", "chmod"):
        return []
    before_flags = words[: words.index("--")] if "--" in words else words
    verbs = [word for word in before_flags[1:] if is_verb(word)][:3]
    scripts = [word for word in words[1:2] if word.endswith(".sh")]
    return [*verbs, *scripts, program] if _purpose_in(program) != "test" else [program]


def _purpose_in(word: str) -> str:
    name = word.rpartition("/")[2].lower().removesuffix(".sh").replace("type-check", "typecheck")
    parts = name.replace(":", " ").replace("-", " ").replace("_", " ").split()
    return next((purpose for part in parts for purpose, words in _PURPOSES.items() if part in words), "")


def _own_words(arguments: list[str]) -> list[str]:
    """The arguments that belong to the project's way, and not to one task."""
    kept: list[str] = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_value = before in _VALUED or (not before and word in ("run", "check"))
        if (is_flag(word) and name_of(word) not in _SELECTORS) or is_value or word in _WHOLE:
            kept.append(word)
    return kept[:-1] if kept[-1:] == ["--"] else kept
