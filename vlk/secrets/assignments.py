"""Secrets that are given to a telling name, in whatever way a language, a file or a sentence does that."""

from collections.abc import Iterator

from vlk.lean import Enum
from vlk.secrets.names import TELLING, is_a_password, odds_of
from vlk.secrets.scan import Scan, Span
from vlk.secrets.values import Odds, is_call, is_code, is_secret, looks_random, words
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple

_PEEK = 300  # a value is judged by its start, so that a rejected one costs a bounded time
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SETTERS = ("set", "put", "define", "env", "fetch", "default", "property", "fill", "add", "type", "keys", "insert")
_DECLARERS = ("env", "arg", "setx", "setenv", "define", "-x", "-gx", "-ux", "set")
_QUALIFIERS = ("api ", "access ", "secret ", "license ", "auth ", "signing ", "encryption ", "unseal ", "master ")
_LOOKUPS = (
    *("unknown", "no such", "not found", "missing", "undefined", "unexpected", "invalid", "cannot", "could not"),
    *("failed", "unable", "duplicate", "error", "exist", "exception"),
)
_HELP_WORDS = words("is in to or and option options flag argument must was for with requires can cannot string")

_QUOTE = r"""\\{0,3}["'`]"""
# What may stand between a name and its value. The group that matches says how to read the value.
_JOINT = pattern(
    rf"""(?:{_QUOTE})?+\]?(?:
      (?P<paired>(?:</\w+>|,)?\s{{0,40}}+[+-]?\s{{0,40}}+
        (?:<(?:string|value)>|(?:{_QUOTE})?(?:(?:Parameter)?[vV]alue|content)(?:{_QUOTE})?[ ]?[=:][ ]?)
        |[ ]?\{{[^{{}}]{{0,300}}?default[ ]++=[ ])
    | (?P<block>:[ ]++[|>][+-]?[ ]*+(?:\r?\n|\\n)[+-]?[ ]++)
    | (?P<below>[ ]?[:=][ ]*+\r?\n[+-]?[ ]++)
    | (?P<compared>\)?(?:[ ]?[=!]==?[ ]?|\.(?:equals|toBe|toEqual)\())
    | (?P<fallback>[)\]]?[ ]?(?:\?\?|\|\||\?:|or(?=[ ])|\{{|\|[ ]?default\(|\.(?:unwrap_or|orElse|getOrElse)\w*\()[ ]?)
    | (?P<typed>(?:\??:[ ]?|[ ](?:As[ ])?|(?=\[))(?:[\w&'.:<>\[\]|?]{{1,40}}+(?:[ ]\|[ ]\w+|[ ]str)?)[ ]=[ ])
    | (?P<sign>\*{{0,2}}[ \t]{{0,40}}+(?::[=-](?=\S)|:=|=>|<-|(?:\?|\|\|)?=(?![=~])|:(?![:?]))
        (?:\*\*(?=[ ]))?[ \t]{{0,40}}+)
    | (?P<tag>>(?:<!\[CDATA\[)?(?=[^\s<]))
    | (?P<argument>(?:\.\w+\(\))?[ ]?,[ ]?(?:default(?:Value)?[ ]?[=:][ ]?)?)
    | (?P<call>\()
    | (?P<prose>\*{{0,2}}(?:[ ](?:\([\w ]{{1,40}}\)|\d|(?:is[ ]\w+[ ])?(?:for|of|to|on)(?:[ ][\w@.'/-]++){{1,4}}?))?
        (?::|[ ](?:is|was|ist|(?:is[ ]|was[ ]|has[ ]been[ ])?(?:set|changed|reset)[ ]to|to):?(?:[ ]now)?)[ ]++\*{{0,2}})
    | (?P<cell>[ ]++\|[ ]++)
    | (?P<space>[ \t]++))""",
    64,  # verbose
)
_WRAPPER = pattern(
    r"(?i:(?:new )?(?:[\w.:]*?(?:secret(?:str|bytes|string)|securestring|sensitive|b64decode)"
    r"|str|(?:aws\.)?string|bytes|\[\]byte|some|(?:secret\w*|string|buffer|optional)(?:::|\.)(?:from|new|of))\(|field\((?:default=)?"
    r"|ConvertTo-SecureString (?:-String )?){0,2}+(?:(?:[bruLN@]|br|rb)(?=[\"']))?"
)
_LATER_FALLBACK = pattern(r"""[\w.$]*?(?i:env|get|config)[^\n]{1,80}?(?:\?\?|\|\|| or|["'],(?: default=)?) ?(?=["'])""")
_BARE = pattern(r"""[^\s"'`\\\x00-\x1f]*""")
_BARE_IN_LIST = pattern(r"""[^\s"'`\\\x00-\x1f&;,<]*""")
_CLOSERS = {quote: pattern(rf"[{quote}\r\n]") for quote in "'\"`"}


