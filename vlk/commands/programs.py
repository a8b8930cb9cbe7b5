"""What well-known programs do: look, change things, wait, or run something."""

from vlk.commands.wrappers import names, program_name, unwrap
from vlk.lean import Enum

Words = tuple[str, ...]


class Effect(Enum):
    NONE = "none"  # shell syntax, moving about, pausing
    LOOK = "look"
    EDIT = "edit"
    CHANGE = "change"
    RECORD = "record"  # version control's bookkeeping, which mends nothing
    RUN = "run"


MOVES = names("cd pushd chdir set-location sl push-location")
PRINTS = names("echo printf write-output write-host")
SEARCHES = names("grep egrep fgrep zgrep rg ag ack findstr select-string sls")
PAUSES = names("sleep start-sleep wait")
_INERT = MOVES | PAUSES | names("popd pop-location set shopt true false : exit clear fi done esac } { for case break")
_INERT |= names("continue return disown trap deactivate activate activate.ps1 do then else")
LOOKS = (
    PRINTS
    | SEARCHES
    | names(
        "cat zcat bat tac head tail less more nl ls ll dir tree eza find fd locate sed awk gawk wc diff cmp comm sort "
        "uniq cut tr rev paste column fold jq yq xxd od hexdump strings file stat du df free pwd which whereis where "
        "type command whoami id uname hostname date env printenv ps pgrep top lsof ss netstat realpath readlink "
        "basename dirname md5sum sha1sum sha256sum shasum man history journalctl dmesg tee test [ [[ seq read "
        "json.tool "
        "get-content gc get-childitem gci get-item get-location get-command get-process test-path select-object select "
        "where-object sort-object measure-object format-table format-list out-string out-null tee-object "
        "foreach-object out-host resolve-path write-error write-warning"
    )
)
_CHANGES = names(
    "rm rmdir unlink mv cp rsync mkdir touch truncate chmod chown chgrp ln install unzip gunzip export unset source . "
    "ulimit kill pkill killall createdb dropdb virtualenv venv ensurepip easy_install ldconfig update-alternatives "
    "dos2unix useradd usermod mount umount setx del erase rd md copy move ren taskkill remove-item copy-item move-item "
    "new-item rename-item stop-process start-service restart-service install-module"
)
_PACKAGE_MANAGERS = names(
    "pip pipx uv poetry pipenv pdm pixi rye conda mamba micromamba npm pnpm yarn bun deno corepack apt apt-get "
    "aptitude dnf yum zypper apk brew port snap choco winget scoop gem bundle composer cargo rustup go dotnet nuget "
    "vcpkg conan opam cabal stack mix cpanm luarocks flutter dart pod nvm fnm pyenv rbenv asdf mise sdk playwright"
)
PACKAGE_CHANGES = names(
    "install i ci add remove rm uninstall reinstall purge update upgrade up sync lock get require restore link unlink "
    "rebuild dedupe prune clean create init new venv use default enable tidy download vendor deps.get install-deps"
)
_PACKAGE_LOOKS = names("list ls show info view freeze search why outdated tree")
_PACKAGE_GROUPS = names("pip mod tool cache env toolchain target component pub python self")
_CONTAINERS = (
    "logs ps images inspect ls top stats",
    "up down start stop restart rm rmi pull kill prune create cp",
)
_CLUSTERS = ("logs get describe top list status history", "apply create delete scale patch install upgrade uninstall")
_SERVICES = ("status show cat list logs is-active list-units", "start stop restart reload enable disable daemon-reload")
# A program's subcommands that look, and those that change things.
_SUBCOMMANDS = {
    "git": (
        "log diff show status blame annotate grep ls-files ls-tree rev-parse rev-list reflog shortlog describe "
        "cat-file merge-base show-ref check-ignore fsck count-objects for-each-ref name-rev diff-tree",
        "checkout switch restore stash reset revert pull merge rebase cherry-pick clean clone rm mv submodule config "
        "init worktree am bisect",
    ),
    **dict.fromkeys(("docker", "podman", "docker-compose"), _CONTAINERS),
    **dict.fromkeys(("kubectl", "oc", "helm"), _CLUSTERS),
    **dict.fromkeys(("systemctl", "service", "supervisorctl", "pm2", "pg_ctl", "pg_ctlcluster"), _SERVICES),
    **dict.fromkeys(("terraform", "tofu"), ("show output", "init")),
    "alembic": ("history current heads", "upgrade downgrade stamp revision"),
    "prisma": ("", "generate migrate push"),
}
_GROUPS = names("compose container image volume network system db")
_VALUED = names("-C -c -f -n -p -D --file --prefix --namespace --context --filter --cwd --git-dir --profile --project")
_MIGRATIONS = names("migrate makemigrations db:migrate db:create db:reset db:setup db:seed migrate:latest ecto.migrate")
_BUILDERS = names("make ninja mvn mvnw gradle gradlew bazel sbt")
_FORMATTERS = names("black isort rustfmt")


