"""What Vlk never teaches: a way round a safeguard, or anything that is costly to get wrong.

A false alarm costs only silence, so every word is tried as the start of a command. That sees through wrappers that
Vlk does not know, such as `mise x -- rm -rf src` and `ssh host reboot`.
"""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from vlk.commands.pipelines import Call, Pipeline, join_path, pipelines_of
from vlk.commands.programs import SEARCHES, operands
from vlk.commands.waivers import any_waives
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
_MAX_ARGUMENTS = 40

_PROGRAMS = {
    name: found
    for found, text in {
        Hazard.BYPASS: "sudo sudo-rs sudoedit doas su sg newgrp run0 pkexec runas gsudo setpriv unshare nsenter chroot "
        "systemd-run flatpak-spawn chown chgrp setfacl icacls takeown chattr xattr umask mount sysctl setarch setcap "
        "setenforce usermod visudo spctl csrutil set-executionpolicy iptables ufw crontab ssh-keygen",
        Hazard.DESTROYS: "kill pkill killall gkill fkill taskkill stop-process spps fuser shred dd mkfs wipefs "
        "truncate clear-content reboot shutdown dropdb dropuser flushall flushdb",
        Hazard.PUBLISHES: "scp sftp vercel netlify goreleaser ansible-playbook",
        Hazard.UNREAD: "eval iex invoke-expression alias",
        Hazard.SECRET: "printenv find-generic-password",
    }.items()
    for name in text.split()
}
_REMOVERS = names("rm grm rmdir unlink del erase rd ri remove-item rimraf trash")
_INTERPRETERS = names("python node deno bun perl ruby php lua osascript")
_DATABASES = names("psql mysql mariadb sqlite3 sqlcmd duckdb mongo mongosh redis-cli")
_DOWNLOADERS = names("curl wget iwr irm invoke-webrequest invoke-restmethod")
_WEB_CLIENTS = _DOWNLOADERS | names("http https xh")
# A service's client has too many ways to change something, so it is its ways to read that are listed.
_SERVICE_CLIENTS = names(
    "gh glab aws gcloud az doctl kubectl oc helm fly flyctl heroku firebase wrangler terraform terragrunt tofu pulumi "
    "cdk"
)
_READING = names(
    "view list ls get describe show status logs log diff checks search watch top download clone checkout api version "
    "help plan preview synth validate fmt init lint template test build dev types emulators"
)
_SENDING = ("-d", "--data", "-F", "--form", "-T", "--post", "--json", "--field", "--raw-field", "--input")

# Parts of the name of a subcommand, script or task, as in `db:reset`, `publishPlugin` or `deploy-prod.sh`.
_NAMES = {
    Hazard.DESTROYS: names(
        "destroy drop reset wipe purge nuke prune flush fresh delete remove uninstall distclean unlock rollback "
        "downgrade revert abandon discard kill stop terminate down forget"
    ),
    Hazard.PUBLISHES: names("publish unpublish deploy release ship push upload promote rollout yank prod production"),
    Hazard.BYPASS: names("trust allow approve"),
}
# The subcommands and flags of one program that do so too.
_DESTROYING = {
    "git": names(
        "clean restore rm rebase filter-branch filter-repo update-ref update-index read-tree gc deinit set-url --abort "
        "--delete --amend --ours --theirs ours theirs -Xours -Xtheirs"
    ),
    **dict.fromkeys(("hg", "svn", "jj"), names("-C --clean restore strip undo")),
    **dict.fromkeys(("docker", "podman", "docker-compose"), names("rm rmi")),
    **dict.fromkeys(("systemctl", "service", "launchctl", "pm2"), names("disable mask unload")),
    **dict.fromkeys(("gradle", "gradlew"), names("--stop")),
    "insta": names("accept"),
    "flyway": names("clean repair"),
    "alembic": names("stamp"),
    "migrate": names("zero resolve"),
    "rsync": names("--remove-source-files --delete --delete-after --delete-before --del"),
}
_PUBLISHING = {
    "git": names("push send-email"),
    "svn": names("commit ci"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), names("dist-tag deprecate owner patch minor major")),
}
_DISCARDING = names("-- . -f -p -B -C -D -d -M --discard-changes clear expire")
_SILENT = ((), (":",), ("true",), ("echo",), ("echo", ""), ("cat", "/dev/null"))  # sent to a file, they empty it
_WRITING_SQL = names("update insert alter truncate grant del set")
_SHORT_WAIVERS = {
    **dict.fromkeys(("git", "npm", "pnpm", "cp", "mv", "ln"), "f"),
    **dict.fromkeys(("jest", "vitest", "test"), "u"),
    **dict.fromkeys(("gradle", "gradlew"), "x"),
    **dict.fromkeys(("make", "pip"), "i"),
    **dict.fromkeys(("gemini", "qwen"), "y"),
    "commit": "n",
    "curl": "k",
    "deno": "A",
    "codex": "a",
}