class _Bare(Enum):
    """What a value without quotes is in this place."""

    CODE = "code"  # never a secret
    EITHER = "either"  # as in YAML, an INI file or a program
    LITERAL = "literal"  # as in a shell
    LISTED = "listed"  # literal up to a separator, as in a URL or in markup
    WORD = "word"  # as in a sentence


class _Name(NamedTuple):
    text: str
    before: str  # the line up to it
    odds: Odds

    @property
    def is_flag(self) -> bool:
        return self.text.startswith("--") or (self.text.startswith("-") and self.before.endswith(" "))

    @property
    def is_listed(self) -> bool:
        return self.before.endswith(("?", "&", ";"))


def secrets(scan: Scan) -> Iterator[Span]:
    lower = scan.lower.replace("passed", "------")
    for word in filter(lower.__contains__, TELLING):
        done = 0
        for at in scan.places(word, lower):
            if at < done:
                continue
            start, done = _name_around(scan.exact, at)
            if (odds := odds_of(scan.exact[start:done])) and (span := _given(scan, start, done, odds)):
                yield span
                done = span[1]


def value_at(scan: Scan, start: int, odds: Odds) -> Span | None:
    """The quoted secret that starts here, if there is one."""
    peek = scan.text[start : start + _PEEK].partition("\n")[0]
    quote = _opening_quote(peek)
    if not quote:
        return None
    value = peek[len(quote) :].partition(quote)[0]
    is_closing = value[:1] in " ),;]}\r"  # in `input("Password: ")` the quote closes a string
    if is_closing or not is_secret(value, odds):
        return None
    return start + len(quote), _quoted_end(scan.text, start + len(quote), quote)


def _name_around(text: str, at: int) -> Span:
    head, tail = text[max(0, at - 60) : at], text[at : at + 60]
    before = head.rstrip(_NAME_CHARACTERS)
    start, end = at - len(head) + len(before), at + len(tail) - len(tail.lstrip(_NAME_CHARACTERS))
    if before.endswith("\\") and start < at:  # the `n` of an escaped newline
        return start + 1, end
    if start == at and before.lower().endswith(_QUALIFIERS):  # `API key`
        return start - len(before[:-1]) + len(before[:-1].rstrip(_NAME_CHARACTERS)) - 1, end
    return start, end


def _given(scan: Scan, start: int, end: int, odds: Odds) -> Span | None:
    joint = _JOINT.match(scan.exact, end)
    if joint is None:
        return None
    scan.spend()
    name = _Name(scan.exact[start:end], scan.before(start), odds)
    kind, sign = joint.lastgroup or "", joint[joint.lastindex or 0]
    is_quoted = joint.start(kind) > end and scan.exact[end] != "]"
    odds, bare = _reading(name, kind, sign, is_quoted)
    if _is_looked_up(name, kind, scan.lower[joint.end() : joint.end() + 80]):
        odds, bare = min(odds, Odds.IF_RANDOM), _Bare.WORD
    if not odds:
        return None
    wrapper = _WRAPPER.match(scan.exact, joint.end())
    if span := value_at(scan, wrapper.end() if wrapper else joint.end(), odds):
        return span
    if kind in ("sign", "typed") and (later := _LATER_FALLBACK.match(scan.exact, joint.end(), joint.end() + _PEEK)):
        return value_at(scan, later.end(), min(odds, Odds.IF_CHOSEN))
    return None if bare is _Bare.CODE else _bare_value(scan, joint.end(), name._replace(odds=odds), sign, bare)


