"""What a shell line may have changed. Any command may be a remedy, unless it is known only to read."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from vlk.commands.action import call_text
from vlk.commands.detours import detour_of
from vlk.commands.noise import is_noise_variable, selects_tests
from vlk.commands.pipelines import Call, pipelines_of
from vlk.commands.programs import Effect, activates, operands, waits
from vlk.commands.shell_words import split
from vlk.commands.wrappers import names
from vlk.lean import Enum
from vlk.tuples import NamedTuple


class Sort(Enum):
    CHANGE = "change"  # an install, a migration or the like
    RUN = "run"  # a program that Vlk does not know: a script, a generator, a server, a build
    SETTING = "setting"  # a variable, or an environment that is activated
    WRAPPER = "wrapper"  # `uv run` or the like, around a call


class Act(NamedTuple):
    sort: Sort
    text: str  # the same however it was spelled, piped or silenced


_CHECKERS = names(
    "pytest unittest tox nox mypy pyright pylint flake8 ruff black isort jest vitest mocha ava eslint biome prettier "
    "oxlint stylelint rspec rubocop phpunit pest phpstan ctest bats shellcheck golangci-lint gofmt staticcheck hadolint"
)
_PROBES = names("curl wget http xh ping dig nslookup nc gh glab git hyperfine md5 cksum ldd otool nm objdump")
_CHECKING_TASKS = names("test tests lint check vet clippy typecheck verify validate nextest spec bench e2e noemit")
_LOOKING_TASKS = names(
    "status list ls show view log logs diff info describe inspect search doc doctor env which where whoami why explain "
    "audit"
)
_WRITING_TASKS = names("fix write setup prepare init gen generate update seed install")
_QUESTIONS = names("--help -h --version help version --dry-run --list")
_PLAIN_WRAPPERS = names("timeout gtimeout time nice env python npx nohup stdbuf command exec xargs ! { if then else do")
_SEPARATORS = ("&&", ";", "\n", "|")


@lru_cache(maxsize=1024)  # each failure asks again about every line since its streak began
def acts_of(line: str, *, checked: bool = False) -> tuple[Act, ...]:
    """What the line does besides looking. If it was `checked`, its last call is the check, and only a look."""
    calls = [call for pipeline in pipelines_of(line) for call in pipeline]
    working = [call for call in calls if call.effect in (Effect.RUN, Effect.CHANGE)]
    check = working[-1] if checked and working else None
    return tuple(dict.fromkeys(act for call in calls for act in _acts(call, call is check)))


def _acts(call: Call, is_the_check: bool) -> Iterator[Act]:
    if activates(call.name, call.words):
        yield Act(Sort.SETTING, " ".join(call.words[1:]))
    if call.effect not in (Effect.RUN, Effect.CHANGE):
        return
    settings = (each for each in call.variables if not (is_noise_variable(each) or selects_tests(each)))
    yield from (Act(Sort.SETTING, each) for each in settings)
    yield from (Act(Sort.WRAPPER, each) for each in call.wrappers if each not in _PLAIN_WRAPPERS)
    if (is_the_check and not _mends(call)) or detour_of(call.words):
        return
    if call.name == "export":
        yield from (Act(Sort.SETTING, each) for each in call.words[1:] if not is_noise_variable(each))
    elif call.effect is Effect.CHANGE:
        yield Act(Sort.CHANGE, call_text(call, ""))
    elif not _only_reads(call):
        yield Act(Sort.RUN, call_text(call, ""))


def _mends(call: Call) -> bool:
    """A linter that is told to fix what it can changes files, even if it then fails on the rest."""
    return any(word in ("--fix", "--write") or word.endswith((":fix", "-fix")) for word in call.words)


def _only_reads(call: Call) -> bool:
    """A test, a linter, a question put to a server, or a few lines of code that write no file."""
    if call.name in _PROBES or waits(call.words) or not _QUESTIONS.isdisjoint(call.words[1:]):
        return True
    if call.stdin or call.words[1:2] in (("-c",), ("-e",)):
        return call.name in ("python", "node", "ruby", "perl", "bun", "deno", "php")
    flags = [word for word in call.words if word.startswith("--")]
    tasks = " ".join([call.name, *operands(call.words)[:2], *flags]).lower()
    words = tasks.translate(str.maketrans(":_-./", "     ")).split()
    if not _WRITING_TASKS.isdisjoint(words):
        return False
    subcommands = set(operands(call.words)[:2])  # or the program that an unknown wrapper starts
    if not subcommands.isdisjoint(_LOOKING_TASKS | _PROBES | _CHECKERS):
        return True
    return call.name in _CHECKERS or not _CHECKING_TASKS.isdisjoint(words)


def leading_part(line: str, wanted: Collection[Act]) -> str:
    """The shortest start of the line that still does these things, as it was typed. A loop or a block stays whole."""
    parts = [part.words for part in split(line)]
    if any(words[:1] in (("do",), ("then",), ("{",)) for words in parts):
        return line
    for end in range(1, len(line)):
        if not line.startswith(_SEPARATORS, end):
            continue
        start = line[:end].rstrip().removesuffix("2>&1").rstrip()
        found = [part.words for part in split(start)]
        is_whole = found == parts[: len(found)] and start.count("(") == start.count(")")
        if is_whole and set(wanted) <= set(acts_of(start)):
            return start
    return line.strip().removesuffix("2>&1").rstrip()