def operands(words: Words) -> list[str]:
    """The arguments that are not flags, nor the values of the flags that commonly precede a subcommand."""
    pairs = zip(words, words[1:], strict=False)  # noqa: RUF007
    return [word for before, word in pairs if not word.startswith(("-", "+")) and before not in _VALUED]


def effect_of(words: Words) -> Effect:
    name = program_name(words[0])
    if is_namesake(words[0]):
        return Effect.RUN
    if name in _INERT or activates(name, words):
        return Effect.NONE
    if name in ("find", "fd"):
        return _effect_of_find(words)
    if name in LOOKS:
        return Effect.LOOK
    if name in _CHANGES:
        return Effect.CHANGE
    rest = operands(words)
    if name in _PACKAGE_MANAGERS:
        return _effect_of_package_manager(name, words, rest)
    if name in _SUBCOMMANDS:
        return _effect_of_subcommand(name, words, rest)
    if name == "gh" and rest[1:2] in (["view"], ["diff"], ["list"]):
        return Effect.LOOK
    return Effect.CHANGE if _changes(name, words, rest) else Effect.RUN


def is_namesake(program: str) -> bool:
    """A project's `bin/test` or `./diff`, which only shares its name with a system tool."""
    is_own = "/" in program.replace("\\", "/") and not program.startswith(("/bin/", "/usr/", "/opt/homebrew/", "/nix/"))
    return is_own and program_name(program) in LOOKS


def activates(name: str, words: Words) -> bool:
    if len(words) < 2:
        return False
    if name in ("source", "."):
        return program_name(words[1]).startswith(("activate", "conda.sh", "nvm.sh", ".bashrc", ".zshrc", ".profile"))
    return name in ("conda", "mamba", "micromamba", "pyenv") and words[1] in ("activate", "deactivate")


def _effect_of_find(words: Words) -> Effect:
    effects = {Effect.CHANGE} if "-delete" in words else set()
    for index, word in enumerate(words[:-1], 1):
        if word in ("-exec", "-execdir", "-ok", "--exec", "-x"):
            inner = unwrap(words[index : index + 8]).words
            effects.add(_effect_on_found(inner) if inner else Effect.RUN)
    return next((effect for effect in (Effect.RUN, Effect.CHANGE) if effect in effects), Effect.LOOK)


def _effect_on_found(words: Words) -> Effect:
    name = program_name(words[0])
    if name in ("sed", "perl") and edits_in_place(words):
        return Effect.CHANGE
    if name in _CHANGES:
        return Effect.CHANGE
    return Effect.LOOK if name in LOOKS else Effect.RUN


def edits_in_place(words: Words) -> bool:
    """For `sed` and `perl`: `-i`, `-i.bak`, `-pi` or `--in-place`."""
    return any(
        word.startswith("--in-place") or (word.startswith("-") and word[1:].lstrip("0nplaErszw7").startswith("i"))
        for word in words[1:]
    )


