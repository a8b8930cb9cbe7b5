import json
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from ruamel.yaml import YAML

from tests.support import VLK_CORE, query
from vlk.configs import files
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.hosts.claude.setup import EVENTS
from vlk.hosts.registry import host_named
from vlk.install import installer
from vlk.install.installer import HOSTS
from vlk.model import VlkError

MINE = '{"hooks": [{"type": "command", "command": "notify"}]}'
SETTINGS = {
    ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": { }\n}',
    ".claude/settings.json": '{\n\t"permissions": {"allow": ["Read"]},\n\t"hooks": {"Stop": [' + MINE + "]}\n}\n",
    ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.docs]\ncommand = "docs" # why',
    ".codex/hooks.json": '{"hooks": {"Stop": [' + MINE + "]}}\n",
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "theme": "dark",\n}\n',
    ".hermes/config.yaml": "# mine\nmcp_discovery_timeout: 2  # quick\nplugins:\n    enabled:\n    - notes\n",
    ".gemini/settings.json": '{\n  "ui": {} /* mine */\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"notes": {"command": "notes"}}}\n',
    ".qwen/settings.json": '{\n  "$version": 4\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "./ring.sh"}]}}\n',
}


def tree(home):
    """Everything but Vlk's own data."""
    paths = (path for path in home.rglob("*") if ".local" not in path.parts and "Library" not in path.parts)
    return {str(path.relative_to(home)): path.is_file() and path.read_bytes() for path in paths}


def load(path):
    return json.loads(path.read_text())


@pytest.fixture
def settled(home, save):
    for name, text in SETTINGS.items():
        save(name, text)
    return tree(home)


def test_every_host_gets_absolute_paths_and_one_database(run, home):
    output = run("install", *HOSTS, "--database", "memory.db")
    launch = Launch(VLK_CORE, str(home / "memory.db"), sys.executable)
    for host in installer.every_host():
        assert [(server.name, server.words) for server in host.servers(SetupDraft())] == [
            ("vlk", [*launch.server(), "--tools", "core"])
        ]
        expected = [launch.hook(host.name)] if host_named(host.name).has_hooks else []
        assert [hook.words for hook in host.hooks(SetupDraft())] == expected
    assert list(load(home / ".claude/settings.json")["hooks"]) == list(EVENTS)
    assert load(home / ".gemini/settings.json")["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 3000
    assert "VLK_CAPTURE_TRANSCRIPTS=0" in output
    assert "until you trust them" in output


def test_with_no_name_it_finds_the_hosts_by_folder_or_program(run, home, save):
    assert "Found none" in run("install", status=1)
    (home / ".codex").mkdir()
    save("bin/gemini", "").chmod(0o755)
    run("install")
    assert [host.name for host in installer.every_host() if installer.is_set_up(host, SetupDraft())] == [
        "codex",
        "gemini",
    ]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "notepad"])
def test_installing_twice_changes_nothing_and_uninstalling_restores_the_bytes(run, home, save, saved):
    for name, text in SETTINGS.items():
        save(name, saved(text))
    before = tree(home)
    run("install")
    installed = tree(home)
    assert all(installed[name] != before[name] for name in SETTINGS)
    assert all(installed[name].count(b"\n") * (saved is not str) == installed[name].count(b"\r\n") for name in SETTINGS)
    assert run("install").count("already set up") == len(HOSTS) - 1  # Claude Desktop is absent
    assert tree(home) == installed
    run("install", "--database", home / ".local/moved.db")
    run("uninstall")
    assert tree(home) == before
    assert query(home / ".local/moved.db", "SELECT count(*) FROM agent_timeline") == [(0,)]


def test_uninstalling_from_an_empty_home_leaves_it_empty(run, home, save):
    run("install", *HOSTS)
    save(".hermes/plugins/vlk/__pycache__/__init__.cpython-311.pyc", "")
    run("uninstall")
    assert tree(home) == {}
    assert "not set up in any host" in run("uninstall")


def test_what_the_user_changed_in_between_survives_uninstalling(run, home, settled):
    edits = [("mine", "still mine"), ("notify", "ring"), ("Startups", "Runs")]

    def edited(data):
        for old, new in edits:
            data = data and data.replace(old.encode(), new.encode())
        return data

    run("install")
    for name in SETTINGS:
        (home / name).write_bytes(edited((home / name).read_bytes()))
    run("uninstall")
    expected = {name: edited(data) for name, data in settled.items()}
    expected[".claude.json"] = expected[".claude.json"].replace(b"{ }", b"{}")
    expected[".codex/config.toml"] += b"\n"
    assert tree(home) == expected