def _reading(name: _Name, kind: str, sign: str, is_quoted: bool) -> tuple[Odds, _Bare]:
    """How sure a value in this place is to be a secret, and what a bare one is."""
    odds, doubted = name.odds, min(name.odds, Odds.IF_CHOSEN)
    match kind:
        case "sign":
            return _after_sign(name, sign)
        case "space":
            return _after_space(name, is_quoted)
        case "paired" | "block":
            return odds, _Bare.LISTED if sign.endswith(">") else _Bare.LITERAL
        case "tag" if is_quoted or name.before.endswith("<"):
            return odds, _Bare.LISTED
        case "below":
            return doubted, _Bare.WORD
        case "compared":
            return doubted, _Bare.CODE
        case "typed":
            return odds, _Bare.CODE
        case "fallback":
            return odds if name.text.isupper() else doubted, _Bare.CODE
        case "argument" if is_quoted:
            return odds if _is_set(name) else doubted, _Bare.CODE
        case "call" if name.text.lower().startswith(("set", "with")):
            return odds, _Bare.CODE
        case "call" if name.text == "password":
            return doubted, _Bare.CODE
        case "call" if not name.text.lower().endswith("key"):
            return min(odds, Odds.IF_RANDOM), _Bare.CODE
        case "prose" if odds is Odds.CERTAIN:
            return doubted, _Bare.WORD
        case "prose" | "cell":
            return doubted if is_a_password(name.text) else min(odds, Odds.IF_RANDOM), _Bare.WORD
    return Odds.NONE, _Bare.CODE


def _is_set(name: _Name) -> bool:
    """It is the first argument of a call such as `set` or `getenv`, whose second is its value."""
    callee = name.before.rstrip("\\\"'").lower()
    return callee.endswith("(") and any(word in callee[-14:] for word in _SETTERS)


def _after_sign(name: _Name, sign: str) -> tuple[Odds, _Bare]:
    if name.is_listed:
        return Odds.CERTAIN if is_a_password(name.text) else name.odds, _Bare.LISTED
    if name.text in ("PWD", "OLDPWD") or name.text + sign.strip() == "PASS:":
        return Odds.NONE, _Bare.CODE
    if name.text.lower() == "key":  # mostly of a map, a cache or a list's row
        is_spoken_of = name.before.lower().endswith(("the ", "my ", "your ", "this ")) or "jwt" in name.before.lower()
        return name.odds if sign == " = " or is_spoken_of else Odds.NONE, _Bare.WORD
    if "${" in name.before.rpartition(" ")[2].rpartition("}")[2]:  # `${NAME:0:4}` is a slice
        return min(name.odds, Odds.IF_CHOSEN) if sign == ":" else name.odds, _Bare.LITERAL
    is_a_variable = name.text.isupper() and sign.strip("?") == "="
    return name.odds, _Bare.LITERAL if name.is_flag or is_a_variable else _Bare.EITHER


def _after_space(name: _Name, is_quoted: bool) -> tuple[Odds, _Bare]:
    if name.text.lower() in ("key", "--key") or name.before.endswith("/"):
        return Odds.NONE, _Bare.CODE
    declarer = "".join(name.before.lower().rstrip("\"'").split()[-1:]).lstrip("#")
    is_declared = declarer in _DECLARERS and name.text.isupper()
    if is_declared or (name.is_flag and not is_quoted):
        return name.odds, _Bare.LITERAL
    if name.text == "PASSWORD":  # in SQL
        return name.odds, _Bare.CODE
    is_a_setting = name.odds is Odds.CERTAIN and (is_a_password(name.text) or not name.text.isalpha())
    is_dotted = name.before.endswith(".")
    return min(name.odds, Odds.IF_CHOSEN if is_a_setting or is_dotted else Odds.IF_RANDOM), _Bare.WORD


