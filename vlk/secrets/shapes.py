"""Secrets that a format gives away: addresses, headers, connection strings, files of passwords and private keys.

Every pattern starts with a literal, which the engine finds quickly, and either fails within a bounded distance or
consumes what it has read. That keeps a search linear.
"""

import re
from collections.abc import Iterator

from vlk.secrets.scan import Scan, Span
from vlk.secrets.values import Odds, is_reference, is_secret, looks_chosen, looks_random
from vlk.text.lazy import pattern

_HEADER = r"""\\?["']?\]?[ ]?(?:[:=,]|=>)[ ]{0,4}\\?["']?"""
# A literal, what follows it in lower case with the secret as its one group, and the odds that it is one.
_SHAPES = [
    (literal, pattern(re.escape(literal) + rest), odds)
    for literal, rest, odds in (
        (
            "authorization",
            rf"{_HEADER}(?:basic|bearer|token|bot|apikey|negotiate|ntlm) ([\w.~+/=:|!-]{{4,}})",
            Odds.CERTAIN,
        ),
        ("authorization", rf"{_HEADER}([\w.~+/=-]{{12,}}+)(?![ (\[]\w)", Odds.IF_CHOSEN),
        ("authorization", rf"{_HEADER}[\w-]{{3,20}}+ ([\w.~+/-]{{16,}}+=*)", Odds.IF_RANDOM),
        ("bearer ", r"([\w.~+/=-]{12,})", Odds.IF_CHOSEN),
        ("sig=", r"(?<=[?&;-]sig=)([\w%+/=-]{16,})", Odds.CERTAIN),
        ("signature=", r"(?<=[?&;-]signature=)([\w%+/=-]{16,})", Odds.CERTAIN),
        ("password for ", r"\S{1,100} = (?:password\()?'([^'\n]{1,200})", Odds.CERTAIN),
        ("hooks.slack.com/", r"(?:services|workflows|triggers)/([\w/]{16,})", Odds.CERTAIN),
        ("/api/webhooks/", r"[0-9]{1,30}/([\w-]{30,})", Odds.CERTAIN),
        ("/incomingwebhook/", r"([\w/-]{32,})", Odds.CERTAIN),
        (" config ", r"(?:-\S+ )?(?:\w+-(?:token|oauth)\.\S+|http-basic\.\S+ \S+) ['\"]?([^\s'\"]+)", Odds.IF_CHOSEN),
        ("sqlplus ", r"(?:-\w+ )*\w+/([^\s'\"]{1,100}(?=@)|[^\s'\"]+)", Odds.CERTAIN),
        (":5432:", r"[\w*-]+:[\w*-]+:([^\s'\"\\]+)", Odds.CERTAIN),  # .pgpass
        ("pass:", r"(?<= pass:)([^\s'\"\\]+)", Odds.IF_CHOSEN),  # OpenSSL
        (  # .netrc, on one line or several
            "machine ",
            r"\S+\s+(?:[+-]\s*)?login \S+\s+(?:[+-]\s*)?password ([^\s\\\"']+)",
            Odds.CERTAIN,
        ),
    )
]
_IDENTIFIED = pattern(r"""identified (?:with \w{1,40} )?by (?:['"]([^'"\n]{1,200})|([^\s;]{6,100}+);)""")
_JWT = pattern(r"eyJ[\w-]{8,}+(\.[\w-]{2,}(?:\.[\w-]+){0,3})?")
_COOKIES = pattern(
    r"""(?:cookie| -b)\\?["']?(?::[ ]{0,4}\\?["']?| ["'])([\w.-]{1,80}=((?:"[\w=+/.-]+"|[^\r\n"'\\]++)++))"""
)
_URL_USER = pattern(r"""://([^\s/@:"']{0,128}+)(?::(?![0-9]{1,5}[/?,])([^\s"']{0,512}))?@(?![^\s/"']{0,512}@)""")
_HOST = pattern(r"@(?:tcp\(|unix\(|\(|[\w.-]{1,100}+:\d{2,5}\b)")
_LOGIN = pattern(r"""(?<![^\s"'=(])[\w.-]+:(?!//)([^\s"']+)\Z""")
_SPOKEN_LOGIN = pattern(
    r"(?:cred(?:ential)?s|log ?in|sign ?in|user(?:name)?/pass(?:word)?)(?: (?:for|to|on)(?: [\w.-]{1,30}){1,3}?)?"
    r"""(?::| are:?| is:?| as| with| using) `?[\w.@+-]{1,60}+`?(?: / |[/:])`?([^\s"'`\\]{1,100}?)[.,)]?(?![^\s"'`\\])"""
)
_MANIFEST = pattern(r"(?m)^[+ -]*+(?:stringD|d)ata: *\r?\n((?:[+-]?  .*+\n?)++)")
_FIELD = pattern(r"""(?m)^[+-]? ++[\w.-]++: ["']?([^\s"'|>]++)""")


def formats(scan: Scan) -> Iterator[Span]:
    for literal, shape, odds in _SHAPES:
        for match in scan.matches(shape, scan.lower) if scan.holds(literal) else ():
            if is_secret(scan.text[match.start(1) : match.end(1)][:300], odds):
                yield match.span(1)


