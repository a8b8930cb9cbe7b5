"""Finds the program that a command really runs, under whatever launches it."""

from vlk.tuples import NamedTuple


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


class _Wrapper(NamedTuple):
    valued: str = ""  # its flags that take a value
    operands: int = 0  # words between its flags and the program


_PLAIN = "! { if then elif else while until do command builtin nohup setsid unbuffer winpty call bunx pnpx chronic"
_WRAPPERS = {
    **dict.fromkeys(names(_PLAIN), _Wrapper()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run"), _Wrapper()),
    **dict.fromkeys(("bundle exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"), _Wrapper()),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _Wrapper("-n --name -p --prefix")),
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper("-k -s --signal --kill-after", 1)),
    **dict.fromkeys(("npx", "npm exec"), _Wrapper("-p --package")),
    **dict.fromkeys(("uv run", "uvx"), _Wrapper("--with --python -p --extra --group --from --project --env-file")),
    "cross-env": _Wrapper(),
    "doas": _Wrapper("-u"),
    "env": _Wrapper("-u --unset"),
    "exec": _Wrapper("-a"),
    "ionice": _Wrapper("-c -n"),
    "nice": _Wrapper("-n"),
    "pipx run": _Wrapper("--spec"),
    "stdbuf": _Wrapper("-i -o -e"),
    "sudo": _Wrapper("-u -g -h -p"),
    "time": _Wrapper("-f -o"),
    "watch": _Wrapper("-n --interval"),
    "xargs": _Wrapper("-I -n -P -L -d -a -s -E"),
    "xvfb-run": _Wrapper("-s -n"),
}
_SHELLS = names("sh bash zsh dash ksh fish pwsh powershell cmd")
_ALIASES = {"py": "python", "py.test": "pytest", "nodejs": "node", "gsed": "sed", "gmake": "make"}
_MAX_WRAPPERS = 16


class Unwrapped(NamedTuple):
    words: tuple[str, ...]  # the program and its arguments
    wrappers: tuple[str, ...]
    variables: tuple[str, ...]  # NAME=value


def program_name(word: str) -> str:
    """`/usr/bin/python3.11` and `Python.exe` are both `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pip", "pypy") else _ALIASES.get(name, name)


def is_assignment(word: str) -> bool:
    return "=" in word and variable_name(word).isidentifier()


def variable_name(assignment: str) -> str:
    """Of `NAME=value`, of PowerShell's `$env:NAME=value`, or of cmd's `set NAME=value`."""
    return assignment.partition("=")[0].removeprefix("$env:").removeprefix("set ")


def unwrap(words: tuple[str, ...]) -> Unwrapped:
    wrappers: list[str] = []
    variables: list[str] = []
    for _ in range(_MAX_WRAPPERS):
        count = next((index for index, word in enumerate(words) if not is_assignment(word)), len(words))
        variables += words[:count]
        words = words[count:]
        inner = _inner(words) if words else ()
        if not inner:
            break
        wrappers.append(program_name(words[0]))
        words = inner
    return Unwrapped(words, tuple(wrappers), tuple(variables))


def _inner(words: tuple[str, ...]) -> tuple[str, ...]:
    """What the first word launches, or nothing if it is the program itself."""
    name = program_name(words[0])
    if name == "python":
        rest = _after_flags(words[1:], "-W -X", stop="-m")
        return rest[1:] if rest[:1] == ("-m",) and rest[1:2] != ("test",) else ()  # not the shell's `test`
    if name == "command" and words[1:2] in (("-v",), ("-V",)):
        return ()
    if len(words) > 1 and (wrapper := _WRAPPERS.get(f"{name} {words[1]}")):
        return _after_flags(words[2:], wrapper.valued)
    if wrapper := _WRAPPERS.get(name):
        return _after_flags(words[1:], wrapper.valued)[wrapper.operands :]
    return ()


def _after_flags(words: tuple[str, ...], valued: str, stop: str = "") -> tuple[str, ...]:
    takes_value = valued.split()
    index = 0
    while index < len(words) and words[index].startswith("-") and words[index] != stop:
        index += 2 if words[index] in takes_value else 1
    return words[index:]


def script_of(unwrapped: Unwrapped) -> str:
    """The shell code given as an argument, as in `bash -lc CODE` or `watch 'CODE'`."""
    words = unwrapped.words
    if len(words) == 1 and "watch" in unwrapped.wrappers and " " in words[0]:
        return words[0]
    name = program_name(words[0]) if words else ""
    if name not in _SHELLS:
        return ""
    for index, word in enumerate(words[1:-1], 2):
        if name in ("pwsh", "powershell", "cmd"):
            if word.lower() in ("-c", "-command", "/c", "//c"):
                return " ".join(words[index:])
        elif word.startswith("-") and not word.startswith("--") and "c" in word:
            return words[index]
        elif not word.startswith("-") and word != "pipefail":
            break
    return ""


def is_shell(name: str) -> bool:
    return name in _SHELLS
