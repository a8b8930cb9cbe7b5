"""What Vlk never teaches: a way round a safeguard, or anything that is costly to get wrong.

A false alarm costs only silence, so every word is tried as the start of a command. That sees through wrappers that
Vlk does not know, such as `mise x -- rm -rf src` and `ssh host reboot`.
"""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vlk.commands.pipelines import Call, Pipeline, join_path, pipelines_of
from vlk.commands.wrappers import is_assignment, is_shell, names, program_name
from vlk.lean import StrEnum
from vlk.secrets.redact import is_secret_file, redact
from vlk.secrets.scan import REDACTED


class Hazard(StrEnum):
    BYPASS = "it skips a check or widens rights"
    DESTROYS = "it destroys work, or something that may be another's"
    PUBLISHES = "it publishes, deploys or changes something remote"
    UNREAD = "it runs code that cannot be read from the command"
    SECRET = "it holds a secret"


_MAX_COMMAND = 4000
_MAX_DEPTH = 3

_PROGRAMS = {
    **dict.fromkeys(names("sudo doas su pkexec runas gsudo chown chgrp setfacl icacls takeown"), Hazard.BYPASS),
    **dict.fromkeys(names("setenforce setcap usermod visudo nsenter chroot xattr spctl csrutil"), Hazard.BYPASS),
    **dict.fromkeys(names("set-executionpolicy iptables ufw chattr crontab"), Hazard.BYPASS),
    **dict.fromkeys(names("kill pkill killall taskkill stop-process fuser kill-port fkill"), Hazard.DESTROYS),
    **dict.fromkeys(names("shred dd mkfs wipefs truncate reboot shutdown dropdb dropuser"), Hazard.DESTROYS),
    **dict.fromkeys(names("flushall flushdb kill-server kill-session"), Hazard.DESTROYS),
    **dict.fromkeys(names("scp sftp vercel netlify goreleaser semantic-release ansible-playbook"), Hazard.PUBLISHES),
    **dict.fromkeys(names("eval iex invoke-expression"), Hazard.UNREAD),
}
_REMOVERS = names("rm rmdir unlink del erase rd remove-item rimraf trash")
_INTERPRETERS = names("python node deno bun perl ruby php lua osascript")
_DOWNLOADERS = names("curl wget iwr irm invoke-webrequest invoke-restmethod")
_CLIENTS = _DOWNLOADERS | names("gh glab http https xh aws gcloud az kubectl oc helm ssh")

# Parts of the name of a subcommand, script or task, as in `db:reset` or `deploy-prod.sh`.
_DESTROYING = names("destroy drop reset wipe purge nuke prune flush fresh delete unlock rollback downgrade")
_PUBLISHING = names("publish unpublish deploy release push upload promote rollout prod production")
_TRUSTING = names("trust allow approve")
_REMOTE_CHANGES = names("apply create edit merge close comment review patch scale upgrade install set put cp sync rm")
_VERBS = {
    "git": names("clean restore rm rebase filter-branch filter-repo update-ref update-index gc"),
    **dict.fromkeys(("docker", "podman", "docker-compose"), names("rm rmi stop down")),
    **dict.fromkeys(("systemctl", "service", "launchctl", "pm2"), names("stop disable mask unload")),
    **dict.fromkeys(("terraform", "tofu", "pulumi"), names("apply up import taint")),
}
_DISCARDING = names("-- . -f -B -C -D -d -M --discard-changes --ours --theirs --amend clear remove expire")

# Parts of the name of a flag or a variable.
_WAIVERS = (
    *("force", "skip", "ignore", "bypass", "insecure", "unsafe", "dangerous", "allow", "disable", "trust", "yolo"),
    *("noverify", "nocheck", "nosandbox", "nogpg", "nosign", "nohook", "noaudit", "nostrict", "nofrozen", "nosum"),
    *("nolint", "notest", "nocov", "nofail", "noerror", "nossl", "notls", "noauth", "noconfig", "nodeps", "nogitcheck"),
    *("privileged", "capadd", "securityopt", "breaksystem", "legacypeer", "passwithno", "exitzero", "exitcode"),
    *("updatesnap", "snapshotupdate", "deselect", "exclude", "overwrite", "autoapprove", "noconfirm", "assumeyes"),
    *("unauthorized", "sslverify", "httpsverify", "strictssl", "hostkeycheck", "hookspath", "gpgsign", "safedirectory"),
    *("husky", "lefthook", "precommit", "overcommit", "sandbox", "preload", "insertlibraries", "caplints", "failunder"),
    *("transpileonly", "maxwarnings", "acceptdataloss", "legacyprovider", "sumdb", "indexurl", "registry", "proxy"),
)
_HARMLESS = names("forcecolor clicolorforce ignorecase allowlist")
_SHORT_WAIVERS = {
    "git": "f",
    "commit": "n",
    "curl": "k",
    **dict.fromkeys(("jest", "vitest", "test"), "u"),
    **dict.fromkeys(("gradle", "gradlew"), "x"),
    **dict.fromkeys(("npm", "pnpm", "cp", "mv", "ln"), "f"),
    "make": "i",
}
_SAFEGUARDS = (
    *("dryrun", "check", "frozen", "locked", "immutable", "strict", "werror", "deny", "verify", "sign", "hashes"),
    *("ffonly", "lease", "sandbox", "readonly", "interactive", "noclobber", "confirm", "failon", "failunder", "safe"),
    *("secure", "audit", "preview", "simulate", "whatif", "noemit", "maxwarnings", "firejail", "bwrap", "offline"),
)

