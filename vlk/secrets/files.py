"""Takes out of a tool's output what a search or a diff over many files shows of those that hold secrets."""

from vlk.secrets.redact import is_secret_file, names_secret_file

_SECTIONS = ("diff ", "Index: ", "==> ")
_DIFF_LINES = ("+", "-", " ", "@@", "\\", "index ", "new file", "deleted file", "===")
_LISTED_LINES = (" ", "\t", "L", *"0123456789")


def without_secret_files(output: str) -> str:
    if not names_secret_file(output):
        return output
    kept = []
    hidden: tuple[str, ...] = ()  # how the lines start that belong to the secret file last named
    for line in output.split("\n"):
        if line.startswith(_SECTIONS) or (line.startswith("+++ ") and not hidden):
            hidden = () if not names_secret_file(line) else ("",) if line.startswith("==> ") else _DIFF_LINES
        elif line.startswith(hidden) or _is_match(line):
            continue
        else:
            hidden = _LISTED_LINES if _is_heading(line) else ()
        kept.append(line)
    return "\n".join(kept)


def _is_heading(line: str) -> bool:
    """A path alone, above the numbered lines that matched in it."""
    path = line.removeprefix("File: ").strip().removesuffix(":")
    return " " not in path and is_secret_file(path)


def _is_match(line: str) -> bool:
    """`path:text`, `path-12-text` beside a match, or results in JSON."""
    if line.startswith(('{"', '[{"')):
        return names_secret_file(line)
    path, _, text = line[:1024].partition(":")
    pieces = path.partition(" ")[0].split("-")[:8]
    starts = ["-".join(pieces[:count]) for count in range(1, len(pieces))]
    return any(map(is_secret_file, [*starts, path] if text.strip() and " " not in path else starts))