def test_a_permission_that_was_there_before_stays(run, save):
    path = save(".claude/settings.json", '{"permissions": {"allow": ["mcp__vlk"]}}')
    run("install")
    path.write_text(path.read_text() + "\n")
    run("uninstall")
    assert load(path) == {"permissions": {"allow": ["mcp__vlk"]}}


def test_a_dry_run_shows_a_diff_without_secrets_and_writes_nothing(run, home, save):
    key = "ghp_" + "a1B2" * 9
    save(".codex/config.toml", f'[mcp_servers.hub.env]\nGITHUB_TOKEN = "{key}"\n')
    before = sorted(home.rglob("*")), tree(home)
    output = run("install", "--dry-run")
    assert "+[mcp_servers.vlk]" in output
    assert "GITHUB_TOKEN" in output
    assert key not in output
    assert (sorted(home.rglob("*")), tree(home)) == before
    run("install")
    installed = tree(home)
    assert "-[mcp_servers.vlk]" in run("uninstall", "--dry-run")
    assert tree(home) == installed


def test_each_file_is_backed_up_for_its_owner_alone(run, settled):
    run("install")
    backups = list(files.backups_folder().iterdir())
    assert sorted(path.read_text() for path in backups) == sorted(SETTINGS.values())
    assert {path.stat().st_mode & 0o777 for path in backups} == {0o600}


def test_a_linked_dotfile_stays_a_link_and_keeps_its_mode(run, home, save):
    real = save("dotfiles/gemini.json", "{}\n")
    real.chmod(0o640)
    (home / ".gemini").mkdir()
    (link := home / ".gemini/settings.json").symlink_to("../dotfiles/gemini.json")
    run("install")
    assert link.is_symlink()
    assert "vlk" in load(real)["mcpServers"]
    run("uninstall")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "{}\n", 0o640)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', "line 3"),
        ('{"hooks": []}', "hooks must be a table"),
        ('{"hooks": {"Stop": {}}}', "hooks.Stop must be a list"),
        ("{}".encode("utf-16"), "UTF-16"),
        (b'{\n"a": "caf\xe9"}', "not UTF-8 on line 2"),
    ],
)
def test_a_bad_file_stops_its_host_untouched_and_no_other(run, home, save, content, cause):
    path = save(".claude/settings.json", content)
    before = path.read_bytes()
    output = run("install", "claude", "gemini", status=1)
    assert cause in output
    assert str(path) in output
    assert path.read_bytes() == before
    assert not (home / ".claude.json").exists()
    assert (home / ".gemini/settings.json").exists()


def test_a_read_only_file_is_refused_before_anything_is_written(run, home, save):
    save(".claude/settings.json", "{}").chmod(0o444)
    assert "read-only" in run("install", status=1)
    assert not (home / ".claude.json").exists()


def test_a_file_that_the_host_rewrote_meanwhile_is_left_alone(save):
    path = save(".claude.json", "{}")
    plan = installer.plan_install(HOSTS["claude"](), Launch(VLK_CORE, "/data/vlk.db"))
    path.write_text('{"a": 1}')
    with pytest.raises(VlkError, match="changed while"):
        plan.apply()
    assert load(path) == {"a": 1}


def test_paths_with_spaces_and_quotes_survive_the_shell_and_the_plugin(run, home, monkeypatch):
    (folder := home / 'it\'s a "b" & $(c) 😀').mkdir()
    monkeypatch.setattr(sys, "argv", [shutil.copy(VLK_CORE, folder)])
    run("install", *HOSTS, "--state-dir", folder)
    for hook in (hook for host in installer.every_host() for hook in host.hooks(SetupDraft())):
        reply = subprocess.run(hook.start, input=b'{"vlk_probe": true}', capture_output=True).stdout
        assert json.loads(reply) == {"vlk_probe": "ok", "database": str(folder / "vlk.db")}
    exec((home / ".hermes/plugins/vlk/__init__.py").read_text(), plugin := {})
    assert plugin["COMMAND"][3] == str(folder / "vlk-core")