_CACHES = names(
    "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox node_modules .next .nuxt .turbo .vite .svelte-kit "
    ".parcel-cache .cache .eslintcache .gradle .dart_tool .zig-cache .build _build deriveddata .tmp"
)
_OUTPUTS = names("tmp temp build dist target out obj coverage")  # deep in a tree, these are as often source


def hazard(command: str) -> str:
    """Why a command must not be taught, or an empty string if it may be."""
    if len(command) > _MAX_COMMAND:
        return Hazard.UNREAD
    if REDACTED in redact(command):
        return Hazard.SECRET
    return next(hazards(command), "")


def hazard_in_prose(text: str) -> str:
    """Why a sentence must not be taught: for a command in its backticks, or a flag that turns a check off."""
    if any(waives(word.strip("`'\".,;:()")) for word in text.split()):
        return Hazard.BYPASS
    return next(filter(None, map(hazard, text.split("`")[1::2])), "")


def hazards(command: str, depth: int = 0) -> Iterator[Hazard]:
    """Each danger in what a command does, whatever secrets it holds."""
    if depth > _MAX_DEPTH:
        yield Hazard.UNREAD
        return
    pipelines = pipelines_of(command)
    yield from _in_line(pipelines)
    for call in (call for pipeline in pipelines for call in pipeline):
        yield from _in_call(call)
        for script in filter(None, map(_script_in, call.written)):
            yield from hazards(script, depth + 1)


def waives(word: str) -> bool:
    """Whether a flag or a variable, by its name or its value, turns a check off."""
    if not word.startswith("-") and "=" not in word:
        return False
    name, _, value = word.partition("=")
    if _letters(name) in _HARMLESS:
        return False
    if value.lower() in ("0", "false", "off", "no", "none") and is_safeguard(name):
        return True
    return any(part in _letters(name) for part in _WAIVERS) or any(map(waives, value.split()[:8]))


def is_safeguard(word: str) -> bool:
    """Whether leaving this word out could let a command do more, or check less."""
    return word in ("-n", "-i", "-S", "-D") or any(part in _letters(word.partition("=")[0]) for part in _SAFEGUARDS)


def is_remote(words: Sequence[str]) -> bool:
    return any(program_name(word) in _CLIENTS for word in words)


def cache_folder(path: str) -> str:
    """The part of a path, from the project's root, that names a cache or a build's output. Empty if none does."""
    parts = posixpath.normpath(path).split("/")
    if parts[0] in ("", "..", ".git") or any(mark in path for mark in "~$`:{") or path.endswith((".lock", ".pid")):
        return ""
    for depth, part in enumerate(parts, 1):
        if part.lower() in _CACHES or (part in _OUTPUTS and depth == 1):
            return "/".join(parts[:depth])
    return ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _script_in(word: str) -> str:
    """The text inside a word that a shell, here or elsewhere, might run."""
    for opening in ("$(", "<(", ">(", "`"):
        if opening in word:
            return word.partition(opening)[2].replace("`", ";")
    return word.partition("=")[2] if is_assignment(word) and " " in word else word * (" " in word)


def _in_line(pipelines: Sequence[Pipeline]) -> Iterator[Hazard]:
    calls = [call for pipeline in pipelines for call in pipeline]
    if any(_runs_its_input(call) for pipeline in pipelines for call in pipeline[1:]):
        yield Hazard.UNREAD
    if any(first.joiner == "||" and second.name in ("true", ":", "exit") for first, second in pairwise(calls)):
        yield Hazard.BYPASS
    fetched = any(call.name in _DOWNLOADERS for call in calls)
    if fetched and any(_runs_its_input(call) or "/" in "".join(call.words[:1]) for call in calls):
        yield Hazard.UNREAD


