"""Takes secrets out of text before it is stored. Best effort."""

from vlk.text.lazy import pattern

REDACTED = "[REDACTED]"
_TOKEN = pattern(r"\b(?:gh[pousr]_|github_pat_|sk-|xox[abp]-|AKIA|glpat-|hf_)[A-Za-z0-9_-]{16,}")


def redact(text: str) -> str:
    if any(each in text for each in ("gh", "github_pat_", "sk-", "xox", "AKIA", "glpat-", "hf_")):
        return _TOKEN.sub(REDACTED, text)
    return text


def is_secret_file(path: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    if name.endswith((".example", ".sample", ".template", ".pub")):
        return False
    return name.startswith((".env", "id_rsa", ".netrc", ".npmrc")) or name.endswith((".pem", ".key"))


def names_secret_file(command: str) -> bool:
    return any(is_secret_file(word.strip("'\"")) for word in command.split())
