"""Tells a secret that is given to a name (`password=...`) from code and prose that only look like one."""

import re

from vlk.text.lazy import pattern

REDACTED = "[REDACTED]"
Span = tuple[int, int]

_PEEK = 300  # a value is judged by its start, so that a rejected one costs a bounded time
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_BARE = pattern(r"""[^\s"'`\\\x00-\x1f]*""")
_BARE_IN_LIST = pattern(r"""[^\s"'`\\\x00-\x1f&;,<]*""")


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_NOT_VALUES = _words(
    "none null nil undefined true false yes no on off str string bytes int bool boolean number any object optional "
    "required missing invalid incorrect expired empty unset hidden redacted masked text varchar secretstr value val "
    "data input prompt await new not ok include omit same-origin read write inherit bearer basic if lambda function"
)
_SECRET_WORDS = _words("pass pwd secret token key auth cred")
_SECRET_KEYS = _words(
    "apikey accesskey secretkey privatekey accountkey signingkey encryptionkey masterkey licensekey authkey appkey "
    "subscriptionkey keybase keydata"
)
_SECRET_TOKENS = _words(
    "accesstoken authtoken apitoken refreshtoken bearertoken privatetoken sessiontoken securitytoken bottoken"
)
_HARMLESS_NAMES = _words(
    "publickey primarykey foreignkey cachekey sortkey idempotencykey gpgkey pagetoken nexttoken publickeytoken"
)


def is_reference(value: str) -> bool:
    """It stands for a secret without being one: `$TOKEN`, `{token}`, `<password>`, `%s`, `****`."""
    if REDACTED[:-1] in value or not value.strip("*xX.•…-_ "):
        return True
    if value.startswith("$"):
        name = value[1:].partition("/")[0].partition(":")[0].rstrip(").,;")
        is_variable = name.isidentifier() and (name.isupper() or not _has_digit(name))
        return value.startswith(("${", "$(")) or is_variable or (name.isdigit() and len(name) == 1)
    if value.startswith("%"):
        return value.endswith(("%", ")s")) or len(value) == 2
    return value.startswith(("{{", "#{")) or (value[0] in "{<" and (value[-1] in "}>" or value[1:].isidentifier()))


def looks_random(value: str) -> bool:
    """It could be a generated token, which a word, a number, a path or a name in code could not."""
    if len(value) < 8 or " " in value or value.isdigit():
        return False
    if _has_digit(value) or (len(value) >= 24 and value.isalpha() and (value.islower() or value.isupper())):
        return True
    capitals = sum(map(str.isupper, value))
    return len(value) >= 16 and len(value) / 4 < capitals < len(value) * 3 / 4


def _has_digit(value: str) -> bool:
    return any(digit in value for digit in "0123456789")


def named_value(match: re.Match[str], text: str) -> list[Span]:
    """The secret after a match of a name's last word and its `sign`, if there is one."""
    name_end, start = match.start("sign"), match.end()
    line = text[max(0, match.start() - 80) : name_end].rpartition("\n")[2].rpartition("\\n")[2]
    before = line.rstrip(_NAME_CHARACTERS)
    name, sign = line[len(before) :], match["sign"].strip("\\\"'] \t")
    is_flag = name.startswith("--") or (name.startswith("-") and before.endswith(" ") and not sign)
    is_setting = is_flag or (name.isupper() and match["sign"] == "=") or before.endswith(("?", "&", ";"))
    certain = _is_certain(name, before, is_setting)
    if certain is None or (sign == ">" and not before.endswith("<")):
        return []

    peek = text[start : start + _PEEK].partition("\n")[0]
    opening = _opening_quote(peek)
    if opening:
        start += len(opening)
        quote = opening.lstrip("b")
        value = peek[len(opening) :].partition(quote)[0]
        certain = certain and (bool(sign) or is_flag or name.lower() == "password")
        return [(start, _quoted_end(text, start, quote))] if _is_quoted_secret(value, certain) else []

    in_list = sign == ">" or before.endswith(("?", "&", ";")) or not certain
    bare = _BARE_IN_LIST if in_list else _BARE
    value = peek[: _end(bare, peek, 0)]
    whole = len(value) < _PEEK
    value = value.rstrip(",;:)]}") if whole and not value.startswith(("{", "$")) else value
    after = peek[len(value) :].rstrip()
    if not value or _is_plainly_no_secret(value):
        return []
    if not sign and not is_flag:
        secret = looks_random(value) and len(value) >= 16 and not _is_code(value, after)
    elif certain and is_setting:
        secret = not _is_call(value) and not (is_flag and not sign and _is_help(value))
        secret = secret and not (after.startswith((",", ")")) and _is_code(value, after))
    elif certain:
        secret = _is_bare_password(value, name, match["sign"], before, after)
    else:
        secret = looks_random(value) and not _is_code(value, after)
    return [(start, start + len(value) if whole else _end(bare, text, start))] if secret else []


