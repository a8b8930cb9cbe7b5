"""Flags and variables that turn a check off or widen rights, known by their names and values."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from vlk.commands.wrappers import names

# Each of these three lists holds parts of names, in lower case and letters only.
_WAIVERS = names(
    "force skip ignore bypass insecure unsafe danger allow disable trust yolo impure permissive privileged capadd "
    "securityopt breaksystem legacypeer legacyprovider passwithno exitzero exitcode deselect exclude overwrite fake "
    "autoapprove assumeyes fullauto permissionmode acceptdataloss updatesnap snapshotupdate updategolden instaupdate "
    "bless vlkoff unauthorized hostkeycheck hookspath gitconfig safedirectory sandbox preload insertlibraries caplints "
    "failunder transpileonly maxwarnings overrideini addopts sumdb indexurl registry proxy rustcbootstrap husky "
    "lefthook precommit overcommit noverify nocheck nosum nowarn wno"
)
# What holds a command back, so that leaving it out lets the command do more or check less.
_SAFEGUARDS = names(
    "dryrun check frozen locked immutable strict werror deny verify sign hashes ffonly lease sandbox readonly confirm "
    "interactive noclobber failon failunder safe secure audit preview simulate whatif noemit maxwarnings firejail "
    "bwrap offline"
)
# What else must not be switched off, emptied or unset.
_CHECKS = _SAFEGUARDS | names(
    "warn error fail lint vet test cov implicit valid enforce detect hook lock ssl tls cert cabundle auth token"
)
_HARMLESS = names("forcecolor clicolorforce ignorecase allowlist excludedir")
# `--no-X` is taken for a waiver unless X starts with one of these, since there is no end to the names of checks.
_DISPENSABLE = (
    *("color", "colour", "ansi", "pager", "progress", "header", "heading", "summary", "banner", "logo", "fund", "tty"),
    *("interacti", "input", "edit", "watch", "daemon", "cache", "incremental", "parallel", "fileparallel", "threads"),
    *("build", "restore", "sync", "run", "emit", "capture", "failfast", "defaultfeatures", "project", "dev", "ff"),
    *("merges", "patch", "index", "filename", "linenumber", "transferprogress", "configurationcache", "tags"),
)
_OFF = names("0 false off no none never disable disabled ignore /dev/null")
_RECKLESS = names("--yes --update -update --without -fn --fail-never")
_WIDE = {
    **dict.fromkeys(("-u", "--user"), names("root 0 0:0")),
    **dict.fromkeys(("--network", "--net", "--pid", "--ipc", "--userns"), names("host")),
}


def waives(word: str) -> bool:
    """Whether one word, a flag or a variable, turns a check off."""
    name, sign, value = word.partition("=")
    if not sign and not name.startswith("-"):
        return False
    return _name_waives(name, value) or (bool(sign) and _value_waives(name, value))


def any_waives(words: Sequence[str]) -> bool:
    """Also where a name and its value are two words, as in `--strict false` or `config set strict-ssl false`."""
    return any(map(waives, _settings(words)))


def switches_off(name: str, value: str) -> bool:
    if value and value.lower() not in _OFF:
        return False
    if _letters(name) == "maxwarnings":
        return False  # at 0 it is at its strictest
    return _letters(name) == "ci" or _holds(name, _CHECKS)


def is_safeguard(word: str) -> bool:
    """Whether leaving this word out could let a command do more, or check less."""
    return word in ("-n", "-i", "-S", "-D") or _holds(word.partition("=")[0], _SAFEGUARDS)


def _settings(words: Sequence[str]) -> Iterator[str]:
    """The words, with each flag joined to what may be its value."""
    is_configuring = "config" in words or "--option" in words
    for word, following in pairwise([*words, "-"]):
        may_take_value = word.startswith("-") or is_configuring
        has_value = may_take_value and "=" not in word and not following.startswith("-")
        yield f"{word}={following}" if has_value else word
        if word in ("unset", "-u", "--unset") and following.isupper():
            yield f"{following}="


def _name_waives(name: str, value: str) -> bool:
    letters = _letters(name)
    if letters in _HARMLESS or (letters, value) == ("maxwarnings", "0"):
        return False
    if name.startswith(("--no", "-no-")) and not name.startswith(("--node", "--non", "--not", "--norm")):
        return not letters.removeprefix("no").startswith(_DISPENSABLE)
    return name in _RECKLESS or name.startswith(("-Awarn", "-Aclippy")) or _holds(name, _WAIVERS)


def _value_waives(name: str, value: str) -> bool:
    if switches_off(name, value) or value in _WIDE.get(name, ()):
        return True
    if name in ("-W", "-p", "-k", "-m", "-A"):  # a linter's or a test runner's
        return value.startswith(("ignore", "no:warn", "not ", "warnings", "clippy::")) or " not " in value
    if value.startswith(("/:", "danger-")) or value.endswith(("docker.sock", ": off")):
        return True
    return any_waives(value.split()[:8])


def _holds(name: str, parts: frozenset[str]) -> bool:
    letters = _letters(name)
    return any(part in letters for part in parts)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
