"""Takes secrets out of text before it is stored. This is best effort: a secret with no known shape or name stays."""

from vlk.secrets.shapes import EXACT, FOLDED
from vlk.secrets.values import REDACTED, Span
from vlk.text.quote import encodable, without_escapes

_MAX_CANDIDATES = 30_000
_EDGE = 32 * 1024  # what is kept of each end of a text with more candidates than that
_SHORT = 4 * _EDGE
_MAX_PASSES = 4

_SECRET_NAMES = (
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", "pgpass.conf", ".my.cnf", ".htpasswd", ".git-credentials"),
    *(".dockercfg", ".s3cfg", ".boto", ".vault-token", ".envrc", ".dev.vars", ".secrets", "kubeconfig"),
)
_SECRET_PATHS = ("/.docker/config.json", "/.kube/config", "/gh/hosts.yml", "/etc/shadow", "/.codex/auth.json")
_KEY_SUFFIXES = (".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfvars", ".tfstate")
_KEY_PREFIXES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_SECRET_STEMS = ("credentials", "secrets", "client_secret", "service-account", "service_account", "serviceaccount")
_DATA_SUFFIXES = ("json", "yml", "yaml", "toml", "ini", "xml", "csv", "txt", "properties", "cfg", "conf", "db")
_SHAREABLE_SUFFIXES = ("example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "pub", "md")
_CODE_SUFFIXES = ("py", "js", "mjs", "ts", "go", "rs", "rb", "java", "c", "h")
_CODE_OBJECTS = ("self.", "this.", "process.env", "import.meta.env", "os.", "deno.", "event.", "e.", "item.", "obj.")
_MARKERS = (".env", *_SECRET_NAMES, *_SECRET_PATHS, *_KEY_SUFFIXES, *_KEY_PREFIXES, *_SECRET_STEMS)
_WORD_BREAKS = str.maketrans(dict.fromkeys("\"'`;|&<>=,:@){}", " "))


def redact(text: str) -> str:
    """The text with `[REDACTED]` in place of each secret.

    Of a text with tens of thousands of possible secrets only the two ends are kept, since judging them all would
    stall the caller and passing them unjudged would store them.
    """
    if len(text) > _SHORT:
        spans = _secrets(text, _MAX_CANDIDATES)
        if spans is not None:
            return _replace(text, spans)
        head, tail = text[:_EDGE].rpartition("\n")[0], text[-_EDGE:].partition("\n")[2]
        text = f"{head}\n{REDACTED}\n{tail}"
    for _ in range(_MAX_PASSES):  # taking one secret out can lay bare another that was joined to it
        spans = _secrets(text, None)
        if not spans:
            break
        text = _replace(text, spans)
    return text


def _replace(text: str, spans: list[Span]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _secrets(text: str, limit: int | None) -> list[Span] | None:
    """Where the secrets are, or None if there are more candidates than the limit."""
    # One character for each of the text's, which `str.lower` alone does not promise, so that offsets agree.
    exact = text if text.isascii() else text.encode("ascii", "replace").decode()
    spans: list[Span] = []
    cost = 0
    for subject, shapes in ((exact, EXACT), (exact.lower(), FOLDED)):
        for shape in shapes:
            if not _holds(subject, shape.literal):
                continue
            if shape.hints and not any(_holds(subject, hint) for hint in shape.hints):
                continue
            at = 0
            while match := shape.pattern.search(subject, at):
                found = shape.judge(match, text)
                spans += found
                at = max(match.end(), found[-1][1] if found else 0)
                cost += shape.cost + len(found) // 2
                if limit is not None and cost > limit:
                    return None
    return spans


def _holds(text: str, literal: str) -> bool:
    if len(text) <= _SHORT:
        return literal in text
    # Looking for one character is many times faster than for several, and most stretches lack one of them.
    for start in range(0, len(text), _SHORT):
        end = start + _SHORT + len(literal)
        if all(text.find(char, start, end) >= 0 for char in literal) and text.find(literal, start, end) >= 0:
            return True
    return False


def is_secret_file(path: str) -> bool:
    """Whether a file of this name exists to hold secrets, so that nothing in it should be stored."""
    path = "/" + path.strip().replace("\\", "/").lower().rstrip("~").removesuffix(".bak").removesuffix(".orig")
    name = path.rpartition("/")[2]
    stem, *suffixes = name.removeprefix(".").split(".")
    if suffixes and (suffixes[-1] in _CODE_SUFFIXES or any(each in _SHAREABLE_SUFFIXES for each in suffixes)):
        return False
    if name in _SECRET_NAMES or path.endswith(_SECRET_PATHS) or name.startswith(_KEY_PREFIXES):
        return True
    if name.startswith((".env.", ".env-", ".env_")) or name.endswith(".env"):
        return not any(word in name for word in ("example", "sample", "template"))
    if name.endswith(_KEY_SUFFIXES):
        return bool(suffixes)
    if not suffixes:
        return stem == "credentials"
    return suffixes[-1] in _DATA_SUFFIXES and (stem.startswith(_SECRET_STEMS) or stem.endswith(_SECRET_STEMS))


def names_secret_file(command: str) -> bool:
    """Whether a word of the command is such a file, so that neither its output nor what it writes should be stored."""
    text = command.lower().replace("\\", "/")
    markers = [marker for marker in _MARKERS if marker in text]
    if not markers:
        return False
    if len(text) > 32 * _EDGE:
        return True  # too long to read word by word in time, and doubt favours the secret
    words = set(text.translate(_WORD_BREAKS).split())
    return any(_is_secret_word(word) for word in words if any(marker in word for marker in markers))


def _is_secret_word(word: str) -> bool:
    # `print(row.key)` and `process.env` are code, and a lone `credentials` is more often a search term than a file.
    if "(" in word or word.startswith(_CODE_OBJECTS) or word == "credentials":
        return False
    return is_secret_file(word.rstrip("*/"))


def safe(text: str) -> str:
    """Text as it may be stored. Colour goes first, since it could split a secret in two."""
    return redact(without_escapes(encodable(text)))


def safe_start(text: str, limit: int) -> str:
    """The start of `safe(text)`. The margin lets redaction see the whole of a secret that straddles the cut."""
    return safe(text[: limit + 8192])[:limit]