def test_once_the_program_is_deleted_no_hook_fails(run, home, monkeypatch):
    monkeypatch.setattr(sys, "argv", [shutil.copy(VLK_CORE, home)])
    run("install", "claude", "codex", "gemini")
    (home / "vlk-core").unlink()
    hooks = {name: HOSTS[name]().hooks(SetupDraft())[0] for name in ("claude", "codex", "gemini")}
    statuses = {name: subprocess.run(hook.start, capture_output=True).returncode for name, hook in hooks.items()}
    assert statuses == {"claude": 0, "codex": 0, "gemini": 0}


@pytest.mark.parametrize(
    "database", ["sqlite::memory:", "sqlite:a.db?mode=ro", "postgres://h/db", "${X}/a.db", "app.db"]
)
def test_a_database_that_hosts_could_not_share_is_refused(run, home, database):
    query(home / "app.db", "CREATE TABLE users (id)")
    run("install", "gemini", "--database", database, status=1)
    assert not (home / ".gemini").exists()


def test_a_vlk2_entry_is_taken_over_with_its_database_and_settings(run, home, save):
    old = 'mcp_servers:\n  memory:\n    command: vlk2\n    timeout: 9\n    env:\n      VLK_PROJECT: "on"\n'
    path = save(".hermes/config.yaml", old + "      DATABASE_URL: sqlite:~/old/vlk.db?mode=rwc\n")
    output = run("install", "hermes", "codex")
    assert "Takes over the server memory" in output
    assert "Hooks do not see the server's VLK_PROJECT" in output
    assert f"There was no file at {home / 'old/vlk.db'}" in output
    arguments = Launch(VLK_CORE, str(home / "old/vlk.db"), sys.executable).server()[1:]
    entry = {"command": sys.executable, "timeout": 9, "env": {"VLK_PROJECT": "on"}, "args": arguments}
    assert YAML(typ="safe").load(path)["mcp_servers"] == {"vlk": entry}
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["vlk"]["args"][:-2] == arguments
    run("uninstall")
    assert path.read_text().startswith(old)


def test_hosts_with_different_databases_keep_them(run, home, save):
    (home / "work").mkdir()
    save(".claude.json", json.dumps({"mcpServers": {"vlk": {"command": "vlk-core", "args": ["--state-dir=~/a"]}}}))
    entry = {"command": "vlk2", "cwd": str(home / "work"), "env": {"DATABASE_URL": "sqlite:b.db"}}
    save(".gemini/settings.json", json.dumps({"mcpServers": {"vlk2": entry}}))
    assert "Keeps its own database" in run("install", "claude", "gemini")
    databases = [installer.database_of(HOSTS[name]()) for name in ("claude", "gemini")]
    assert databases == [str(home / "a/vlk.db"), str(home / "work/b.db")]
    assert f"{databases[1]} stays there, unused" in run("install", "claude", "gemini", "--database", databases[0])
    assert installer.database_of(HOSTS["gemini"]()) == databases[0]


def test_a_server_that_claude_keeps_for_one_project_is_named_and_left(run, save):
    projects = {"/src/shop": {"mcpServers": {"memory": {"command": "vlk2"}}}}
    path = save(".claude.json", json.dumps({"projects": projects}))
    assert "claude mcp remove memory --scope local" in run("install", "claude")
    assert load(path)["projects"] == projects


def test_hooks_set_by_hand_are_replaced_and_their_neighbours_kept(run, save):
    shared = [{"type": "command", "command": command} for command in ("vlk-core hook claude", "lint")]
    path = save(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": shared}]}}))
    run("install")
    assert [len(group["hooks"]) for group in load(path)["hooks"]["Stop"]] == [1, 1]
    run("uninstall")
    assert load(path) == {"hooks": {"Stop": [{"hooks": shared[1:]}]}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".gemini/settings.json", '{"mcpServers": {"vlk": {"httpUrl": "http://localhost/mcp"}}}'),
        (".config/opencode/plugins/vlk.js", "export const Mine = async () => ({})\n"),
    ],
)
def test_something_else_called_vlk_is_neither_replaced_nor_removed(run, home, save, name, content):
    save(name, content)
    before = tree(home)
    run("install", status=1)
    run("uninstall")
    assert tree(home) == before


def test_codex_goes_on_trusting_the_users_hooks_after_vlks_are_gone(run, home):
    run("install", "codex")
    hooks, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    (data := load(hooks))["hooks"]["Stop"].append(json.loads(MINE))
    hooks.write_text(json.dumps(data))
    trust = (f'\n[hooks.state."{hooks}:stop:{group}:0"]\ntrusted_hash = "h{group}"\n' for group in (0, 1))
    config.write_text(config.read_text() + "".join(trust))
    run("uninstall")
    assert tomllib.loads(config.read_text()) == {"hooks": {"state": {f"{hooks}:stop:0:0": {"trusted_hash": "h1"}}}}