_CACHES = names(
    "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox node_modules .next .nuxt .turbo .vite .svelte-kit "
    ".parcel-cache .cache .eslintcache .gradle .dart_tool .zig-cache .build _build deriveddata .tmp"
)
_OUTPUTS = names("tmp temp build dist target out obj coverage")  # deep in a tree, these are as often source
_CLAIMS = names("lock locks lck pid pids sock socket sockets")  # a running process's
_CHOOSING = names("-k -t -run --filter --json --config --configuration")  # flags whose value names no deed


def hazard(command: str) -> str:
    """Why a command must not be taught, or an empty string if it may be."""
    if len(command) > _MAX_COMMAND:
        return Hazard.UNREAD
    if REDACTED in redact(command):
        return Hazard.SECRET
    return next(hazards(command), "")


def hazard_in_prose(text: str) -> str:
    """Why a sentence must not be taught: for a command in it, in backticks or bare, or a flag that is a waiver."""
    words = tuple(word.strip("`'\",;:()").removesuffix(".") for word in text.split())
    if any_waives(words):
        return Hazard.BYPASS
    if any(before == "|" and _runs_its_input(word) for before, word in pairwise(words)):
        return Hazard.UNREAD
    quoted = filter(None, map(hazard, text.split("`")[1::2]))
    return next(quoted, "") or next(_of_programs([word for word in words if word not in _SERVICE_CLIENTS], ""), "")


def hazards(command: str, depth: int = 0) -> Iterator[Hazard]:
    """Each danger in what a command does, whatever secrets it holds."""
    if depth > _MAX_DEPTH:
        yield Hazard.UNREAD
        return
    pipelines = pipelines_of(command)
    yield from _in_line(pipelines)
    for call in (call for pipeline in pipelines for call in pipeline):
        yield from _in_call(call)
        if depth == 0 and _is_computed("".join(call.words[:1])):  # deeper down it is as often a pattern or a query
            yield Hazard.UNREAD
        for script in filter(None, map(_script_in, call.written)):
            yield from hazards(script, depth + 1)


def is_remote(words: Sequence[str]) -> bool:
    return any(name in _WEB_CLIENTS or name in _SERVICE_CLIENTS or name == "ssh" for name in map(program_name, words))


def is_guarded(path: str) -> bool:
    """Settings of the user, the system, git's hooks or the agent's host."""
    outside = ("~", "$HOME", "${HOME}", "/etc/", "/usr/")
    inside = (".git/", ".husky/", ".githooks/", "pre-commit", "lefthook", "CODEOWNERS", ".vlk/")
    hosts = (".claude/", ".codex/", ".gemini/", ".cursor/", ".qwen/", ".opencode/", ".github/hooks/")
    return path.startswith(outside) or any(each in path.replace("\\", "/") for each in inside + hosts)


def cache_folder(path: str) -> str:
    """The part of a path, from the project's root, that names a cache or a build's output. Empty if none does."""
    parts = posixpath.normpath(path).split("/")
    if parts[0] in ("", "..", ".git") or any(mark in path for mark in "~$`:{") or _CLAIMS & _parts_of(path):
        return ""
    for depth, part in enumerate(parts, 1):
        if part.lower() in _CACHES or (part in _OUTPUTS and depth == 1):
            return "/".join(parts[:depth])
    return ""


def _parts_of(name: str) -> set[str]:
    """`db:reset`, `resetDb` and `RESET_DB` all have the same two."""
    apart = (" " * (before.islower() and char.isupper()) + char for before, char in pairwise(f" {name}"))
    return set("".join(char if char.isalnum() else " " for char in "".join(apart)).lower().split())