def _is_looked_up(name: _Name, kind: str, after: str) -> bool:
    """In `unknown secret: 'queue-a1'` an error gives the secret's name."""
    is_a_word = (
        name.text.replace(" ", "").isalpha() and name.before.endswith(" ") and kind in ("sign", "prose", "space")
    )
    if not is_a_word or is_a_password(name.text):
        return False
    line = name.before.lower() + after.partition("\n")[0]
    return any(word in line for word in _LOOKUPS)


def _bare_value(scan: Scan, start: int, name: _Name, sign: str, bare: _Bare) -> Span | None:
    peek = scan.text[start : start + _PEEK].partition("\n")[0]
    run = _BARE_IN_LIST if bare is _Bare.LISTED else _BARE
    value = (run.match(peek) or [""])[0]
    is_whole = len(value) < _PEEK
    if is_whole and not value.startswith(("{", "$")):
        value = value.rstrip(".,;:)]}*" if bare is _Bare.WORD else ",;:)]}")
    after = peek[len(value) :].rstrip()
    if not is_secret(value, name.odds) or not _is_literal(value, name, sign, after, bare):
        return None
    return start, start + len(value if is_whole else (run.match(scan.text, start) or [""])[0])


def _is_literal(value: str, name: _Name, sign: str, after: str, bare: _Bare) -> bool:
    if bare is _Bare.WORD or (bare is _Bare.EITHER and name.odds < Odds.CERTAIN):
        return not is_code(value, after) and "=" not in value.rstrip("=")
    if bare is _Bare.EITHER:
        return _is_bare_password(value, name, sign, after)
    if sign.isspace() and _is_help(value):
        return looks_random(value)
    is_an_argument = after.startswith((",", ")")) and is_code(value, after)
    return not is_call(value) and not is_an_argument


def _is_help(value: str) -> bool:
    """As in `--password PASSWORD` in a usage line, or `--token is required` in a message."""
    is_capitals = value.isupper() and value.replace("_", "").isalpha()
    return is_capitals or value.lower().rstrip(".") in _HELP_WORDS or value[0] in "-[|>"


def _is_bare_password(value: str, name: _Name, sign: str, after: str) -> bool:
    """In YAML, an INI file or a connection string, a password is bare, as a variable is in code."""
    is_a_word = value.isalpha() and not looks_random(value)
    is_tight = sign == "=" and not after.startswith((",", ")", ";"))
    if not is_tight and not _stands_alone(name, after):
        return len(value) > 3 and not is_a_word and not is_code(value, after)
    if value.lower() in name.text.lower() or value in ("password", "key"):
        return False
    if " =" in sign:
        is_a_statement = name.before.endswith("  ")  # a file of settings is not indented
        return not is_a_statement if is_a_word and value.islower() else not is_code(value, after)
    return (value.islower() and value.isidentifier()) or not is_code(value, after)


def _stands_alone(name: _Name, after: str) -> bool:
    margin = name.before.rstrip(" \t+->\"':?|*")
    starts_line = not margin or margin[-1].isdigit()  # after a line's number, perhaps
    return starts_line and (not after or after.startswith((" #", "\\n", '"', "'")))


def _opening_quote(peek: str) -> str:
    if peek.startswith(('"""', "'''")):
        return peek[:3]
    length = len(peek) - len(peek.lstrip("\\"))
    return peek[: length + 1] if peek[length : length + 1] in ("'", '"', "`") else ""


def _quoted_end(text: str, start: int, quote: str) -> int:
    """Where the quote closes, or else the line ends."""
    for match in _CLOSERS[quote[-1]].finditer(text, start):
        if match[0] in "\r\n" or text[match.start() - 1] != "\\":
            return match.start()
        if quote[0] == "\\" and text.startswith(quote, match.end() - len(quote)):
            return max(start, match.end() - len(quote))
        if match.start() - start > _PEEK:
            return match.start()
    return len(text)
