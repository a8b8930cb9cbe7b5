"""Messages reduced to what stays the same from one run to the next."""

from vlk.text.digest import digest
from vlk.text.lazy import pattern

MAX_SUBJECT = 200

_QUOTES = str.maketrans(dict.fromkeys('`"‘’“”„«»「」', "'"))
_EDGES = "'()[]{}<>,;:.!?"
# "at app.pl line 3", "in /srv/a.php on line 3", "(line 3, column 1)", "src/a.c:3:1:", "A.cs(3,1):"
_PLACE = pattern(
    r"(?:\b(?:at|in|from|of) (?:file )?)?(?<![^\s(\[])'?(?:[A-Za-z]:)?[^\s:()'\[]{0,200}\.[A-Za-z]\w{0,9}+'?"
    r"(?::\d+(?:[:.-]\d+)*+|\(\d+(?:, ?\d+)*+\)| \(\d+:\d+\)|:\[\d+,\d+\]|[,:]? \(?(?:on |at )?line:? \d+\)?):?"
    r"|\b(?:(?:at|on|near|in) )?(?:[Ll]ine|[Cc]ol(?:umn)?|char(?:acter)?s?|position|offset):? \d+(?:[:-]\d+)?"
)
# After a quoted subject, the file or function that holds it is only a place.
_HOLDER = pattern(
    r"(?<=['\w]),? (?:(?:imported by|from|in)(?: file)? "
    r"'?[^\s']{1,200}\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|c|cpp|vue)\b'?"
    r"|in (?:the context of|function|method|subroutine|procedure) '[\w.:]++')"
)
_TIME = pattern(
    r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +\d+"
    r"|\b\d{4}-\d\d-\d\d(?:[T _][\d:._,]+(?:Z|[+-][\d:]+)?)?"
)
_ID = pattern(
    r"(?<![A-Za-z0-9])(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|0x[0-9a-fA-F]+"
    r"|(?=[a-fA-F]*+\d)[0-9a-fA-F]{6,}+|(?=(?:[A-Za-z]*+\d++){2}[A-Za-z])[A-Za-z0-9]{10,}+)(?![A-Za-z0-9])"
)
_LABELLED_ID = pattern(
    r"(?i)\b((?:request|req|trace|correlation|session|transaction)(?:[ _-]?id)?'?[:= ]{1,2}'?)"
    r"(?:(?=[a-z_-]{0,20}+\d)[\w-]++|[a-f]{4,}+\b)"
    r"|((?:\b|_)(?:id|ref|ray)'?[:= ]{1,2}'?)(?=[a-z_-]{0,20}+\d)(?=[\d_-]*+[a-z])[\w-]{6,}+"
)
# Kubernetes ends a pod's name with five characters, none of them a vowel.
_POD = pattern(r"-(?:[b-df-hj-np-tv-xz2-9]{8,10}-|(?=[a-z]{0,3}\d[\da-z]*[a-z]))[b-df-hj-np-tv-xz2-9]{5}(?![\w.-])")
_IN_TEMPORARY = pattern(r"(?:/tmp|/T|[/\\]Temp)[/\\][\w.-]*?[-_.](?=[a-z_]*+[\dA-Z])\w{6,12}+(?![/\\-])")
_UNIT = pattern(r"# ?(?:(?:(?:milli)?sec(?:ond)?|min(?:ute)?|hour|attempt|time)s?\b|retr(?:y|ies)\b|(?:ミリ|毫)?秒)")
# The first group is a name with digits of its own, which are kept: `key_1`, `pos_2d`, `0002_users`, `'shard-3'`. So is
# a count of arguments, which is often all that tells two functions apart.
_NUMBER = pattern(
    r"((?<=[A-Za-z0-9]_)0{0,8}\d[A-Za-z0-9]{0,3}(?![A-Za-z0-9])|(?<![\w.])\d{1,4}(?=_[A-Za-z])"
    r"|(?<=[A-Za-z]-)\d{1,3}(?='|\.[a-z]|$)|\b\d(?= argument)|(?<=arguments, but got )\d)"
    r"|(?<![A-Za-z0-9])(?:\d++[a-f][0-9a-f]{2,}+"
    r"|(?:\d++[hm](?=\d))*+\d++(?:[.,:]\d++)*+(?: ?(?:[nuµm]?s|[kKMG]i?B)\b|[a-zA-Z%]{1,2})?)(?![A-Za-z0-9])"
)
_TEMPORARY = pattern(
    r"\b(?:tmp(?!_[a-z]+\b)[a-z\d_]{8}|tmp\.?(?=[a-z]*[\dA-Z])[A-Za-z\d]{6,10}|te?mp[_-]?\d\w{3,20})\b"
)
_OBJECT = pattern(r"<(?:\w++\.|<locals>\.)++")
_URL = pattern(r"\b[a-z]{2,12}://(?:[^\s/@']*+@)?([^\s/:?#']*+)(?::\d+)?([^\s?#')]*+)[^\s')]*+")
# What follows these depends on the tool's version or on the code nearby.
_HINTS = (
    *("Did you mean", "did you mean", "Did you forget", "Perhaps you", "(you may need", "(@INC", "(include_path"),
    *("(from versions", " imported from ", "Choices are: ", "Possible choices", "Available options", "(choose from "),
)
_ID_LABELS = ("request", "req_", "trace", "correlation", "session", "transaction", "id:", "id=", " id ", "ref:", "ray")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0")