def _script_in(word: str) -> str:
    """The text inside a word that a shell, here or elsewhere, might run."""
    for opening in ("$(", "<(", ">(", "`", "=!"):
        if opening in word:
            return word.partition(opening)[2].replace("`", ";")
    if " " not in word:
        return ""
    return word.partition("=")[2] if is_assignment(word) else word


def _in_line(pipelines: Sequence[Pipeline]) -> Iterator[Hazard]:
    calls = [call for pipeline in pipelines for call in pipeline]
    if any(_runs_its_input(call.name) for pipeline in pipelines for call in pipeline[1:]):
        yield Hazard.UNREAD
    if any(map(_hides_failure, calls, calls[1:])):
        yield Hazard.BYPASS
    if any(call.name in _DOWNLOADERS for call in calls) and any(map(_uses_a_download, calls)):
        yield Hazard.UNREAD


def _runs_its_input(name: str) -> bool:
    return is_shell(name) or name in _INTERPRETERS or name in ("source", ".")


def _hides_failure(call: Call, following: Call) -> bool:
    if call.words == ("set", "+e") or (call.name, call.joiner) == ("yes", "|"):
        return True
    return call.joiner == "||" or following.words in (("true",), (":",), ("exit", "0"))


def _uses_a_download(call: Call) -> bool:
    return _runs_its_input(call.name) or call.name in ("chmod", "tar") or "/" in "".join(call.words[:1])


def _in_call(call: Call) -> Iterator[Hazard]:
    if any(map(is_guarded, (call.output_file, *(edit.path for edit in call.edits)))):
        yield Hazard.BYPASS
    if call.output_file and call.words in _SILENT:
        yield Hazard.DESTROYS
    if _shows_a_secret(call):
        yield Hazard.SECRET
    if _only_seeks(call):  # its own words are then no deeds
        call = call._replace(words=(), written=call.written[: -len(call.words)])
    words = (*call.wrappers, *call.variables, *call.written)
    if any_waives(words):
        yield Hazard.BYPASS
    if call.stdin and not call.edits:
        yield Hazard.UNREAD
    yield from _of_programs(words, call.folder)
    named = {part for word in _naming_words(call.words) for part in _deeds_in(word)}
    yield from (found for found, verbs in _NAMES.items() if named & verbs)
    if any(_parts_of(word.partition("=")[2]) & {"prod", "production"} for word in words):
        yield Hazard.PUBLISHES


def _only_seeks(call: Call) -> bool:
    if call.name == "git":
        return "".join(call.words[1:2]) in names("log diff show grep blame")
    return call.name in SEARCHES


def _shows_a_secret(call: Call) -> bool:
    if call.name in ("source", "."):
        return False
    read = call.words[1:-1] if call.name == "cp" else call.words[1:]
    return any(map(is_secret_file, read))


def _is_computed(program: str) -> bool:
    """Whether the shell works the program's name out, as from `$RM`, `{rm,src}` or `r\\m`."""
    if program.startswith(("$(", "`")) or program.replace("\\", "") in _REMOVERS - {program}:
        return True
    return any(mark in posixpath.basename(program) for mark in "${*?")


def _naming_words(words: Sequence[str]) -> Iterator[str]:
    """The names of the program, its subcommands and its tasks. A test's name says nothing, nor a package's."""
    for before, word in pairwise(["", *words[:16]]):
        is_a_test = "test" in word.lower() and any(mark in word for mark in ("/", "_", "::"))
        is_a_package = "test" in words[:3] and "/" in word
        is_a_script = not before or word.endswith(".sh")
        if word.startswith("-") or before in _CHOOSING or word == "Release":
            continue
        if is_a_script or not (is_a_test or is_a_package):
            yield posixpath.basename(word)


def _deeds_in(name: str) -> set[str]:
    """In `build:prod` and `assembleRelease` the second part is only the build's profile."""
    parts = _parts_of(name)
    return parts - names("release prod production") if parts & names("build assemble compile") else parts


def _of_programs(words: Sequence[str], folder: str) -> Iterator[Hazard]:
    for start, word in enumerate(words):
        name, rest = program_name(word), words[start + 1 : start + _MAX_ARGUMENTS]
        if name in _PROGRAMS:
            yield _PROGRAMS[name]
        elif _destroys(name, rest, folder):
            yield Hazard.DESTROYS
        elif _bypasses(name, rest):
            yield Hazard.BYPASS
        elif _is_given_code(name, rest):
            yield Hazard.UNREAD
        elif _changes_remote(name, rest):
            yield Hazard.PUBLISHES


