"""Secrets that are given to a telling name, in whatever way a language, a file or a sentence does that."""

from collections.abc import Iterator

from vlk.lean import Enum
from vlk.secrets.names import is_a_fact, is_a_password, odds_of, repeats
from vlk.secrets.scan import TELLING, Scan, Span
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
_GETTERS = ("get", "read", "load", "find", "fetch", "lookup")
_PUTTERS = ("fill", "type(", "keys(", "text(", "value(", "default", "lazy", "else", "crypt(", "hash")
_SPEAKING = words("I we you should will")
_CHANGES = ("set", "chang", "updat", "rotat", "switch")
_OWNERS = ("the", "my", "your", "our")
_HELP_WORDS = words("is in to or and option options flag argument must was for with requires can cannot string")

_QUOTE = r"""\\{0,3}["'`]"""
# What may stand between a name and its value. The group that matches says how to read the value.
_JOINT = pattern(
    rf"""(?:{_QUOTE})?+\]?(?:
      (?P<paired>(?:</\w+>|,)?\s{{0,40}}+[+-]?\s{{0,40}}+
        (?:<(?:string|value)>|(?:{_QUOTE})?(?:(?:Parameter|android:)?[vV]alue|content)(?:{_QUOTE})?[ ]?[=:][ ]?)
        |[ ]?\{{[^{{}}]{{0,300}}?default[ ]++=[ ])
    | (?P<block>:[ ]++[|>][+-]?[ ]*+(?:\r?\n|\\n)[+-]?[ ]++)
    | (?P<below>(?:[ ]?[:=]|>)?[ ]*+[(\[]?\r?\n(?:(?:```\w*+)?\r?\n){{0,2}}+[+-]?[ ]*+(?:-[ ])?)
    | (?P<compared>\)?(?:[ ]?[=!]==?[ ]?|\.(?:equals|toBe|toEqual)\())
    | (?P<fallback>[)\]]?[ ]?(?:\?\?|\|\||\?:|or(?=[ ])|\{{|\|[ ]?default\(|\.(?:unwrap_or|orElse|getOrElse)\w*\()[ ]?)
    | (?P<typed>(?:\??:[ ]?|[ ](?:As[ ])?|(?=\[))(?:[\w&'.:<>\[\]|?]{{1,40}}+(?:[ ]\|[ ]\w+|[ ]str)?)[ ]=[ ])
    | (?P<sign>\*{{0,2}}[ \t]{{0,40}}+(?::[=-](?=\S)|:=|=>|<-|(?:\?|\|\|)?=(?![=~])|:(?![:?]))
        (?:\*\*(?=[ ]))?[ \t]{{0,40}}+)
    | (?P<tag>(?:[ ][\w:-]{{1,30}}="[^"\n]{{0,60}}"){{0,3}}>(?:<!\[CDATA\[)?(?=[^\s<]))
    | (?P<argument>(?:\.\w+\(\))?[ ]?,[ ]?(?:default(?:Value)?[ ]?[=:][ ]?)?)
    | (?P<call>\()
    | (?P<prose>\*{{0,2}}(?:[ ](?:\([\w ]{{1,40}}\)|\d|(?:is[ ]\w+[ ])?(?:for|of|to|on)(?:[ ][\w@.'/-]++){{1,4}}?))?
        (?::|[ ](?:is|was|ist|lautet|est|es|\?
          |(?:is[ ]|was[ ]|has[ ]been[ ])?(?:set|changed|reset)[ ]to|to):?(?:[ ]now)?)[ ]++\*{{0,2}})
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
# What may stand between a name and a value further on, when no joint is known: a piece of code, or a few words.
_CODE_GAP = pattern(r"""(?:["'`]\))?+([ :.(\[{=](?:[^"'`\n;,#/]|, ?(?=\(|\|)){0,60}?)(?=\\?["'`])""")
_WORDS_GAP = pattern(r"((?: [A-Za-z?'-]{1,20}+){0,4}?)(?::| is| be| ->?| \.{3,60}+) ")
_GIVING = (": ", " is ", " be ", " - ", " -> ", "... ")
_BARE = pattern(r"""[^\s"'`\\\x00-\x1f]*""")
_NAME = pattern(r"[A-Za-z]\w*")
_BARE_IN_LIST = pattern(r"""[^\s"'`\\\x00-\x1f&;,<]*""")
_CLOSERS = {quote: pattern(rf"[{quote}\r\n]") for quote in "'\"`"}


class _Bare(Enum):
    """What a value without quotes is in this place."""

    CODE = "code"  # never a secret
    EITHER = "either"  # as in YAML, an INI file or a program
    LITERAL = "literal"  # as in a shell
    LISTED = "listed"  # literal up to a separator, as in a URL or in markup
    WORD = "word"  # as in a sentence
    ALONE = "alone"  # a word with a line to itself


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
            if (odds := odds_of(scan.exact[start:done])) and (spans := _of_name(scan, start, done, odds)):
                yield from spans
                done = max(done, spans[0][1]) if len(spans) == 1 else done


def _of_name(scan: Scan, start: int, end: int, odds: Odds) -> list[Span]:
    after = scan.exact[end : end + 80].partition("\n")[0]
    is_a_path = after.startswith("/") or (after.startswith(".") and after[1:2].isalpha() and "(" not in after)
    if is_a_path:
        return []
    name = _Name(scan.exact[start:end], scan.before(start), odds)
    if odds > Odds.IF_RANDOM and _may_be_a_heading(name, after):
        from vlk.secrets.columns import under

        if (cells := under(scan, (start, end), Odds.IF_CHOSEN)) or after.startswith(" = "):
            return cells
    span = _given(scan, name, end)
    if not span and (odds > Odds.IF_RANDOM or name.text.endswith(("s", "S"))):
        span = _after_code(scan, name, end, after) or _after_words(scan, name, end, after)
        span = span or _said_before(scan, name, start, after)
    return _one(scan, name, span)


def _one(scan: Scan, name: _Name, span: Span | None) -> list[Span]:
    return [span] if span and not repeats(scan.text[span[0] : span[1]], name.text) else []


def _may_be_a_heading(name: _Name, after: str) -> bool:
    before = name.before.rstrip('"`') if name.text.lower() != "pass" else ""  # that heads the results of tests
    if before.endswith(", "):
        is_unpacked = after.startswith(" = ") and ", " in after and before.strip(" ,+").isidentifier()
        return is_unpacked or ") values" in after.lower()
    return before.endswith(",") or (before.rstrip().endswith("|") and after.lstrip()[:1] in "|")


def _quoted_value(scan: Scan, start: int, odds: Odds) -> Span | None:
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


def _given(scan: Scan, name: _Name, end: int) -> Span | None:
    joint = _JOINT.match(scan.exact, end)
    if joint is None:
        return None
    scan.spend()
    kind, sign = joint.lastgroup or "", joint[joint.lastindex or 0]
    is_quoted = joint.start(kind) > end and scan.exact[end] != "]"
    odds, bare = _reading(name, kind, sign, is_quoted)
    if _is_looked_up(name, kind, scan.lower[joint.end() : joint.end() + 80]):
        is_absent = name.text == "secret" and " not found" in scan.lower[joint.end() : joint.end() + 80]
        odds, bare = Odds.NONE if is_absent else min(odds, Odds.IF_RANDOM), _Bare.WORD
    if not odds:
        return None
    rest = scan.exact[joint.end() : joint.end() + _PEEK].partition("\n")[0]
    if any(quote in rest for quote in _CLOSERS):
        wrapper = _WRAPPER.match(rest)
        if span := _quoted_value(scan, joint.end() + (wrapper.end() if wrapper else 0), odds):
            return span
        if kind in ("sign", "typed") and (later := _LATER_FALLBACK.match(rest)):
            return _quoted_value(scan, joint.end() + later.end(), min(odds, Odds.IF_CHOSEN))
    return None if bare is _Bare.CODE else _bare_value(scan, joint.end(), name._replace(odds=odds), sign, bare)


def _after_code(scan: Scan, name: _Name, end: int, after: str) -> Span | None:
    """No list of joints is whole. Soon after a sure name, a string that looks like a secret is taken for one."""
    code = any(quote in after[1:] for quote in _CLOSERS) and _CODE_GAP.match(scan.exact, end)
    if not code or code[1].isspace() or code[1].replace(" ", "").isalpha():
        return None
    scan.spend()
    return _quoted_value(scan, code.end(), _odds_after_code(name, code[1]))


def _after_words(scan: Scan, name: _Name, end: int, after: str) -> Span | None:
    """As in `the password I use is …`."""
    prose = after.startswith(" ") and any(word in after for word in _GIVING) and _WORDS_GAP.match(scan.exact, end)
    if not prose or any(map(is_a_fact, prose[1].split())):
        return None
    scan.spend()
    is_of_the_password = is_a_password(name.text) and not _SPEAKING.isdisjoint(prose[1].split())
    name = name._replace(odds=Odds.IF_CHOSEN if is_of_the_password else Odds.IF_RANDOM)
    return _quoted_value(scan, prose.end(), name.odds) or _bare_value(scan, prose.end(), name, " ", _Bare.WORD)


def _said_before(scan: Scan, name: _Name, start: int, after: str) -> Span | None:
    """As in `use … as the password`."""
    *_, word, verb, owner, _ = ["", "", "", *name.before.split(" ")]
    ends_there = after[:1] in ".,!" or after.startswith((" for ", " and "))
    if verb not in ("is", "as") or owner not in _OWNERS or not ends_there:
        return None
    value = word.strip("'\"`")
    at = start - len(f"{word} {verb} {owner} ") + word.find(value)
    odds = Odds.IF_CHOSEN if is_a_password(name.text) and verb == "as" else Odds.IF_RANDOM
    return (at, at + len(value)) if is_secret(value, odds) else None


def _odds_after_code(name: _Name, gap: str) -> Odds:
    """The string in `.fill("…")` or `by lazy { "…" }` is a value. That in `vault.read("…")` says which to get."""
    last = "".join(_NAME.findall(gap)[-1:])
    if is_a_fact(last) or last.lower().startswith(_GETTERS):
        return Odds.NONE
    is_put = any(word in gap.lower() for word in _PUTTERS)
    return Odds.IF_CHOSEN if is_put and name.odds is Odds.CERTAIN else Odds.IF_RANDOM


def _reading(name: _Name, kind: str, sign: str, is_quoted: bool) -> tuple[Odds, _Bare]:
    """How sure a value in this place is to be a secret, and what a bare one is."""
    odds, doubted = name.odds, min(name.odds, Odds.IF_CHOSEN)
    match kind:
        case "sign":
            return _after_sign(name, sign, is_quoted)
        case "space":
            return _after_space(name, is_quoted)
        case "paired" | "block":
            return odds, _Bare.LISTED if sign.endswith(">") else _Bare.LITERAL
        case "tag" if _opens_a_tag(name.before):
            return odds, _Bare.LISTED
        case "tag" if is_quoted:  # a label or a translation has such a name too
            return odds if name.before[:-1].endswith("key=") else doubted, _Bare.LISTED
        case "below" if sign.lstrip(" ")[0] in ":=>" or name.before.rstrip().rpartition(" ")[2] in _OWNERS:
            is_nested = sign[0] in " :=>" and sign.endswith(" ") and not sign.endswith("- ")
            return doubted if is_nested else Odds.IF_RANDOM, _Bare.ALONE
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
        case "prose" if sign == " to " and not any(verb in name.before.lower() for verb in _CHANGES):
            return Odds.IF_RANDOM, _Bare.WORD  # it is moved or passed to some place
        case "prose" if odds is Odds.CERTAIN:
            return doubted, _Bare.WORD
        case "prose" | "cell":
            return doubted if is_a_password(name.text) else min(odds, Odds.IF_RANDOM), _Bare.WORD
    return Odds.NONE, _Bare.CODE


def _opens_a_tag(before: str) -> bool:
    """As `<` and `<wsse:` do. In `<user>:<password>@host` the brackets mark placeholders."""
    ahead, bracket, space = before.rpartition("<")
    return bool(bracket) and not ahead.endswith(":") and (not space or space.removesuffix(":").isalpha())


def _is_set(name: _Name) -> bool:
    """It is the first argument of a call such as `set` or `getenv`, whose second is its value."""
    callee = name.before.rstrip("\\\"'").lower()
    return callee.endswith("(") and any(word in callee[-14:] for word in _SETTERS)


def _after_sign(name: _Name, sign: str, is_quoted: bool) -> tuple[Odds, _Bare]:
    if name.is_listed:
        return Odds.CERTAIN if is_a_password(name.text) else name.odds, _Bare.LISTED
    if name.text in ("PWD", "OLDPWD") or name.text + sign.strip() == "PASS:":
        return Odds.NONE, _Bare.CODE
    if name.text.lower() == "key":  # mostly of a map, a cache or a list's row
        is_spoken_of = name.before.lower().endswith(("the ", "my ", "your ", "this ")) or "jwt" in name.before.lower()
        return name.odds if sign == " = " or is_spoken_of else Odds.NONE, _Bare.WORD
    if "${" in name.before.rpartition(" ")[2].rpartition("}")[2]:  # `${NAME:0:4}` is a slice
        return min(name.odds, Odds.IF_CHOSEN) if sign == ":" else name.odds, _Bare.LITERAL
    is_a_scope = sign == ":" and name.before.endswith(("'", '"', ":")) and not is_quoted  # `"password:reset"`
    if is_a_scope or name.text == "--secret":  # that flag mostly takes a secret's name
        return min(name.odds, Odds.IF_CHOSEN), _Bare.EITHER
    is_a_variable = name.text.isupper() and sign.strip("?") == "="
    return name.odds, _Bare.LITERAL if name.is_flag or is_a_variable else _Bare.EITHER


def _after_space(name: _Name, is_quoted: bool) -> tuple[Odds, _Bare]:
    if name.text.lower() in ("key", "--key") or name.before.endswith("/"):
        return Odds.NONE, _Bare.CODE
    declarer = "".join(name.before.lower().rstrip("\"'").split()[-1:]).lstrip("#")
    is_declared = declarer in _DECLARERS and name.text.isupper()
    if is_declared and declarer == "define":
        return name.odds, _Bare.CODE
    if is_declared or (name.is_flag and not is_quoted):
        return Odds.IF_CHOSEN if name.text == "--secret" else name.odds, _Bare.LITERAL
    if name.text == "PASSWORD":  # in SQL
        return name.odds, _Bare.CODE
    is_a_setting = name.odds is Odds.CERTAIN and (is_a_password(name.text) or not name.text.isalpha())
    is_dotted = name.before.endswith(".")
    return min(name.odds, Odds.IF_CHOSEN if is_a_setting or is_dotted else Odds.IF_RANDOM), _Bare.WORD


def _is_looked_up(name: _Name, kind: str, after: str) -> bool:
    """In `unknown secret: 'queue-a1'` an error gives the secret's name."""
    is_a_word = name.text.replace(" ", "").isalpha() and name.before.endswith(" ")
    if not is_a_word or is_a_password(name.text) or kind not in ("sign", "prose", "space"):
        return False
    line = name.before.lower() + after.partition("\n")[0]
    return any(word in line for word in _LOOKUPS)


def _bare_value(scan: Scan, start: int, name: _Name, sign: str, bare: _Bare) -> Span | None:
    peek = scan.text[start : start + _PEEK].partition("\n")[0]
    run = _BARE_IN_LIST if bare is _Bare.LISTED else _BARE
    value = (run.match(peek) or [""])[0].partition("，")[0].partition("。")[0]
    is_whole = len(value) < _PEEK
    if is_whole and not value.startswith(("{", "$")):
        value = value.rstrip(".,;:)]}*" if bare is _Bare.WORD else ",;:)]}")
    after = peek[len(value) :].rstrip()
    if not is_secret(value, name.odds) or not _is_literal(value, name, sign, after, bare):
        return None
    return start, start + len(value if is_whole else (run.match(scan.text, start) or [""])[0])


def _is_literal(value: str, name: _Name, sign: str, after: str, bare: _Bare) -> bool:
    if bare is _Bare.ALONE and after.strip(",;") and not after.startswith(" #"):
        return False
    if bare in (_Bare.WORD, _Bare.ALONE) or (bare is _Bare.EITHER and name.odds < Odds.CERTAIN):
        return not is_code(value, after) and "=" not in value.rstrip("=")
    if bare is _Bare.EITHER:
        return _is_bare_password(value, name, sign, after)
    if sign.isspace() and (_is_help(value) or (name.is_flag and len(sign) > 2 and bool(after))):
        return looks_random(value)
    is_an_argument = after.startswith((",", ")")) and is_code(value, after)
    return not is_call(value) and not is_an_argument


def _is_help(value: str) -> bool:
    """As in `--password PASSWORD` in a usage line, or `--token is required` in a message."""
    is_capitals = value.isupper() and value.replace("_", "").isalpha()
    return is_capitals or value.lower().rstrip(".") in _HELP_WORDS or value[0] in "-[|>"


def _is_bare_password(value: str, name: _Name, sign: str, after: str) -> bool:
    """In YAML, an INI file or a connection string, a password is bare, as a variable is in code."""
    letters = value.replace("-", "", 1) if after[1:2].isalpha() else value  # a sentence may go on
    is_a_word = letters.isalpha() and not looks_random(value)
    is_tight = sign == "=" and not after.startswith((",", ")", ";"))
    if not is_tight and not _stands_alone(name, after):
        return len(value) > 3 and not is_a_word and not is_code(value, after)
    if value.lower() in name.text.lower() or value in ("password", "key"):
        return False
    if " =" in sign:
        is_a_statement = name.before.endswith("  ")  # a file of settings is not indented
        if is_a_word and value.islower():
            return not is_a_statement
    elif value.islower() and value.isidentifier():
        return True
    return not is_code(value, after)


def _stands_alone(name: _Name, after: str) -> bool:
    indent, _, dotted = name.before.rpartition(" ")
    is_a_setting = dotted.count(".") > 1 and dotted.replace(".", "").isalnum()  # `spring.datasource.password`
    margin = (indent if is_a_setting else name.before).rstrip(" \t+->\"':?|*")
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
