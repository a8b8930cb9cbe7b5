"""The flags and variables that alter only how much a program prints, and how."""

from vlk.commands.programs import LOOKS, PACKAGE_CHANGES, Words, is_namesake
from vlk.commands.wrappers import names, program_name, variable_name

_NOISE = names(
    "--verbose --quiet --silent --color --colour --colors --no-color --no-colour --no-colors --ansi --no-ansi "
    "--nocapture --no-capture --show-output --tb --full-trace --showlocals --no-header --no-summary --capture "
    "--disable-warnings --disable-pytest-warnings --durations --log-cli-level --log-level --loglevel --verbosity "
    "--stacktrace --full-stacktrace --backtrace --traceback --no-pager --no-progress --progress --pretty --console "
    "--reporter --message-format --no-print-directory --trace-warnings --show-capture -fdiagnostics-color"
)
_NOISE_VALUES = names("short long line no native auto always never plain true false verbose dot debug info")
_OWN_NOISE = {
    "pytest": names("-s -l"),
    "python": names("-u -B"),
    "curl": names("-s -S -sS -sv -vs -sSv -i --include --show-error"),
    "make": names("-s"),
    **dict.fromkeys(("mvn", "mvnw"), names("-e -X -B -ntp --batch-mode --no-transfer-progress")),
    **dict.fromkeys(("gradle", "gradlew"), names("-i -s -S -d --info --debug")),
    **dict.fromkeys(("bash", "sh"), names("-x")),
    **dict.fromkeys(("npm", "pnpm", "yarn"), names("-s")),
}
_V_MEANS_MORE = LOOKS | names("docker podman docker-compose psql")  # invert, volume, variable
_NOISE_VARIABLES = (
    "COLOR",
    "BACKTRACE",
    "TRACEBACK",
    "VERBOSE",
    "DEBUG",
    "_LOG_",
    "LOG_LEVEL",
    "UNBUFFERED",
    "PAGER",
    "BYTECODE",
)
_MOSTLY_NOISE = names("CI LANG LC_ALL")  # a few programs do not run without them
_SELECTING = names("TEST TESTS TESTOPTS SPEC FILTER PATTERN GREP SUITE TARGET ARGS")
_OF_A_TEST = names("NAME FILE FILES CASE PATH ID")


def without_noise(words: Words) -> list[str]:
    """The arguments, less those that only alter how much is printed, and how."""
    name = program_name(words[0])
    if name in _V_MEANS_MORE and not is_namesake(words[0]):
        return list(words[1:])
    noise = _NOISE | _OWN_NOISE.get(name, frozenset())
    kept: list[str] = []
    may_take_value = False
    for word in words[1:]:
        if name == "pytest" and _is_exit_first(word):
            word = "-x"  # it runs fewer tests, so it stays when `-xvs` loses the rest
        is_noise = word.partition("=")[0] in noise or _is_short_noise(name, word)
        is_its_value = may_take_value and _is_noise_value(word)
        if not (is_noise or is_its_value):
            kept.append(word)
        may_take_value = is_noise and _may_take_value(word)
    runs_script = name in ("npm", "pnpm", "yarn") and kept[:1] in (["run"], ["run-script"])
    if runs_script and PACKAGE_CHANGES.isdisjoint(kept[1:2]):
        del kept[0]
    return kept[:-1] if kept[-1:] == ["--"] else kept


def _is_exit_first(word: str) -> bool:
    return word.startswith("-") and set(word[1:]) - set("vqsl") == {"x"}


def _is_noise_value(word: str) -> bool:
    return word.isdigit() or word.lower() in _NOISE_VALUES


def _may_take_value(flag: str) -> bool:
    return "=" not in flag if flag.startswith("--") else flag == "-v"


def _is_short_noise(name: str, word: str) -> bool:
    if len(word) < 2 or word[0] != "-":
        return False
    if name == "pytest":
        return not word[1:].strip("vqsl") or (word[1] == "r" and word[2:].isalpha())
    return not word[1:].strip("vq") or word in ("-v0", "-v1", "-v2", "-v3")


def selects_tests(assignment: str) -> bool:
    """`TEST=login make check` is another check than `make check`; `PYTHONPATH=src make check` is the same one."""
    parts = variable_name(assignment).upper().split("_")
    if parts[-1] in _OF_A_TEST:  # `TEST_FILE` picks tests, where `TEST_DB_FILE` sets them up
        parts.pop()
    return not _SELECTING.isdisjoint(parts[-1:])


def is_noise_variable(assignment: str) -> bool:
    return variable_name(assignment).upper() in _MOSTLY_NOISE or alters_only_output(assignment)


def alters_only_output(assignment: str) -> bool:
    name = variable_name(assignment).upper()
    return name in ("TERM", "COLUMNS", "V") or any(part in f"{name}_" for part in _NOISE_VARIABLES)
