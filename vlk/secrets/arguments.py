"""Secrets that only their place gives away: a program's own flag, a position, a pipe or a call's argument."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vlk.secrets.scan import Scan, Span
from vlk.secrets.values import Odds, is_secret
from vlk.text.lazy import pattern

_MAX_COMMAND = 2000
# The words that mark a command, and the flags that take its secret. One that ends in `+` is joined to its value.
_FLAGS = {
    "mysql": "-p+",
    "mariadb": "-p+",
    "sshpass": "-p -p+",
    " login": "-p -p+",
    "mongo": "-p",
    "redis-cli": "-a",
    "valkey-cli": "-a",
    "sqlcmd": "-P -P+",
    "bcp ": "-P -P+",
    "isql": "-P",
    "mosquitto_": "-P",
    "ipmitool": "-P",
    "ldap": "-w",
    "zip ": "-P",
    "7z ": "-p+",
    "rar ": "-p+",
    "ssh-keygen": "-N -P",
    "openssl ": "-k -K -hmac",
    "snmp": "-c -A -X",
    "nuget push": "-k",
    "generic-password": "-w",
    "keychain": "-p",
    "signtool": "/p",
    "freerdp": "/p:+",
    "useradd": "-p",
    "usermod": "-p",
    "secret set": "-b --body --value",
    "secretsmanager": "--secret-string",
    "securestring": "--value",
}
# The words that mark a command whose last operand is a secret, and how many operands it then has after them.
_OPERANDS = {
    "htpasswd -": 2,
    "vault login": 1,
    "unseal": 1,
    "add_user": 2,
    "change_password": 2,
    "mc alias set": 4,
    "secrets set": 2,
    "wpa_passphrase": 2,
    "net user": 2,
    "add-authtoken": 1,
}
_USER_FLAGS = ("-u", "-U", "--user", "--username")
# What reads a secret from its input.
_READERS = (
    *(
        "word-stdin",
        "token-stdin",
        "sudo -s",
        "passwd",
        "with-token",
        "secret put",
        "secret create",
        "secret set",
        "secrets create",
    ),
    *("versions add", "passphrase-fd", " login", "kinit", "cryptsetup", "encrypt_string", "env add"),
)
# A part of a function's name, and how many arguments come before the secret at the least.
_CALLS = {"connect": 2, "pdo": 2, "auth": 1, "credential": 1, "login": 1, "signin": 1, "jwt.": 1}
_CALLS |= {"hmac": 0, "fernet": 0, "crypt.": 0}
_ALGORITHMS = ("sha", "hs2", "hs3", "hs5", "rs2", "es2", "utf", "base64", "aes")

_WORD = pattern(r"""(?:'[^'\n]*+'|"[^"\n]*+"|[^\s"'`\\;|&]++|&(?=\w))++|(?P<end>[\n;|&"'`]|\\n)|\\\r?\n""")
_PRINTED = pattern(
    r"""(?:echo|printf|yes)(?: -\w+| ['"]?%s(?:\\n)?['"]?)* ('[^'\n]++'|"[^"\n]++"|[^\s|>]++) ?([|>][^\n|]{1,200})"""
)
_HERE = pattern(r"""<<< ?('[^'\n]++'|"[^"\n]++"|[^\s|;]++)""")
_STRING = pattern(r"""(\w+=|\w+: )?b?("[^"\n]{0,200}+"|'[^'\n]{0,200}+')""")
_CALL = pattern(r"[\w.]{0,30}+(?P<sign>[ ]?[=:][ ]?)?[(\[](?P<arguments>[^\n]{6,300})")


def flags(scan: Scan) -> Iterator[Span]:
    for marker in filter(scan.holds, _FLAGS):
        for command in _commands(scan, marker):
            yield from _flagged(scan, command, _FLAGS[marker].split(), Odds.CERTAIN)
    for marker in (" -u ", " --user"):  # any program that is told a user is likely to be told the password
        for command in _commands(scan, marker):
            if command and command[0][0].partition("=")[0] in _USER_FLAGS:
                yield from _flagged(scan, command, ["-p", "-P"], Odds.IF_CHOSEN)


def operands(scan: Scan) -> Iterator[Span]:
    for marker, count in _OPERANDS.items():
        for command in _commands(scan, marker):
            if not command or "(" in command[0][0]:  # a function of that name
                continue
            given = [word for word in command[len(marker.split()) :] if not word[0].startswith(("-", "/", ">", "2>"))]
            is_prompted = marker == "htpasswd -" and "b" not in command[1][0]
            if count <= len(given) <= count + 1 and not is_prompted and "=" not in given[-1][0].rstrip("="):
                yield from _secret(scan, *given[-1].span(), Odds.IF_CHOSEN if count == 1 else Odds.CERTAIN)
    for command in _commands(scan, " login "):
        if len(command) == 2:
            yield from _secret(scan, *command[1].span(), Odds.IF_RANDOM)


def literals(scan: Scan) -> Iterator[Span]:
    """What `kubectl create secret` is given is a secret under any name."""
    for command in _commands(scan, "create secret"):
        for word in command:
            flag, _, literal = word[0].partition("=")
            if flag == "--from-literal":
                yield from _after(scan, (word.end() - len(literal), word.end()), "=", Odds.IF_CHOSEN)


def user_and_password(scan: Scan) -> Iterator[Span]:
    """`curl -u user:password`, and the like with `%` or `,` between them."""
    for marker, separator in (("curl", ":"), ("http -a", ":"), ("smbclient", "%"), ("lftp", ",")):
        for command in _commands(scan, marker):
            for flag, word in pairwise(command):
                if _is_a_user_flag(flag[0]) or word[0].startswith(("--user=", "-u")):
                    yield from _after(scan, word.span(), separator)


def piped(scan: Scan) -> Iterator[Span]:
    if not scan.holds_any(("echo ", "printf ", "yes ", "<<<")):
        return
    for printed in scan.matches(_PRINTED, scan.exact):
        reader = f" {printed[2][1:].lower()}"
        if printed[2][0] == ">":
            yield from _written(scan, printed.span(1), "".join(reader.split()[:1]))
        elif any(marker in reader for marker in _READERS):
            found = _after(scan, printed.span(1), ":") if "chpasswd" in reader else None
            yield from found or _secret(scan, *printed.span(1), Odds.CERTAIN)
        elif "base64" in reader and " -d" not in reader and "--decode" not in reader:
            yield from _after(scan, printed.span(1), ":") or _secret(scan, *printed.span(1), Odds.IF_CHOSEN)
    for here in scan.matches(_HERE, scan.exact):
        if any(marker in scan.before(here.start(), 200).lower() for marker in _READERS):
            yield from _secret(scan, *here.span(1), Odds.CERTAIN)


def _written(scan: Scan, span: Span, path: str) -> list[Span]:
    """One value is written to a file that has a telling name."""
    from vlk.secrets.names import odds_of

    name = path.rpartition("/")[2].strip(".;").removesuffix(".txt")
    is_one_value = "=" not in scan.exact[span[0] : span[1]].rstrip("='\"")
    return _secret(scan, *span, min(odds_of(name), Odds.IF_CHOSEN)) if is_one_value and "." not in name else []


def calls(scan: Scan) -> Iterator[Span]:
    """In `login("bot", "…")` the password follows the user, and in `Fernet("…")` the key stands alone."""
    for marker in filter(scan.holds, _CALLS):
        for at in scan.places(marker, scan.lower):
            ahead = scan.exact[at : at + 48]
            if ("(" not in ahead and "[" not in ahead) or not (call := _CALL.match(scan.exact, at)):
                continue
            scan.spend(40)
            yield from _arguments(scan, call, _CALLS[marker])


def _arguments(scan: Scan, call: re.Match[str], skipped: int) -> Iterator[Span]:
    start = call.start("arguments")
    for string in _STRING.finditer(scan.exact, start, start + _closing(call["arguments"])):
        is_a_setting = string[1] or string[2][1:].lower().startswith(_ALGORITHMS)
        if not is_a_setting and scan.exact.count(",", start, string.start()) >= skipped:
            yield from _secret(scan, *string.span(2), Odds.IF_CHOSEN)


def _commands(scan: Scan, marker: str) -> Iterator[list[re.Match[str]]]:
    """The words from each place of the marker to the end of its command."""
    done = 0
    for at in scan.places(marker, scan.lower):
        if at < done:
            continue
        scan.spend()
        command = []
        for word in _WORD.finditer(scan.exact, at, at + _MAX_COMMAND):
            if word["end"]:
                break
            command += [word] * (word[0][0] != "\\")
        done = command[-1].end() if command else at
        yield command


def _flagged(scan: Scan, command: list[re.Match[str]], secret_flags: list[str], odds: Odds) -> Iterator[Span]:
    joined = tuple(flag[:-1] for flag in secret_flags if flag.endswith("+"))
    for word, following in zip(command, [*command[1:], None], strict=False):
        flag, equals, _ = word[0].partition("=")
        if word[0] in secret_flags:
            secret_flags = [each for each in secret_flags if each != word[0]]  # the next is another program's
            if following and not following[0].startswith("-") and not _is_a_port(following[0]):
                yield from _secret(scan, *following.span(), odds)
        elif equals and flag in secret_flags:
            yield from _secret(scan, word.start() + len(flag) + 1, word.end(), odds)
        elif start := next((each for each in joined if word[0].startswith(each)), ""):
            yield from _secret(scan, word.start() + len(start), word.end(), odds)


def _is_a_user_flag(word: str) -> bool:
    is_short = word.startswith("-") and word[1:].isalpha() and word.endswith(("u", "U"))
    return is_short or word in ("--user", "--proxy-user", "-a")


def _is_a_port(word: str) -> bool:
    return ":" in word and not word.strip("0123456789:./tcpud")


def _after(scan: Scan, span: Span, separator: str, odds: Odds = Odds.CERTAIN) -> list[Span]:
    start, end = _unquoted(scan, *span)
    cut = scan.exact.find(separator, start, end)
    if cut == end - 1:  # a key stands in for the user
        return _secret(scan, start, cut, Odds.IF_RANDOM)
    return _secret(scan, cut + 1, end, odds) if cut >= 0 else []


def _secret(scan: Scan, start: int, end: int, odds: Odds) -> list[Span]:
    start, end = _unquoted(scan, start, end)
    return [(start, end)] if is_secret(scan.text[start:end], odds) else []


def _unquoted(scan: Scan, start: int, end: int) -> Span:
    is_quoted = end - start > 1 and scan.exact[start] in "'\"" and scan.exact[end - 1] == scan.exact[start]
    return (start + 1, end - 1) if is_quoted else (start, end)


def _closing(arguments: str) -> int:
    depth = 0
    for at, character in enumerate(arguments):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (character == "{" and at > 0):
            return at
    return len(arguments)