# Messages that say what happened and not to what.
_NAMELESS = (
    *("out of range", "out of bounds", "outside the bounds", "outofbounds", "by zero", "by 0", "divide", "nil pointer"),
    *("null pointer", "null reference", "nil value", "object reference not set", "recursion", "number of arguments"),
    *("stack overflow", "segmentation", "overflow", "empty list", "empty sequence", "values to unpack", "deadlock"),
    *("on a 'none' value", "'nonetype' object is not", "arithmetic", "no value present", "not_found", "domain error"),
    *("too deep", "maximum call stack", "expected values to be"),
)


def subject_of(message: str, whole: bool = False) -> str:
    """The message without places, folders, times, ids or numbers, and with one kind of quote.

    Only its start counts, unless it is to count `whole`.
    """
    text = message[: (4 if whole else 2) * MAX_SUBJECT].translate(_QUOTES).replace("file://", "")
    for hint in _HINTS:
        text = text.partition(hint)[0].rstrip("( ") or text
    if "://" in text:
        text = _URL.sub(lambda url: _address(url[1], url[2]).replace("/", "\x00"), text)
    if "/tmp/" in text or "/T/" in text or "Temp" in text:
        text = _IN_TEMPORARY.sub("/tmp", text)
    if " object at " in text:
        text = _OBJECT.sub("<", text)
    digits = has_digit(text)
    if digits and any(sign in text.lower() for sign in (".", " line", "position")):
        text = _PLACE.sub("", text).replace(" ()", "")
    before, quote, after = text.partition("' ")
    if " in " in f" {after}" or "from " in after or " by " in after:
        text = before + _HOLDER.sub("", quote + after)
    if digits and text.count(":") + text.count("-") > 1:
        text = _TIME.sub("0", text)
    text = " ".join(_without_folders(word.rpartition(".py::")[2]) for word in text.split())
    text = without_numbers(text).replace("\x00", "/").strip(" .,:;!")
    return fitted(text) if whole else text[:MAX_SUBJECT]


def fitted(subject: str) -> str:
    """A subject within the limit, and still different for different texts."""
    return subject if len(subject) <= MAX_SUBJECT else f"{subject[: MAX_SUBJECT - 20]} #{digest(subject)}"


def quotable(line: str) -> str:
    """The line within the limit. Folders give way first, since the cause comes after them."""
    if len(line) > MAX_SUBJECT:
        line = " ".join(map(_without_folders, line.split()))
    return line.strip()[:MAX_SUBJECT]


def without_ids(text: str) -> str:
    """The text less what a program makes up afresh for each run: hashes, addresses and temporary names."""
    if "tmp" in text or "temp" in text:
        text = _TEMPORARY.sub("tmp", text)
    if any(word in text.lower() for word in _ID_LABELS):
        text = _LABELLED_ID.sub(r"\1\2#", text)
    if not has_digit(text):
        return text
    return _ID.sub("#", _POD.sub("-#", text) if "-" in text else text)


def without_numbers(text: str) -> str:
    text = without_ids(text)
    if not has_digit(text):
        return text
    text = _NUMBER.sub(lambda number: number[1] or "#", text).replace("-#", "#")
    if any(unit in text for unit in ("sec", "min", "hour", "attempt", "time", "retr", "秒")):
        text = _UNIT.sub("#", text)
    while "#, #" in text or "# #" in text:  # the length of a list of numbers is a number too
        text = text.replace("#, #", "#").replace("# #", "#")
    return text


def service_in(text: str) -> str:
    """The service behind the first address in the text, or an empty string."""
    if url := _URL.search(text[:2000].translate(_QUOTES)):
        return without_numbers(_address(url[1], url[2]))
    host = text.partition("host='")[2].partition("'")[0]  # urllib3 names the parts one by one
    path = text.partition("with url: ")[2].partition(" ")[0].partition("?")[0]
    return without_numbers(_address(host, path))


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def has_digit(text: str) -> bool:
    return any(digit in text for digit in "0123456789")


def is_nameless(subject: str) -> bool:
    """Whether only the failing function can tell two failures with this message apart."""
    lower = subject.lower()
    if not any(character.isalpha() for character in lower):
        return True
    quoted = lower.replace("'none'", "").replace("'nonetype'", "").count("'") > 1
    return not quoted and any(phrase in lower for phrase in _NAMELESS)


def _without_folders(word: str) -> str:
    if "/" not in word and "\\" not in word:
        return word
    core = word.rstrip(_EDGES).lstrip(_EDGES.replace(".", ""))
    path = core[max(core.rfind(mark) for mark in "='(") + 1 :]
    plain = path.replace("\\", "/")
    name = base_name(plain)
    if name.isdigit():  # `/orders/17`
        name = f"{base_name(plain.rstrip('/').removesuffix(name))}/{name}"
    rooted = plain.startswith(("/", "~/")) or plain[1:3] == ":/"
    # `feature/login` and `@scope/name` are names, while `src/app.py` is a file.
    is_a_file = "." in name and "/" in plain
    if name and (rooted or is_a_file):
        return word.replace(path, name, 1)
    return word


def _address(host: str, path: str) -> str:
    return ("" if host in _LOCAL_HOSTS else host) + path.rstrip("/.,:")