def _is_bare_password(value: str, name: str, sign: str, before: str, after: str) -> bool:
    """In YAML, an INI file or a connection string, a password is bare, as a variable is in code."""
    margin = before.rstrip(" \t+->\"':→|")
    starts_line = not margin or margin[-1].isdigit()  # after a line number, perhaps
    stands_alone = starts_line and (not after or after.startswith((" #", "\\n", '"', "'")))
    is_tight = sign in ("=", ">") and not after.startswith((",", ")", ";"))
    if not stands_alone and not is_tight:
        return len(value) > 3 and not value.isalpha() and not _is_code(value, after)
    if value.lower() in name.lower() or value in ("password", "token", "key"):
        return False
    is_plain_word = value.islower() and (value.isalpha() or (value.isidentifier() and " =" not in sign))
    return is_plain_word or not _is_code(value, after)


def _is_certain(name: str, before: str, is_setting: bool) -> bool | None:
    """True if the name always holds a secret, False if only a random value would be one, None if it holds none."""
    plain = name.lower().replace("_", "").replace("-", "").rstrip("0123456789")
    if plain.endswith(_HARMLESS_NAMES) or name.startswith(("test_", "Test", "--no-")):
        return None
    if any(word in plain for word in ("passw", "passphrase", "secret")):
        return True
    if plain.endswith("pass"):
        is_own_word = name.lower().endswith(("_pass", "-pass", "dbpass", "sshpass", "storepass", "keypass"))
        return is_setting if is_own_word or name == "pass" or (name == "PASS" and is_setting) else None
    if plain.endswith("pwd"):
        return None if name in ("PWD", "OLDPWD") and not before.endswith(";") else is_setting
    if plain.endswith(_SECRET_KEYS + _SECRET_TOKENS):
        return True
    if plain.endswith("key"):
        return False if (name.isupper() and "_" in name) or (name == "key" and before.endswith(("?", "&"))) else None
    return is_setting and name.isupper() and plain.endswith("token")


def _opening_quote(peek: str) -> str:
    length = len(peek) - len(peek.removeprefix("b").lstrip("\\"))
    if peek.startswith(('"""', "'''")):
        return peek[:3]
    return peek[: length + 1] if peek[length : length + 1] in ("'", '"', "`") else ""


def _quoted_end(text: str, start: int, quote: str) -> int:
    """Where the quote closes, or else the line ends."""
    for match in _CLOSERS[quote[-1]].finditer(text, start):
        if match[0] in "\r\n":
            return match.start()
        if text[match.start() - 1] != "\\":
            return match.start()
        if quote[0] == "\\" and text.startswith(quote, match.end() - len(quote)):
            return max(start, match.end() - len(quote))
        if match.start() - start > _PEEK:
            return match.start()
    return len(text)


_CLOSERS = {quote: pattern(rf"[{quote}\r\n]") for quote in "'\"`"}


def _is_quoted_secret(value: str, certain: bool) -> bool:
    # In `input("Password: ")` the quote closes a string, and what follows it is code.
    if not value or value[0] in " ),;]}\r" or _is_plainly_no_secret(value):
        return False
    is_prose = " " in value and (value.endswith((".", ":", "!", " ")) or "password" in value.lower())
    return (certain and not is_prose) or looks_random(value)


def _is_plainly_no_secret(value: str) -> bool:
    is_path = value.startswith(("./", "../", "~/", "http://", "https://", "-----BEGIN")) or value[1:3] in (":\\", ":/")
    is_path = is_path or (value.startswith("/") and "/" in value[1:] and value[:5].islower())
    return is_path or value.lower().rstrip(".") in _NOT_VALUES or is_reference(value)


def _is_help(value: str) -> bool:
    """`--password PASSWORD` in a usage line, or `--token is required` in a message."""
    is_word = value.lower() in _words("is to or and option options flag argument must was for with requires can cannot")
    return is_word or value.startswith(("-", "[", "|", ">")) or (value.isupper() and not _has_digit(value))


def _is_call(value: str) -> bool:
    callee, bracket, arguments = value.replace("[", "(").partition("(")
    is_name = not _has_digit(callee) or "." in callee or "_" in callee or not arguments
    return bool(bracket) and is_name and _is_dotted(callee)


def _is_dotted(value: str) -> bool:
    return all(
        part.isidentifier() for part in value.replace("::", ".").replace("->", ".").replace("?.", ".").split(".")
    )


def _is_code(value: str, after: str) -> bool:
    if value[0] in "([{-=|>:" or _is_call(value):
        return True
    name = value.lstrip("&*!@").partition("<")[0].rstrip(".:!?")
    if not _is_dotted(name):
        return not name
    names_a_secret = any(word in name.lower() for word in _SECRET_WORDS)
    if not _has_digit(name):
        return "." in name or (not looks_random(name) and (names_a_secret or not value.isalpha()))
    if name.startswith(("self.", "this.")) or name.endswith(("Key", "Token", "Auth", "Types")):
        return True
    return names_a_secret and after.startswith((",", ")")) and len(name) < 16


def _end(run: re.Pattern[str], text: str, start: int) -> int:
    match = run.match(text, start)
    return match.end() if match else start