def database_users(scan: Scan) -> Iterator[Span]:
    """In SQL a password follows `IDENTIFIED BY`. In an error's sentence, a name does."""
    for match in scan.matches(_IDENTIFIED, scan.lower):
        before = scan.before(match.start(), 200).lower()
        is_sql = scan.exact[match.start()] == "I" or any(verb in before for verb in ("create ", "alter ", "grant "))
        start, end = match.span(match.lastindex or 0)
        if is_sql and is_secret(scan.text[start:end], Odds.CERTAIN):
            yield start, end


def web_tokens(scan: Scan) -> Iterator[Span]:
    return (match.span() for match in scan.matches(_JWT, scan.exact) if match[1])


def cookies(scan: Scan) -> Iterator[Span]:
    return (
        match.span(1)
        for match in scan.matches(_COOKIES, scan.lower)
        if not is_reference(scan.text[match.start(2) : match.end(2)])
    )


def logins(scan: Scan) -> Iterator[Span]:
    """The password in `user:password@host`, with a scheme or without, or a token that stands in for the user."""
    for match in scan.matches(_URL_USER, scan.exact) if scan.holds("://") else ():
        password = scan.text[match.start(2) : match.end(2)]
        if password and password != "x-oauth-basic":
            is_a_path = "/" in password and not looks_random(password)
            if not is_a_path and not is_reference(password.rstrip("]")):
                yield match.span(2)
        elif len(match[1]) >= 20 and looks_random(match[1]):
            yield match.span(1)
    for at in scan.places("@", scan.exact):
        word = scan.before(at, 200).rpartition(" ")[2]
        host = _HOST.match(scan.exact, at) if ":" in word else None
        if host and (login := _LOGIN.search(word)):
            start = at - len(login[1])
            if is_secret(scan.text[start:at], Odds.CERTAIN if "(" in host[0] else Odds.IF_CHOSEN):
                yield start, at


def spoken_logins(scan: Scan) -> Iterator[Span]:
    """`log in as admin / …`, and `the credentials are admin:…`."""
    for match in scan.matches(_SPOKEN_LOGIN, scan.lower):
        if is_secret(scan.text[match.start(1) : match.end(1)], Odds.IF_CHOSEN):
            yield match.span(1)


def manifests(scan: Scan) -> Iterator[Span]:
    """In a Kubernetes secret every value is one, whatever its name."""
    for data in scan.matches(_MANIFEST, scan.exact):
        around = scan.lower[max(0, data.start() - 1000) : data.start()].rpartition("\n---")[2]
        if "kind: secret" in around + scan.lower[data.end() : data.end() + 200].partition("---")[0]:
            fields = _FIELD.finditer(scan.exact, *data.span(1))
            yield from (field.span(1) for field in fields if is_secret(field[1], Odds.CERTAIN))


_KEY_MARK = pattern(r"PRIVATE KEY(?: BLOCK)?-----")
_BASE64_RUN = pattern(r"\\[nr]|-----|(?P<run>[A-Za-z0-9/][A-Za-z0-9+/]{2,}=*)")
_KEY_LINE = pattern(r"(?<![A-Za-z0-9/\\])(?:\\n)?[A-Za-z0-9+/]{60}")


def private_keys(scan: Scan) -> Iterator[Span]:
    """Each line of a key by itself, so that line numbers, diff marks and quotes around them stay."""
    for match in _KEY_MARK.finditer(scan.exact):
        scan.spend(300)
        yield from _private_key(match, scan.text)


def _private_key(match: re.Match[str], text: str) -> list[Span]:
    if "END " not in text[max(0, match.start() - 20) : match.start()]:
        return _key_lines(text, match.end())
    window = max(0, match.start() - 4000)
    if text.find("-----BEGIN", window, match.start()) >= 0:
        return []
    first = _KEY_LINE.search(text, window, match.start())  # the key's beginning was cut off
    return _key_lines(text, first.start()) if first else []


def _key_lines(text: str, start: int) -> list[Span]:
    spans: list[Span] = []
    last = start
    for match in _BASE64_RUN.finditer(text, start, start + 20_000):
        if match[0] == "-----" or match.start() - last > 200:
            break
        run = match["run"]
        if not run or (run.isdigit() and len(run) < 8):
            continue
        gap = text[last : match.start()].replace("\\n", "").replace("\\r", "")
        following = text[match.end() : match.end() + 40].replace("\\n", "").replace("\\r", "")
        is_next = not any(map(str.isalpha, gap))
        is_last = following.lstrip("\r\n\t \\\"',+-0123456789").startswith("END ") or (bool(spans) and run[-1] == "=")
        is_cut = not following or following.startswith(("...", "…"))
        is_full = len(run) >= 40 and not run.islower()
        is_rest = is_cut or len(run) >= 16 or looks_chosen(run)
        goes_on = is_next and is_rest
        if is_full or is_last or goes_on:
            spans.append(match.span())
            last = match.end()
    return spans
