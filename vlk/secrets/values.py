"""Whether a value could be a secret, judged by how it looks."""

from itertools import pairwise

from vlk.lean import IntEnum


class Odds(IntEnum):
    """How surely a place holds a secret. The less sure it is, the more the value must look like one."""

    NONE = 0
    IF_RANDOM = 1
    IF_CHOSEN = 2  # also a password as people choose them
    CERTAIN = 3


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOT_VALUES = words(
    "none null nil undefined true false yes no on off str string bytes int bool boolean number any object optional "
    "required missing invalid incorrect expired empty unset hidden redacted masked text varchar secretstr value val "
    "data input prompt await new not ok include omit same-origin read write inherit bearer basic if lambda function "
    "unknown never always auto enabled disabled set default n/a latest token dummy example oauth2 base64 sha256"
)
_PLACEHOLDERS = ("your-", "your_", "your ", "-here", "_here", "placeholder")
_SECRET_WORDS = ("pass", "pwd", "secret", "token", "key", "auth", "cred")
_FILES = (".json", ".txt", ".pem", ".key", ".crt", ".yml", ".yaml", ".toml", ".py", ".js", ".ts", ".md", ".go", ".rs")
_ALGORITHMS = words(
    "sha1 sha224 sha256 sha384 sha512 md5 aes128 aes256 argon2 pbkdf2 chacha20 ed25519 x509 tlsv1 utf8 utf16 base64"
)
_TYPE_ENDINGS = ("Key", "Token", "Auth", "Seed", "Bytes", "Types", "Array")
# A letter, and those that usually follow it in English words.
_PAIRS = (
    "a:bcdgiklmnprstuvwxy b:aeijlorsuy c:acehiklmorstu d:adeilorsu e:abcdefgilmnopqrstvwxy f:aefilorstu g:aehilnorsu "
    "h:aeiortu i:abcdefglmnoprstvxz j:aeosu k:eis l:adeilopstuy m:abeimopsu n:acdefgiklnopstuv o:abcdfgiklmnoprstuvw "
    "p:aehiloprstuy q:u r:acdefgiklmnoprstuvy s:acehiklmopstuwy t:acdefhilmnoprstuy u:abcdefgilmnprst v:aeio "
    "w:aehinors x:ceipt y:npst z:ei"
)
_FOLLOWERS = {pair[0]: pair[2:] for pair in _PAIRS.split()}
_SEPARATORS = str.maketrans(dict.fromkeys("-_.:/+=~", " "))


def is_secret(value: str, odds: Odds) -> bool:
    if not odds or _is_plainly_no_secret(value):
        return False
    if odds is Odds.CERTAIN:
        return not _is_prose(value)
    if odds is Odds.IF_CHOSEN:
        return looks_chosen(value)
    return looks_random(value) or _meets_a_password_policy(value)


def is_reference(value: str) -> bool:
    """It stands for a secret without being one: `$TOKEN`, `{token}`, `<password>`, `%s`, `****`."""
    is_masked = "[redacted" in value.lower() or "***" in value
    if is_masked or not value.strip("*xX.•…-_ "):
        return True
    match value[0]:
        case "$":
            return value.startswith(("${", "$(")) or _is_a_variable(value[1:].removeprefix("env:"))
        case "%":
            return value.endswith(("%", ")s", "%s")) or value[2:] in ("", "\\n")
        case "@" if _is_dotted(value[1:].partition("[")[0]):
            return not _has_digit(value)
        case "{" | "<":
            return value[-1] in "}>" or value[1:].replace("-", "").isalpha() or value.startswith("{{")
    return value.startswith(("#{", "op://", "arn:"))