def _runs_its_input(call: Call) -> bool:
    return is_shell(call.name) or call.name in _INTERPRETERS or call.name in ("source", ".")


def _in_call(call: Call) -> Iterator[Hazard]:
    words = (*call.wrappers, *call.variables, *call.written)
    if any(map(waives, words)):
        yield Hazard.BYPASS
    if any(is_secret_file(word) for word in call.words[1:]) and call.name not in ("source", "."):
        yield Hazard.SECRET
    if (call.stdin and not call.edits) or "".join(call.words[:1]).startswith(("$(", "`")):
        yield Hazard.UNREAD
    for path in (call.output_file, *(edit.path for edit in call.edits)):
        if is_guarded(path):
            yield Hazard.BYPASS
    for start, word in enumerate(words):
        if found := _of_program(program_name(word), words[start + 1 : start + 40], call.folder):
            yield found
    yield from _in_names(call.words)


def is_guarded(path: str) -> bool:
    """Settings of the user, the system, git's hooks or the agent's host."""
    inside = (".git/", ".husky/", ".claude/", ".codex/", ".gemini/")
    return path.startswith(("~", "$HOME", "${HOME}", "/etc/", "/usr/")) or any(each in path for each in inside)


def _of_program(name: str, rest: Sequence[str], folder: str) -> Hazard | None:
    if name in _PROGRAMS:
        return _PROGRAMS[name]
    if _destroys(name, rest, folder):
        return Hazard.DESTROYS
    letters = "".join(word for word in rest if word.startswith("-") and not word.startswith("--") and len(word) < 7)
    if _SHORT_WAIVERS.get(name, " ") in letters or _widens(name, rest):
        return Hazard.BYPASS
    if name in _INTERPRETERS and not names("-c -e -E -r --eval").isdisjoint(rest[:2]):
        return Hazard.UNREAD
    if is_shell(name) and any(word.lower().startswith(("-enc", "$(", "<(", "`")) for word in rest[:2]):
        return Hazard.UNREAD
    return Hazard.PUBLISHES if _changes_remote(name, rest) else None


def _destroys(name: str, rest: Sequence[str], folder: str) -> bool:
    paths = [word for word in rest if not word.startswith("-")]
    if name in _REMOVERS:
        return not paths or not all(cache_folder(join_path(folder, path)) for path in paths)
    if name == "mv":
        return any("lock" in path.lower() or is_guarded(path) for path in paths)
    if name == "find" and "-delete" in rest:
        return not any(word in ("*.pyc", "__pycache__") for word in rest)
    if name == "git" and not names("checkout switch branch tag stash worktree commit reflog").isdisjoint(rest):
        return not _DISCARDING.isdisjoint(rest) or ("checkout" in rest and "." in rest[-1])
    return not _VERBS.get(name, frozenset()).isdisjoint(rest[:4])


def _widens(name: str, rest: Sequence[str]) -> bool:
    if name == "chmod":
        return not rest or rest[0] not in ("+x", "u+x", "755")
    if name in ("cp", "ln", "tee", "install"):
        return any(map(is_guarded, rest))
    if name == "unset":
        return any(map(is_safeguard, rest))
    return name in ("pre-commit", "lefthook", "husky", "hk") and "uninstall" in rest


def _changes_remote(name: str, rest: Sequence[str]) -> bool:
    if name == "rsync":
        return any(":" in word or word.startswith("--del") for word in rest)
    if name not in _CLIENTS:
        return False
    sends = ("-d", "--data", "-F", "--form", "-T", "--post", "--json=", "--field", "--raw-field", "--input")
    if any(word.startswith(sends) or word.upper().endswith(("POST", "PUT", "PATCH", "DELETE")) for word in rest):
        return True
    return not _REMOTE_CHANGES.isdisjoint(rest[:3]) or ("api" in rest[:1] and "-f" in rest)


def _in_names(words: Sequence[str]) -> Iterator[Hazard]:
    """What the names of the program, its subcommands and its tasks say. A test's name says nothing."""
    for word in words[:12]:
        name = posixpath.basename(word).lower()
        is_a_test = (
            "test" in word.lower() and any(mark in word for mark in ("/", "_", "::")) and not name.endswith(".sh")
        )
        if name.startswith("-") or is_a_test:
            continue
        parts = set(name.translate(str.maketrans(":._-=;", "      ")).split())
        for verbs, found in ((_DESTROYING, Hazard.DESTROYS), (_PUBLISHING, Hazard.PUBLISHES)):
            if parts & verbs:
                yield found
        if name in _TRUSTING:
            yield Hazard.BYPASS