def _effect_of_package_manager(name: str, words: Words, rest: list[str]) -> Effect:
    if len(words) == 1 and name in ("yarn", "bundle"):
        return Effect.CHANGE
    verb = next((word for word in rest[:2] if word not in _PACKAGE_GROUPS), "")
    rewrites = verb in ("fmt", "fix") and "--check" not in words
    configures = rest[:2] == ["config", "set"]
    migrates = not _MIGRATIONS.isdisjoint(rest[:2])
    if any((verb in PACKAGE_CHANGES, rewrites, configures, migrates)):
        return Effect.CHANGE
    return Effect.LOOK if verb in _PACKAGE_LOOKS else Effect.RUN


def _effect_of_subcommand(name: str, words: Words, rest: list[str]) -> Effect:
    looks, changes = (each.split() for each in _SUBCOMMANDS[name])
    verbs = [word for word in rest if word not in _GROUPS] or [""]
    verb = verbs[-1] if name in ("service", "pg_ctlcluster") else verbs[0]
    if name == "git":
        if verb in ("add", "commit"):
            return Effect.RECORD
        lists = not names("list show status --list --get -l").isdisjoint(words)
        if lists and verb in ("stash", "worktree", "submodule", "config"):
            return Effect.LOOK
        if verb in ("branch", "remote", "tag"):
            return Effect.LOOK if len(verbs) == 1 else Effect.RECORD
    if verb == "exec" and name != "git":
        inside = words[words.index("--") + 1 :] if "--" in words else rest[rest.index("exec") + 2 :]
        return Effect.LOOK if inside and program_name(inside[0]) in LOOKS else Effect.RUN
    detaches = verb == "run" and not {"-d", "--detach"}.isdisjoint(words)
    if verb in changes or detaches:
        return Effect.CHANGE
    return Effect.LOOK if verb in looks else Effect.RUN


def _changes(name: str, words: Words, rest: list[str]) -> bool:
    if name in _BUILDERS:
        return bool(rest) and names("clean distclean").issuperset(rest)
    if "--fix" in words:
        return True
    if name in _FORMATTERS or (name == "ruff" and rest[:1] == ["format"]):
        return names("--check --check-only --diff --version").isdisjoint(words)
    if name in ("prettier", "gofmt", "goimports"):
        return not {"--write", "-w"}.isdisjoint(words)
    if name == "tar":
        return "x" in "".join(words[1:2])
    if name in ("pacman", "dpkg", "rpm"):
        return "".join(words[1:2]).startswith(("-S", "-R", "-U", "-i"))
    if name == "python":
        script = program_name(rest[0]) if rest else ""
        verbs = {"setup.py": names("install develop"), "manage.py": _MIGRATIONS}.get(script, frozenset())
        return not verbs.isdisjoint(rest[1:2])
    runners = names("manage.py django django-admin rails rake php knex flyway sqlx diesel")
    return name in runners and not _MIGRATIONS.isdisjoint(rest[:2])


def waits(words: Words) -> bool:
    """It pauses, follows a log, or asks after something that is still running."""
    name = program_name(words[0])
    rest = operands(words)[:2]
    if name in PAUSES or name.startswith(("wait-", "wait_")) or name == "pg_isready":
        return True
    if name == "timeout":
        return "/t" in words
    if name in ("gh", "glab", "kubectl", "oc", "docker", "aws", "cargo", "dotnet") and {"watch", "wait"} & set(rest):
        return True
    if rest in (["pr", "checks"], ["rollout", "status"]):
        return True
    if name in ("tail", "journalctl", "get-content") or "logs" in rest:
        return not names("-f -F --follow -Wait").isdisjoint(words)
    if name in ("kubectl", "tsc") and "-w" in words:
        return True
    return not {"--watch", "--watchAll"}.isdisjoint(words)
