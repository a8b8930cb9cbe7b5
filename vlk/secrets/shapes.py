"""The shapes that secrets take.

Every pattern starts with a literal, which the engine finds quickly, and either fails within a bounded distance or
consumes what it has read. That keeps a search linear.
"""

import re
from collections.abc import Callable

from vlk.secrets.values import Span, is_reference, looks_random, named_value
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple

Judge = Callable[[re.Match[str], str], list[Span]]


class Shape(NamedTuple):
    literal: str  # the pattern is neither compiled nor run on text without this
    pattern: re.Pattern[str]
    judge: Judge  # picks the secrets at a match, if any
    hints: tuple[str, ...] = ()  # for a common literal: one of these must be there too
    cost: int = 1  # of judging a match


def _random(match: re.Match[str], text: str) -> list[Span]:
    """`sk-learn-compatible-estimators` has a token's prefix and length, but it is words."""
    body = match["body"][:200]
    is_words = body.islower() and max(map(len, body.replace("_", "-").split("-"))) < 16
    return [] if is_words or is_reference(body) else [match.span()]


def _value(match: re.Match[str], text: str) -> list[Span]:
    start, end = match.span("value")
    if end - start > 2 and text[start] in "'\"" and text[end - 1] == text[start]:
        start, end = start + 1, end - 1
    return [] if is_reference(text[start:end][:300]) else [(start, end)]


def _random_value(match: re.Match[str], text: str) -> list[Span]:
    start, end = match.span("value")
    return _value(match, text) if looks_random(text[start:end][:300]) else []


def _jwt(match: re.Match[str], text: str) -> list[Span]:
    return [match.span()] if match["rest"] else []


def _cookies(match: re.Match[str], text: str) -> list[Span]:
    return _value(match, text) if not is_reference(match["value"].partition("=")[2][:300]) else []


def _listed_variable(match: re.Match[str], text: str) -> list[Span]:
    """`name: DB_PASSWORD` and then `value: ...`, as in a Kubernetes manifest."""
    before = text[max(0, match.start() - 120) : match.start()].replace("\\n", " ").rstrip(" \t\r\n\"',\\+-")
    is_secret = before.endswith(("PASSWORD", "_SECRET", "_TOKEN", "API_KEY", "SECRET_KEY", "_ACCESS_KEY"))
    return _value(match, text) if is_secret else []


def _url_user(match: re.Match[str], text: str) -> list[Span]:
    """The password in `://user:password@`, or a token that stands in for the user."""
    start, end = match.span("value")
    user, colon, password = text[start:end].partition(":")
    if colon and password and password != "x-oauth-basic":
        return [] if is_reference(password) else [(end - len(password), end)]
    return [(start, start + len(user))] if len(user) >= 20 and user.isalnum() and looks_random(user) else []


_BASE64_RUN = pattern(r"\\[nr]|-----|(?P<run>[A-Za-z0-9/][A-Za-z0-9+/]{2,}=*)")
_KEY_LINE = pattern(r"(?<![A-Za-z0-9/\\])(?:\\n)?[A-Za-z0-9+/]{60}")


def _private_key(match: re.Match[str], text: str) -> list[Span]:
    """Each line of the key by itself, so that line numbers, diff marks and quotes around them stay."""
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
        if (
            (len(run) >= 40 and not run.islower())
            or is_last
            or (is_next and (is_cut or len(run) >= 16 or looks_random(run)))
        ):
            spans.append(match.span())
            last = match.end()
    return spans


def _starts_word(prefix: str) -> str:
    """The prefix at a word's start, which may follow an escaped newline, a colour code or a percent escape."""
    text = re.escape(prefix)
    return rf"{text}(?:(?<![A-Za-z0-9]{text})|(?<=\\[nrt]{text})|(?<=[0-9\[]m{text})|(?<=%[0-9A-F]{{2}}{text}))"


def _token(prefix: str, body: str, *hints: str) -> Shape:
    return Shape(prefix, pattern(f"{_starts_word(prefix)}(?P<body>{body})", re.ASCII), _random, hints)


def _shape(literal: str, rest: str, judge: Judge = _value, *hints: str) -> Shape:
    return Shape(literal, pattern(re.escape(literal) + rest, re.ASCII), judge, hints)


def _name(word: str, ending: str = "", *hints: str) -> Shape:
    """A name that ends in this word, then whatever gives it a value."""
    suffix = r"(?:[_-]?(?:base|data|value|prod|dev|live|[0-9]{1,2}))?"
    assigns = r"""\\{0,3}["']?\]?[ \t]{0,40}+(?::[ ]?\w{1,12} =|:=|=>|=(?!=)|:(?!:))[ \t]{0,40}+"""
    # A space alone will do after a flag, or before something long or quoted.
    others = r"""(?:>(?=[^\s<])|[ ](?:(?(flag)(?=\S)|(?!))|(?=["']|[\w+/-]{16})))"""
    source = rf"{word}(?P<flag>(?<=-{word}))?{ending}{suffix}+(?P<sign>{assigns}|{others})"
    return Shape(word, pattern(source, re.ASCII), named_value, hints)


_ARGUMENT = r"""(?P<value>'[^'\n]{1,200}'|"[^"\n]{1,200}"|[^\s"'\\;|&-][^\s"'\\;|]*)"""
_HEADER = r"""\\?["']?\]?[ ]?[:=,][ ]{0,4}\\?["']?"""


def _flag(program: str, flag: str, *hints: str) -> Shape:
    """A flag that takes a password only after this program. The value is optional, so that no text is read twice."""
    source = rf"{program}(?:[^\n|;&\\ ]++|\\\n?|(?!{flag})[ ]){{0,200}}+(?:{flag}{_ARGUMENT})?"
    return Shape(program, pattern(source, re.ASCII), _flag_value, hints)


