"""The files that a shell command writes."""

from vlk.commands.programs import PRINTS, Words, edits_in_place
from vlk.commands.wrappers import names, program_name
from vlk.model import Edit

_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ")
_INTERPRETERS = names("python pypy node deno bun ruby perl php")
_BACKUP_SUFFIXES = (("-i", ".bak"), ("-i", ".orig"))
# Code writes a file if it has all the marks of one of these.
_WRITING = (
    *((call,) for call in (".write_text(", ".write_bytes(", "writeFileSync(", "File.write(", "file_put_contents(")),
    *(("open(", ".write", f"{quote}{mode}{quote}") for quote in "'\"" for mode in ("w", "a", "wb", "r+", "w+")),
    ("fileinput", "inplace=True"),
)


def printed_text(words: Words, stdin: str) -> str | None:
    """What `echo`, `printf`, `cat` or `tee` prints, if the command itself spells it out."""
    name = program_name(words[0]) if words else "cat"
    if name in ("cat", "tee"):
        return stdin or None
    if name not in PRINTS:
        return None
    flags = [word for word in words[1:3] if word in ("-n", "-e", "-ne", "-en", "--")]
    match name, words[1 + len(flags) :]:
        case "printf", ("%s\\n" | "%s", *lines):
            return "\n".join(lines)
        case _, arguments if name == "printf" or "e" in "".join(flags):
            return " ".join(arguments).replace("\\n", "\n")
        case _, arguments:
            return " ".join(arguments)


def added(path: str, text: str) -> Edit:
    return Edit(path, "+" + text.removesuffix("\n").replace("\n", "\n+") if text else "")


def edits_by(words: Words, stdin: str) -> list[Edit] | None:
    """The edits of a program that changes files in place: empty if their names are unknown, None if it is no such."""
    name = program_name(words[0])
    if name in ("sed", "perl") and edits_in_place(words):
        return _stream_edits(words)
    if name in ("set-content", "add-content", "out-file"):
        values = [word for word in words[1:] if not word.startswith("-")]
        return [added(path, [*values, stdin][1]) for path in values[:1]]
    applies = name in ("patch", "apply_patch", "applypatch") or (name, *words[1:2]) == ("git", "apply")
    if applies and {"--check", "--dry-run"}.isdisjoint(words):
        return patch_edits(stdin or words[-1]) or _patched_file(name, words)
    return None


def _patched_file(name: str, words: Words) -> list[Edit]:
    """`patch FILE ...` names its file even when the diff is elsewhere."""
    named = words[1:2] if name == "patch" else ()
    return [Edit(path) for path in named if not path.startswith("-")]


def _stream_edits(words: Words) -> list[Edit]:
    scripts, paths = [], []
    for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
        if _takes_script(before):
            scripts.append(word)
        elif word[:1] not in ("", "-") and (before, word) not in _BACKUP_SUFFIXES:
            paths.append(word)
    if not scripts:
        scripts, paths = paths[:1], paths[1:]
    diff = "\n".join(map(_script_diff, scripts))
    return [Edit(path, diff) for path in paths]


def _takes_script(flag: str) -> bool:
    """As `-e` does, also at the end of other letters."""
    if flag.startswith("--"):
        return flag == "--expression"
    return flag == "-f" or (flag[:1], flag[-1:]) == ("-", "e")


def _script_diff(script: str) -> str:
    """`s/old/new/` as a removed and an added line. Any other script stands for itself."""
    body = script.lstrip("0123456789,$ ")
    if body.startswith("s") and len(body) > 3 and not body[1].isalnum():
        mark = body[1]
        fields = [field.replace("\0", mark) for field in body[2:].replace("\\" + mark, "\0").split(mark, 3)]
        if len(fields) == 3 and (fields[2].isalnum() or not fields[2]):
            return f"-{fields[0]}\n{added('', fields[1]).diff}".rstrip("\n")
    return added("", script).diff


def patch_edits(patch: str) -> list[Edit]:
    """The files of a unified diff or of an `apply_patch` envelope."""
    files: dict[str, list[str]] = {}
    changed: list[str] = []
    lines = patch.split("\n", 20_000)[:20_000]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith(_PATCH_HEADERS):
            changed = files.setdefault(line.partition(": ")[2].strip(), [])
        elif line.startswith("--- ") and following.startswith("+++ "):
            path = (line if "/dev/null" in following else following)[4:].partition("\t")[0].strip()
            changed = files.setdefault(path[2:] if path.startswith(("a/", "b/")) else path, [])
        elif line.startswith(("+", "-")) and (changed or not line.startswith("+++ ")):
            changed.append(line)
    return [Edit(path, "\n".join(diff)) for path, diff in files.items()]


def script_writes(words: Words, stdin: str) -> bool:
    """Inline code that rewrites a file."""
    if program_name(words[0]) not in _INTERPRETERS:
        return False
    code = stdin or (words[-1] if "-c" in words or "-e" in words else "")
    return any(all(mark in code for mark in marks) for marks in _WRITING)
