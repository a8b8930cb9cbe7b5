"""Whether a name is one that secrets are given: `DB_PASSWORD_EU` is, and `PASSWORD_FILE` is not."""

from functools import lru_cache

from vlk.secrets.values import Odds, words

_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "senha", "contrasena")
_SHORT_PASSWORDS = words("pass passe pwd pw psk")
_JOINED_PASSWORDS = words("dbpass sshpass storepass keypass requirepass masterauth rootpw bindpw passin passout")
_PLURALS = words("passwords secrets tokens keys")
_SECRET_KEYS = words(
    "api access secret private account signing encryption master license auth app subscription hmac client admin "
    "service unseal deploy session jwt crypto consumer application write root recovery preshared"
)
_SECRET_TOKENS = words("access auth api refresh bearer private session security bot oauth admin personal deploy")
# A word before the telling one that makes it something else.
_OTHER_KINDS = words(
    "public pub primary foreign cache sort idempotency gpg partition range row object s3 bucket hot short lookup map "
    "storage translation i18n group page next continuation request cancellation eos bos pad unk sep cls mask by"
)
_QUESTIONS = words("max min num total is has use no skip show hide require allow forgot")
# A word after it that makes the value a fact about a secret.
_FACTS = words(
    "file filename path dir folder url uri name names id ids ttl length len min max type types kind count timeout "
    "expiry expires expiration lifetime hasher hashers field label policy required enabled ref arn header endpoint "
    "env var prefix format regex pattern error errors message prompt input size limit usage provider manager store "
    "source mode method algorithm version stdin fd command cmd helper at changed strength rounds validators class "
    "user username host port domain server scheme sock index budget placeholder hint title alias code model "
    "audience issuer realm mount region sha digest checksum fingerprint thumbprint commit request revision "
    "algo cipher encryption encoding mechanism backend rotation interval duration"
)
_VARIANTS = words(
    "base data value string str plain b64 base64 hex prod production dev staging test live local old new previous "
    "current backup confirm confirmation admin root"
)
_BREAKS = str.maketrans(dict.fromkeys("_-0123456789", " "))


@lru_cache(maxsize=2048)
def odds_of(name: str) -> Odds:
    parts = _words_in(name)
    telling = [at for at, word in enumerate(parts) if _is_telling(word)]
    if not telling or name.startswith(("--no-", "Test", "1")):
        return Odds.NONE
    at = max(telling, key=lambda each: (parts[each] != "auth" and parts[each] not in _PLURALS, each))
    before, after = parts[:at], parts[at + 1 :]
    if _OTHER_KINDS.intersection(before[-1:]) or _QUESTIONS.intersection(before[:1]):
        return Odds.IF_RANDOM if "secret" in parts[at] or "passw" in parts[at] else Odds.NONE
    if _FACTS.intersection(after[-1:]) or before[-2:] == ["public", "key"] or parts[-2:] == ["existing", "secret"]:
        return Odds.NONE
    if parts[at] in _PLURALS:  # a list of them, or as often of their names or their number
        is_of_a_map = parts[at] == "keys" and _SECRET_KEYS.isdisjoint(before[-1:])
        return Odds.NONE if after or is_of_a_map else Odds.IF_RANDOM
    odds = _own_odds(parts[at], before, name.isupper())
    is_plain = all(word in _VARIANTS or len(word) < 3 for word in after) and not name.startswith("test_")
    return odds if is_plain else Odds(max(odds - 1, Odds.IF_RANDOM))


def is_a_password(name: str) -> bool:
    """Tokens, keys and secrets have names that errors quote. A password has none."""
    return any(word in _SHORT_PASSWORDS | _JOINED_PASSWORDS or word.endswith(_PASSWORDS) for word in _words_in(name))


def is_a_fact(name: str) -> bool:
    """What follows `id`, `version` or `path` is about a secret, and not the secret."""
    return not _FACTS.isdisjoint(_words_in(name)[-1:])


def repeats(value: str, name: str) -> bool:
    """The value is a label or a constant made of the name's own words, as in `ACCESS_TOKEN = "access_token"`."""
    if len(value) > len(name) or not value.replace("_", "").replace("-", "").isalpha():
        return False
    said, named = _words_in(value.removeprefix("X-")), _words_in(name)
    if len(said) == 1:
        return value.istitle() and said == named
    return set(said) <= set(named) and any(map(_is_telling, said))


def _words_in(name: str) -> list[str]:
    spaced = (f" {this}" if this.isupper() and _starts_word(name, at) else this for at, this in enumerate(name))
    return "".join(spaced).lower().translate(_BREAKS).split()


def _starts_word(name: str, at: int) -> bool:
    return name[at - 1 : at].islower() or name[at + 1 : at + 2].islower()


def _is_telling(word: str) -> bool:
    if word in _SHORT_PASSWORDS or word in _JOINED_PASSWORDS or word in ("key", "privkey", "auth", "creds", "salt"):
        return True
    if word.endswith("key"):
        return word[:-3] in _SECRET_KEYS
    if word in _PLURALS:
        return True
    return word.endswith((*_PASSWORDS, "secret", "token", "credential", "credentials"))


def _own_odds(word: str, before: list[str], is_upper: bool) -> Odds:
    if word in _JOINED_PASSWORDS or word.endswith((*_PASSWORDS, "secret")):
        return Odds.CERTAIN
    if word in _SHORT_PASSWORDS:
        return Odds.CERTAIN if before and is_upper else Odds.IF_CHOSEN
    if word.endswith("token"):
        is_secret = is_upper or not _SECRET_TOKENS.isdisjoint([word[:-5], *before[-1:]])
        return Odds.CERTAIN if is_secret else Odds.IF_CHOSEN
    if word.endswith("key"):
        if not _SECRET_KEYS.isdisjoint([word[:-3], *before[-1:]]):
            return Odds.CERTAIN
        return Odds.IF_RANDOM
    return Odds.IF_CHOSEN if is_upper or word not in ("auth", "salt") else Odds.IF_RANDOM