def _flag_value(match: re.Match[str], text: str) -> list[Span]:
    return _value(match, text) if match["value"] else []


def _user_password(match: re.Match[str], text: str) -> list[Span]:
    spans = _flag_value(match, text)
    if not spans:
        return []
    start, end = spans[0]
    user, _, password = text[start:end].partition(":")
    return [] if is_reference(password[:300]) else [(start + len(user) + 1, end)]


# Matched against the text as it is.
EXACT = (
    _token("gh", r"[pousr]_[A-Za-z0-9]{20,}", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    _token("github_pat_", r"\w{20,}"),
    _token("gl", r"(?:pat|rt|dt)-[\w-]{20,}(?:\.\w+){0,2}", "glpat-", "glrt-", "gldt-"),
    _token("xox", r"[abeprs]-[\w-]{10,}"),
    _token("xapp-", r"[0-9]-[\w-]{10,}"),
    _token("sk-", r"[\w-]{20,}"),
    _token("sk_live_", r"[A-Za-z0-9]{10,}"),
    _token("rk_live_", r"[A-Za-z0-9]{10,}"),
    _token("sk_test_", r"[A-Za-z0-9]{16,}"),
    _token("whsec_", r"[A-Za-z0-9+/=]{20,}"),
    _token("AKIA", r"[A-Z0-9]{16}\b"),
    _token("ASIA", r"[A-Z0-9]{16}\b"),
    _token("AIza", r"[\w-]{30,}"),
    _token("ya29.", r"[\w.-]{20,}"),
    _token("GOCSPX-", r"[\w-]{20,}"),
    _token("npm_", r"[A-Za-z0-9]{30,}"),
    _token("pypi-Ag", r"[\w-]{20,}"),
    _token("hf_", r"[A-Za-z0-9]{30,}"),
    _token("gsk_", r"[A-Za-z0-9]{40,}"),
    _token("xai-", r"[A-Za-z0-9]{40,}"),
    _token("SG.", r"[\w-]{16,40}\.[\w-]{16,}"),
    _token("SK", r"[0-9a-f]{32}\b"),
    _token("shpat_", r"[0-9a-f]{32,}"),
    _token("dop_v1_", r"[0-9a-f]{40,}"),
    _token("dckr_pat_", r"[\w-]{20,}"),
    _token("hvs.", r"[\w-]{24,}"),
    _token("AGE-SECRET-KEY-", r"[A-Z0-9]{20,}"),
    _shape("eyJ", r"[\w-]{8,}+(?P<rest>\.[\w-]{2,}(?:\.[\w-]+){0,3})?", _jwt),
    Shape("PRIVATE KEY", pattern(r"PRIVATE KEY(?: BLOCK)?-----"), _private_key, cost=100),
    _shape("hooks.slack.com/", r"(?:services|workflows|triggers)/(?P<value>[\w/]{16,})"),
    _shape("/api/webhooks/", r"[0-9]{1,30}/(?P<value>[\w-]{30,})"),
    _shape("telegram.org/bot", r"(?P<value>[0-9]{1,20}:[\w-]{30,})"),
    _shape("://", r"""(?P<value>[^\s/@:"']{0,128}+(?::(?![0-9]{1,5}[/?,])[^\s/"']{0,512})?)@""", _url_user, "@"),
    _flag("curl", r" (?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])", "u ", " -u", "-user")._replace(judge=_user_password),
    _flag("mysql", r" -p", " -p"),
    _flag("mariadb", r" -p", " -p"),
    _flag("sshpass", r" -p ?"),
    _flag(" login", r" -p[ =]?", " -p"),
    _flag("mongo", r" -p (?![0-9]+:)", " -p "),
    _flag("redis-cli", r" -a ", " -a "),
)

# Matched against the text in lower case.
FOLDED = (
    _name("pass", "(?:word|wd|phrase)?+", "passw", "passp", "pass=", "pass:", "pass ", 'pass"', "pass'"),
    _name("pwd"),
    _name("secret"),
    _name("token"),
    _name("key", "", "_key", "-key", "key=", "key:", "key ", 'key"', "key'", "key\\", "key>", "keybase"),
    _name("auth", "", "auth=", "auth:", "auth ", 'auth"', "auth\\"),
    _name("credential", "s?"),
    _shape(
        "authorization", rf"{_HEADER}(?:basic|bearer|token|bot|apikey|negotiate|ntlm) (?P<value>[\w.~+/=:|-]{{4,}})"
    ),
    _shape("authorization", rf"{_HEADER}(?P<value>[\w.~+/=-]{{12,}}+)(?![ (\[]\w)", _random_value),
    _shape("bearer ", r"(?P<value>[\w.~+/=-]{12,})", _random_value),
    _shape(
        "cookie", r"""\\?["']?:[ ]{0,4}\\?["']?(?P<value>[\w.-]{1,80}=(?:"[\w=+/.-]+"|[^\r\n"'\\]++)++)""", _cookies
    ),
    _shape("sig", r"(?<=[?&;-]sig)(?:nature)?=(?P<value>[\w%+/=-]{16,})", _value, "sig=", "signature="),
    _shape("identified ", r"(?:with \w{1,40} )?by (?P<value>'[^'\n]{1,200}')"),
    # .netrc, on one line or several
    _shape(
        "login",
        r"[ \t]{1,20}\S{1,100}\s{1,20}(?:[+-]\s{0,20})?password[ \t]{1,20}(?P<value>[^\s\\\"']+)(?![^\r\n\\\"'])",
        _value,
        "machine ",
        "default",
    ),
    _shape("value", r"""\\?"?: \\?["']?(?P<value>[^\s"'\\]+)""", _listed_variable, "name: ", 'name":', 'name\\":'),
)
