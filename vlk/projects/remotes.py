"""A remote's true name, where its URL goes through git's `insteadOf` or a host alias in the SSH config."""

import glob
import ipaddress
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from vlk.projects.checkouts import name_of, text_of

_SSH_LINE = re.compile(r"\s*(\w+)[\s=]+([^#]*)")
_URL_SECTION = re.compile(r'(?i)\s*\[\s*(?:url\s+"([^"]*)")?')
_INSTEAD_OF = re.compile(r'(?i)\s*insteadof\s*=\s*"?([^"\s]+)')
_SIDE_DOORS = ("ssh.", "altssh.")  # GitHub, GitLab and Bitbucket take SSH on port 443 under these names
_MAX_INCLUDES = 8


def resolved(url: str) -> str:
    """`host/owner/repo` as a teammate without this user's aliases would have it."""
    if not url:
        return ""
    url = _expanded(url)
    host, _, path = name_of(url).partition("/")
    scheme, has_scheme, _ = url.partition("://")
    if has_scheme and "ssh" not in scheme:
        return f"{host}/{path}"
    return f"{_true_host(host)}/{path}"


def _expanded(url: str) -> str:
    """Only a shorthand such as `gh:` is expanded. A rule for a real host sends it to a mirror, and is no new name."""
    if "." in name_of(url).partition("/")[0]:
        return url
    matches = [(short, full) for short, full in _shorthands() if url.startswith(short) and ":" in full[2:]]
    short, full = max(matches, key=lambda pair: len(pair[0]), default=("", ""))
    return full + url.removeprefix(short)


def _shorthands() -> Iterator[tuple[str, str]]:
    folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    for path in ("~/.gitconfig", os.path.join(folder, "git", "config")):
        full = ""
        for line in text_of(os.path.expanduser(path)).splitlines():
            if section := _URL_SECTION.match(line):
                full = section[1] or ""
            elif rule := _INSTEAD_OF.match(line):
                yield rule[1], full


def _true_host(alias: str) -> str:
    host = next(_host_names(os.path.expanduser("~/.ssh/config"), alias, _MAX_INCLUDES), alias).replace("%h", alias)
    if _is_address(host):  # the way to a host from this machine, not its name
        return alias
    return host.partition(".")[2] if host != alias and host.startswith(_SIDE_DOORS) else host


def _host_names(path: str, alias: str, depth: int) -> Iterator[str]:
    """Each `HostName` that applies to the alias. SSH takes the first."""
    applies = True
    for line in filter(None, map(_SSH_LINE.match, text_of(path).splitlines())):
        keyword, values = line[1].lower(), [value.strip('"') for value in line[2].split()]
        if keyword in ("host", "match"):
            applies = keyword == "host" and _is_among(alias, values)
        elif applies and keyword == "hostname":
            yield from map(str.lower, values[:1])
        elif applies and keyword == "include" and depth:
            for file in _included(values):
                yield from _host_names(file, alias, depth - 1)


def _is_among(alias: str, patterns: list[str]) -> bool:
    matching = [each for each in patterns if fnmatchcase(alias, each.lower().removeprefix("!"))]
    return bool(matching) and not any(each.startswith("!") for each in matching)


def _included(patterns: list[str]) -> list[str]:
    folder = glob.escape(os.path.expanduser("~/.ssh"))
    return [file for each in patterns for file in sorted(glob.glob(os.path.join(folder, os.path.expanduser(each))))]


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return True