@pytest.mark.parametrize(
    ("host", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/vlk.js"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_hosts_own_home_variable_is_honoured(run, home, tmp_path, monkeypatch, host, variable, file):
    monkeypatch.setenv(variable, str(tmp_path))
    run("install", host)
    assert (tmp_path / file).exists()
    assert tree(home) == {}


def test_hermes_is_set_up_in_its_active_profile(run, home, save):
    save(".hermes/active_profile", "work\n")
    (home / ".hermes/profiles/work").mkdir(parents=True)
    run("install")
    assert (home / ".hermes/profiles/work/plugins/vlk/plugin.yaml").exists()


def test_a_project_install_stays_inside_the_repository(run, home, save, monkeypatch):
    assert "home folder" in run("install", "claude", "--project", status=1)
    save("shop/.git/HEAD", "")
    monkeypatch.chdir(save("shop/src/a.py", "").parent)
    before = tree(home)
    assert "Leave out --project" in run("install", "hermes", "--project", status=1)
    run("install", "claude", "codex", "opencode", "gemini", "--project")
    assert {name.removeprefix("shop/") for name, data in tree(home).items() if data} == {
        *(".mcp.json", ".claude/settings.local.json", ".codex/config.toml", ".codex/hooks.json"),
        *("opencode.json", ".opencode/plugins/vlk.js", ".gemini/settings.json"),
    }
    run("uninstall", "--project")
    assert tree(home) == before


def test_commands_open_the_database_that_the_hosts_were_given_for_as_long_as_one_uses_it(run, home, monkeypatch):
    def opened():
        return json.loads(run("config", "--json"))["database"]["value"]

    default, given = opened(), str(home / "my notes.db")
    run("install", "claude", "--database", given, "--dry-run")
    assert opened() == default
    assert "give them --database" not in run("install", "claude", "gemini", "--database", given)
    run("uninstall", "claude")
    assert opened() == given
    with monkeypatch.context() as shell:
        shell.setenv("VLK_DATABASE_URL", "other.db")
        assert "your agents write to ~/my notes.db" in run("status")
    run("uninstall")
    assert opened() == default


def test_taking_over_a_rust_database_says_so_and_status_then_shows_it(run, home, save):
    query(home / "old.db", "CREATE TABLE memory_contents (id, raw_log, file_context, tool_payload)")
    columns = "id, content_id, session_id, sequence_order, temporal_state, learning_summary, created_at"
    query(home / "old.db", f"CREATE TABLE agent_timeline ({columns})")
    save(".hermes/config.yaml", "mcp_servers:\n  vlk2: {command: vlk2, env: {DATABASE_URL: 'sqlite:~/old.db'}}\n")
    output = run("install")
    assert "The file as it was is ~/old.db.vlk2-backup" in output
    assert f"not on your PATH, so wherever Vlk says `vlk-core`, type `{shlex.quote(VLK_CORE)}`" in output
    assert "Adopted" in run("status")


def test_a_broken_setting_does_not_keep_anyone_from_uninstalling(run, monkeypatch):
    run("install", "claude")
    monkeypatch.setenv("VLK_TOKEN_BUDGET", "plenty")
    assert "Claude Code: removed" in run("uninstall")


@pytest.mark.parametrize(("name", "event"), [("cursor", "stop"), ("copilot", "agentStop")])
def test_a_flat_list_of_hooks_keeps_the_users_own_through_the_guard_and_uninstalling(run, save, name, event):
    file, mine = HOSTS[name]().hooks_file, {"command": "./ring.sh"}
    run("install", name, "--guard")
    hooks = load(file)["hooks"]
    assert "matcher" in hooks["preToolUse"][0] and "--guard" in hooks["preToolUse"][0]["command"]
    save(file, json.dumps({"version": 1, "hooks": hooks | {event: [mine, *hooks[event], mine]}}))
    run("install", name, "--no-guard")
    assert "--guard" not in file.read_text()
    assert [entry == mine for entry in load(file)["hooks"][event]] == [True, False, True]
    run("uninstall", name)
    assert load(file) == {"version": 1, "hooks": {event: [mine, mine]}}