def looks_random(value: str) -> bool:
    """A machine made it up: it is a hex string or a UUID, or has a stretch that spells no words."""
    value = value[:200]
    if len(value) < 10 or " " in value:
        return False
    plain = value.replace("-", "")
    if len(plain) >= 12 and _is_hex(plain):
        return not plain.isdigit()
    pieces = [piece for piece in value.translate(_SEPARATORS).split() if len(piece) > 4 and piece.isalnum()]
    odd = [piece for piece in pieces if _is_gibberish(piece)]
    return sum(map(len, odd)) >= max(10, len(value) // 3)


def looks_chosen(value: str) -> bool:
    """It is random, or a password as people choose them, with a digit or a sign. No word or name in code is."""
    if len(value) < 6 or " " in value or not any(map(str.isalpha, value)):
        return False
    if looks_random(value):
        return True
    is_version = "." in value.lstrip("^~>=v")[:4]
    is_colour = value[0] == "#" and _is_hex(value[1:])
    has_structure = any(mark in value for mark in ("/", "(", "::", "{", "["))
    if is_version or is_colour or has_structure or _is_an_address(value) or _names_an_algorithm(value):
        return False
    has_sign = any(sign in value.rstrip("?*").lstrip("@&*#") for sign in "!@#$%^&*+~")
    is_a_passphrase = len(value) > 18 and value.count("-") > 1 and not _names_a_secret(value)
    return _has_digit(value) or has_sign or is_a_passphrase


def is_code(value: str, after: str) -> bool:
    """Whether a bare value is an expression or a variable's name, given the text after it."""
    if value[0] in "([{-=|>:" or value.startswith(("/^", "1*")) or is_call(value):
        return not looks_random(value) or "(" in value
    name, generic, _ = value.lstrip("&*!@").partition("<")
    name = name.rstrip(".:!?")
    if not _is_dotted(name):
        return not name or name.startswith("[")  # `&[u8]`
    if not _has_digit(name):
        is_a_word = value.isalpha() and not _names_a_secret(name)
        return "." in name or bool(generic) or not (is_a_word or looks_random(name))
    if name.startswith(("self.", "this.")) or name.endswith(_TYPE_ENDINGS):
        return True
    is_an_argument = after.startswith((",", ")"))
    return is_an_argument and _names_a_secret(name) and len(name) < 16


def is_call(value: str) -> bool:
    callee, bracket, arguments = value.replace("[", "(").partition("(")
    if not bracket or not _is_dotted(callee.removesuffix("!")):
        return False
    is_compound = "." in callee or "_" in callee
    return is_compound or not _has_digit(callee) or not arguments


def _meets_a_password_policy(value: str) -> bool:
    """A word, a number and a sign, as in `Summer2031!`. No name of anything is written so."""
    return value.rstrip("!#$%@*").isalnum() and not value.isalnum() and _has_digit(value) and looks_chosen(value)


def _names_an_algorithm(value: str) -> bool:
    return any(name in value.lower().replace("-", "") for name in _ALGORITHMS)


def _is_an_address(value: str) -> bool:
    value = value.rpartition(":")[0] if value.rpartition(":")[2].isdigit() and "." in value else value
    if "@" not in value and value.count(".") < 2:
        return False
    host = value.rpartition("@")[2]
    return "." in host and host.replace(".", "").replace("-", "").isalnum()


def _is_gibberish(piece: str) -> bool:
    """Too many of its neighbouring characters would not be neighbours in a word, or in `camelCase2`."""
    odd = sum(_is_odd(first, second) for first, second in pairwise(piece))
    return odd > 0.3 * len(piece) and not piece.isdigit()


def _is_odd(first: str, second: str) -> float:
    if first.isdigit() or second.isdigit():
        return first.isdigit() != second.isdigit()
    if first.islower() and second.isupper():
        return 0.8
    return second.lower() not in _FOLLOWERS.get(first.lower(), "")


def _is_plainly_no_secret(value: str) -> bool:
    if not value or is_reference(value) or value.lower().rstrip(".?") in _NOT_VALUES:
        return True
    is_a_sign = len(value) < 3 and not value[0].isalpha()
    is_a_small_number = (len(value) < 4 and value.isdigit()) or (value.startswith("0x") and len(value) <= 10)
    if is_a_sign or is_a_small_number or _is_a_path(value) or value.endswith("..."):
        return True
    is_another_name = value.isupper() and "_" in value and _names_a_secret(value)
    is_placeholder = any(mark in value.lower() for mark in _PLACEHOLDERS)
    is_a_route = "/" in value and _names_a_secret(value) and not looks_random(value)
    is_a_constant = is_another_name and value.count("_") > 3
    return is_a_constant or ((is_another_name or is_placeholder or is_a_route) and not _has_digit(value))


def _is_a_path(value: str) -> bool:
    if value.startswith("/"):
        return "/" in value[1:] and value[:5].islower() and not looks_random(value[:24])
    is_rooted = value.startswith(("./", "../", "~/", "http://", "https://", "-----BEGIN"))
    return is_rooted or value[1:3] in (":\\", ":/") or value.endswith(_FILES)


def _is_a_variable(text: str) -> bool:
    name = text.partition("/")[0].partition(":")[0].partition("->")[0].partition("[")[0].rstrip(")}.,;")
    if name.isidentifier():
        return name.isupper() or not _has_digit(name)
    return len(name) == 1 and name.isdigit()


def _is_prose(value: str) -> bool:
    if " " not in value:
        return False
    is_a_sentence = value.endswith((".", ":", "!", "?", " ")) or (value[0].isupper() and value[1:].islower())
    return (is_a_sentence and not _has_digit(value)) or _names_a_secret(value)


def _names_a_secret(value: str) -> bool:
    return any(word in value.lower() for word in _SECRET_WORDS)


def _has_digit(value: str) -> bool:
    return any(digit in value for digit in "0123456789")


def _is_hex(value: str) -> bool:
    return not value.lower().strip("0123456789abcdef")


def _is_dotted(value: str) -> bool:
    for joint in ("::", "->", "?.", "!.", "&."):
        value = value.replace(joint, ".")
    return all(part.isidentifier() for part in value.split("."))
