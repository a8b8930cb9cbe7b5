"""Tokens that their issuers mark with a prefix, so that they are known wherever they stand."""

from collections.abc import Iterator

from vlk.secrets import values
from vlk.secrets.scan import Scan, Span
from vlk.text.lazy import pattern

# The least number of characters that follow, and the prefixes.
_PREFIXES = {
    10: "sk_live_ rk_live_ sk_prod_ rk_prod_ xoxa- xoxb- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp- FLWSECK",
    16: "A3T AKIA ASIA ABIA ACCA sk_test_ rk_test_ sm_aat_ sm_pat_ sm_sat_ NRJS-",
    20: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glcbt- glffct- glft- glimt- glagent- gloas- glptt- "
    "glsoat- GR1348941 sk- whsec_ ya29. GOCSPX- pypi-Ag dckr_pat_ hvs. hvb. AGE-SECRET-KEY- LTAI sq0atp- sq0csp- "
    "NRAK- NRII- sb_secret_ tskey- bedrock-api-key- sntryu_ access-production- access-sandbox-",
    30: "AIza npm_ hf_ api_org_ gsk_ xai- SG. SK shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_ A3- p8e- AKC "
    "ATATT3 ATBB CLOJARS_ dapi dp.pt. dp.st. duffel_ dt0c01. EZAK EZTK fo1_ fio-u- glc_ glsa_ "
    "HRKU- ico- s-s4t2 lin_api_ ntn_ secret_ sha256~ pplx- pscale_ PMAK- pnu_ pul- rdme_ rubygems_ tk-us- xkeysib- "
    "shippo_ sgp_ squ_ sqp_ sqa_ tfp_ AQVN dnkey- sbp_ r8_ nfp_ nvapi- figd_ CCIPAT_ bkua_ tvly- pcsk_ lsv2_ oy2",
    50: "cmVmd ABSK eyJrIjoi ZXlK EAAA EAAC EAAM pat. sat. atlasv1. sk.eyJ pk.eyJ "
    "ops_eyJ sntrys_ glc_ fm1a_ fm1r_ fm2_",
}
_ALL = [(prefix, least) for least, prefixes in _PREFIXES.items() for prefix in prefixes.split()]

_BODY = pattern(r"[\w+/~-]++(?:[.=]++[\w+/~-]++)*+=*+")
# A word may also start after an escaped newline, a colour code or a percent escape.
_WORD_START = pattern(r"(?:^|[^A-Za-z0-9]|\\[nrt]|[0-9\[]m|%[0-9A-F]{2})\Z")
# Those that are marked further in: Azure, Discord, Telegram, Mailchimp, Airtable, MaxMind, ClickHouse,
# Cloudflare, Octopus and Authress.
_MARKED_WITHIN = (
    ("Q~", pattern(r"(?<![\w~.])[\w~.]{3}\dQ~[\w~.-]{31,34}")),
    (".G", pattern(r"\b[MNO][\w-]{23,27}\.G[\w-]{5}\.[\w-]{27,40}")),
    (":AA", pattern(r"(?<!\d)\d{8,12}:AA[\w-]{30,40}")),
    ("-us", pattern(r"\b[0-9a-f]{32}-us\d\d?\b")),
    ("pat", pattern(r"\bpat\w{14}\.[0-9a-f]{64}")),
    ("_mmk", pattern(r"\b\w{36}_mmk\b")),
    ("4b1d", pattern(r"4b1d(?![0-9a-f]{38})[^\W_]{38}\b")),
    ("v1.0-", pattern(r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,200}")),
    ("API-", pattern(r"API-[A-Z0-9]{26,32}\b")),
    (".acc_", pattern(r"\.acc_[\w-]{10,32}\.[\w+/=-]{30,200}")),
)


def secrets(scan: Scan) -> Iterator[Span]:
    runs = scan.long_words
    for prefix, least in [each for each in _ALL if each[0] in runs]:
        yield from _prefixed(scan, prefix, least)
    for mark, shape in _MARKED_WITHIN:
        if mark in runs:
            yield from (match.span() for match in scan.matches(shape, scan.exact))


def _prefixed(scan: Scan, prefix: str, least: int) -> Iterator[Span]:
    done = 0
    for at in scan.places(prefix, scan.exact):
        if at < done or not _WORD_START.search(scan.exact[max(0, at - 3) : at]):
            continue
        scan.spend()
        start = at + len(prefix)
        body = (_BODY.match(scan.exact, start, start + 300) or [""])[0]
        own = body if least >= 50 else body.partition("/")[0]  # only long tokens are base64
        if len(own) >= least and values.looks_random(own):
            done = start + len((_BODY.match(scan.exact, start) or [""])[0])
            yield at, done