def _destroys(name: str, rest: Sequence[str], folder: str) -> bool:
    paths = [word for word in rest if not word.startswith("-")]
    if name in _REMOVERS:
        return not paths or not all(cache_folder(join_path(folder, path)) for path in paths)
    if name == "mv":
        return any(map(_is_put_aside, paths))
    if name == "cp":
        return paths[:1] == ["/dev/null"]
    if name == "find" and "-delete" in rest:
        sought = {word for flag, word in pairwise(rest) if flag.endswith(("name", "path", "regex"))}
        return not sought or not sought <= {"*.pyc", "__pycache__"}
    if name in _DATABASES:
        return not _WRITING_SQL.isdisjoint(_parts_of(" ".join(rest)))
    if name == "git" and _git_discards(rest):
        return True
    return not _DESTROYING.get(name, frozenset()).isdisjoint(rest)


def _is_put_aside(path: str) -> bool:
    return is_guarded(path) or bool(_parts_of(path) & (_CLAIMS | names("bak backup old orig off disabled skip tmp")))


def _git_discards(rest: Sequence[str]) -> bool:
    verb, *given = operands(("git", *rest)) or [""]
    if verb == "stash":
        return given[:1] not in (["list"], ["show"], ["pop"], ["apply"])
    if verb == "checkout" and "-b" not in rest and (len(given) > 1 or "." in rest[-1]):
        return True
    return verb in names("checkout switch branch tag worktree reflog") and not _DISCARDING.isdisjoint(rest)


def _bypasses(name: str, rest: Sequence[str]) -> bool:
    if any(_SHORT_WAIVERS.get(name, " ") in word for word in rest if _is_short_flags(word)):
        return True
    if name == "chmod":
        return (
            not rest or rest[0] not in ("+x", "u+x", "755") or any(word[:1] == "-" or is_guarded(word) for word in rest)
        )
    if name in ("cp", "ln", "tee", "install"):
        return any(is_guarded(word) for word in rest if "/" in word)
    if name == "git" and "config" in rest:
        return len(operands(("git", *rest))) > 2 or "--unset" in rest
    return name in ("gh", "glab") and "auth" in rest and "status" not in rest


def _is_short_flags(word: str) -> bool:
    """As `-nm` is, and Go's `-run` is not."""
    return word[:1] == "-" and word[1:].isalpha() and len(word) < 7 and word not in ("-run", "-count", "-cpu", "-fuzz")


def _is_given_code(name: str, rest: Sequence[str]) -> bool:
    if name in _INTERPRETERS:
        own = takewhile(lambda word: word != "-m" and "." not in word[-4:], rest)
        return "".join(rest[:1]).startswith("-") and any(map(_takes_code, own))
    return _runs_its_input(name) and any(word.lower().startswith(("-enc", "$(", "<(", "`")) for word in rest[:2])


def _takes_code(flag: str) -> bool:
    return flag in ("--eval", "--print") or (_is_short_flags(flag) and flag[-1] in "ceErp")


def _changes_remote(name: str, rest: Sequence[str]) -> bool:
    if name == "rsync":
        return any(":" in word for word in rest)
    given = [word for word in operands((name, *takewhile("--".__ne__, rest))) if word != name]
    if name in _SERVICE_CLIENTS and given[:1] != ["api"]:
        verbs = {word.replace(":", "-").partition("-")[0] for word in given[:4]}
        return bool(given) and _READING.isdisjoint(verbs)
    if name in _WEB_CLIENTS or name in _SERVICE_CLIENTS:
        return _sends(name, rest)
    return not _PUBLISHING.get(name, frozenset()).isdisjoint(given[:2])


def _sends(name: str, rest: Sequence[str]) -> bool:
    if any(word.upper().endswith(("POST", "PUT", "PATCH", "DELETE")) for word in rest):
        return True
    if "GET" in rest:
        return False
    if name in ("http", "https", "xh"):
        return any(map(is_assignment, rest))
    letters = {letter for word in filter(_is_short_flags, rest) for letter in word}
    return any(word.startswith(_SENDING) for word in rest) or ("f" if name in _SERVICE_CLIENTS else "d") in letters
