"""Takes secrets out of text before it is stored. This is best effort: a secret with no known shape or name stays."""

from collections.abc import Callable, Iterator
from functools import cache

from vlk.lean import cast
from vlk.secrets.scan import REDACTED, TELLING, FloodError, Scan, Span
from vlk.text.quote import encodable, without_escapes

_EDGE = 32 * 1024  # what is kept of each end of a text that floods the scan
_MAX_PASSES = 4

# A finder is `module.function` in this folder. It is loaded only if the text, in lower case, holds one of its literals.
_FINDERS = (
    ("assignments.secrets", TELLING),
    ("arguments.flags", (" -p", " -a ", " -w ", " -n ", " -k ", " -b ", " -c ", " /p", "--body", "--value", "-hmac")),
    (
        "arguments.operands",
        ("passw", "passphrase", "vault ", "_user ", "mc alias", "secrets set", "net user", "authtoken", " login "),
    ),
    ("arguments.user_and_password", ("curl", "http -a", "smbclient", "lftp")),
    ("arguments.literals", ("--from-literal",)),
    (
        "arguments.piped",
        (
            "-stdin",
            "sudo -s",
            "passw",
            "secret",
            "token",
            " login",
            "base64",
            "passph",
            "crypt",
            "kinit",
            " add",
            "_pass",
        ),
    ),
    (
        "arguments.calls",
        ("auth", "credential", "login", "signin", "connect", "pdo", "jwt.", "hmac", "fernet", "crypt."),
    ),
    (
        "shapes.formats",
        (
            "authorization",
            "bearer ",
            "sig=",
            "signature=",
            "hook",
            "sqlplus",
            "password for ",
            ":5432:",
            " pass:",
            "machine ",
            "-token.",
            "-oauth.",
            "http-basic.",
        ),
    ),
    ("shapes.database_users", ("identified by", "identified with")),
    ("shapes.web_tokens", ("eyj",)),
    ("shapes.cookies", ("cookie", " -b ")),
    ("shapes.logins", ("@",)),
    (
        "shapes.spoken_logins",
        ("creds", "credentials ", "credentials:", "login ", "login:", "log in ", "sign in ", "/pass"),
    ),
    ("shapes.manifests", ("kind: secret",)),
    ("shapes.private_keys", ("private key",)),
)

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

    Of a text with many thousands of possible secrets only the two ends are kept, since judging them all would stall
    the caller and passing them unjudged would store them.
    """
    try:
        for _ in range(_MAX_PASSES):  # taking one secret out can lay bare another that was joined to it
            spans = _secrets(Scan(text))
            text = _replace(text, spans)
            if not spans or len(text) > 4 * _EDGE:
                break
    except FloodError:
        edge = min(_EDGE, len(text) // 8)
        head, tail = text[:edge].rpartition("\n")[0], text[-edge:].partition("\n")[2]
        return redact(f"{head}\n{REDACTED}\n{tail}")
    return text


def _replace(text: str, spans: list[Span]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _secrets(scan: Scan) -> list[Span]:
    names = [name for name, literals in _FINDERS if scan.holds_any(literals)]
    if scan.long_words:
        names.append("tokens.secrets")
    return [span for name in names for span in _finder(name)(scan)]


@cache
def _finder(name: str) -> Callable[[Scan], Iterator[Span]]:
    module, _, function = name.partition(".")
    found = getattr(__import__(f"vlk.secrets.{module}", fromlist=[function]), function)
    return cast("Callable[[Scan], Iterator[Span]]", found)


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
