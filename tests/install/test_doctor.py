import json
import subprocess
import sys

import pytest

from tests.hosts.hooking import answered_here
from tests.support import VLK_CORE, query
from vlk.capture.faults import log_fault
from vlk.configs.files import SetupDraft
from vlk.hosts.codex.setup import CodexSetup
from vlk.install import probe
from vlk.install.installer import HOSTS, remaining_faults


@pytest.fixture
def faults(run):
    def faults(*arguments):
        report = json.loads(run("doctor", "--json", *arguments, status=1))
        return [finding["text"] for finding in report if finding["level"] == "fault"]

    return faults


@pytest.fixture
def gemini(run, home, database):
    """Installs there, and returns a function that replaces the server's entry."""
    run("install", "gemini", "--database", database)

    def serve_with(command, *arguments):
        path = home / ".gemini/settings.json"
        servers = {"vlk2": {"command": command, "args": arguments}}
        path.write_text(json.dumps({**json.loads(path.read_text()), "mcpServers": servers}))

    return serve_with


def start_a_session(database, folder):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder), "source": "startup"}
    subprocess.run([VLK_CORE, "hook", "gemini", "--database", database], input=json.dumps(event).encode(), check=True)


def rows(database):
    tables = query(database, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    return {name: query(database, f"SELECT * FROM {name}") for (name,) in tables}


def test_a_sound_set_up_passes_and_the_check_leaves_no_trace(run, database):
    run("install", "hermes", "--database", database)
    before = rows(database)
    output = run("doctor")
    assert f"Server vlk wrote and read {database}" in output
    assert f"Hook wrote and read {database}" in output
    assert "Hermes has not been heard from" in output
    assert rows(database) == before


def test_only_an_event_since_the_plugin_and_its_host_last_changed_proves_that_it_loads(run, save, database):
    def verdict():
        [finding] = (each for each in json.loads(run("doctor", "--json")) if "the plugin" in each["text"])
        return finding["level"], finding["text"].partition(" the plugin")[0]

    run("install", "opencode", "--database", database)
    assert verdict() == ("note", "Could not tell whether OpenCode loads")
    answered_here("opencode", {"event": "start", "session": "s", "cwd": str(database.parent)}, database)
    assert verdict() == ("ok", "OpenCode loaded")
    save("bin/opencode", "another version").chmod(0o755)
    assert verdict()[0] == "note"


def test_claude_desktop_is_sound_with_a_server_alone(run, database):
    assert "tools alone" in run("install", "claude-desktop", "--database", database)
    output = run("doctor")
    assert "Server vlk wrote and read" in output
    assert "hook" not in output.lower() and "heard from" not in output


@pytest.mark.parametrize(
    "change", ["DROP TABLE fact_contradictions", "ALTER TABLE semantic_facts RENAME statement TO words"]
)
def test_a_schema_that_was_altered_is_named_with_a_remedy(run, faults, database, change):
    run("lesson", "Use tabs", "--database", database)
    query(database, change)
    assert "lacks a part of Vlk's schema" in faults("--database", database)[-1]
    for command in ("status", "facts"):
        output = run(command, "--database", database, status=1)
        assert ("Restore a backup" in output, "doctor" in output) == (True, False)


def test_with_nothing_set_up_it_says_so_and_makes_no_file(faults, home):
    assert faults() == ["Vlk is not set up in any. Run `vlk-core install`."]
    assert faults("codex") == ["Not set up. Run `vlk-core install codex`."]
    assert list(home.iterdir()) == []


def test_a_server_and_hooks_with_different_databases_are_a_fault(gemini, faults, tmp_path):
    gemini(VLK_CORE, "--database", str(tmp_path / "other.db"))
    [fault] = faults()
    assert "different databases" in fault


def test_a_server_that_greets_but_cannot_store_is_a_fault(gemini, faults, database):
    gemini(VLK_CORE, "--database", f"sqlite:{database}?mode=ro")
    [fault] = faults()
    assert fault.startswith("Server")
    assert "read-only" in fault


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("print('Welcome')", "It printed 'Welcome'"),
        ("raise SystemExit('No module named vlk')", "without an answer (No module named vlk)"),
        ("while input(): print('{}', flush=True)", "does not answer as this version"),
    ],
)
def test_a_server_that_misbehaves_is_named_with_what_it_did(gemini, faults, program, cause):
    gemini(sys.executable, "-c", program)
    [fault] = faults()
    assert cause in fault


def test_a_server_that_never_answers_is_stopped(gemini, faults, monkeypatch):
    gemini(sys.executable, "-c", "import sys; sys.stdin.read()")
    monkeypatch.setattr(probe, "ANSWER_SECONDS", 0.01)
    assert "gave no answer" in faults()[0]


def test_a_missing_program_is_a_fault_that_installing_mends(run, faults, home, save, monkeypatch):
    (program := save("old/vlk-core", "")).chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(program)])
    run("install", "opencode")
    program.unlink()
    cause = f"The program {program} is missing, or cannot be run. Run `vlk-core install opencode`."
    assert faults() == [f"Server vlk: {cause}", f"Hook: {cause}"]
    run("install")
    assert "No faults" in run("doctor")


def test_damage_in_a_table_that_no_probe_touches_is_found(run, faults, database):
    run("install", "gemini", "--database", database)
    run("uninstall")
    [(page,)] = query(database, "SELECT rootpage FROM sqlite_schema WHERE name = 'semantic_facts'")
    [(size,)] = query(database, "PRAGMA page_size")
    with open(database, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "is damaged" in faults("--database", database)[-1]


def test_a_spooled_event_and_a_hook_error_are_faults_until_the_hook_works_again(gemini, run, faults, database, home):
    sound = database.read_bytes()
    database.write_bytes(b"not a database" * 100)
    start_a_session(database, home)
    found = "\n".join(faults())
    assert found.count("is damaged") == 4  # the server, the hook, the file, and the error that was logged
    assert "in the spool: 1" in found
    database.write_bytes(sound)
    start_a_session(database, home)
    log_fault(str(database), "spool", "\x1b[2JDropped one.")
    output = run("doctor")
    assert "Gemini CLI was last heard from" in output
    assert "note   Hook error in gemini" in output
    assert "\x1b" not in output


def test_a_cloned_projects_commands_run_only_when_asked(faults, home, save, monkeypatch):
    entry = {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}
    monkeypatch.chdir(save("shop/.mcp.json", json.dumps({"mcpServers": {"vlk2": entry}})).parent)
    faults()
    assert not (home / "shop/ran").exists()
    assert "No hook is registered" in faults("--project")[0]
    assert (home / "shop/ran").exists()


def test_a_codex_hook_is_trusted_only_by_the_hash_that_codex_gives_it(save):
    # The hash is the one that Codex 0.177.3 lists for this hook.
    hook = {"type": "command", "command": "vlk-core hook codex", "timeout": 3}
    hooks = save(".codex/hooks.json", json.dumps({"hooks": {"PostToolUse": [{"matcher": "é", "hooks": [hook]}]}}))
    digest = "d08c93d59609c4220893d023707876cce039feaad2b713faff88488b18a3ab1c"
    trust = f'[hooks.state."{hooks}:post_tool_use:0:0"]\ntrusted_hash = "sha256:{digest}"\n'

    def untrusted():
        return any("until you trust" in fault for fault in CodexSetup().faults(SetupDraft()))

    assert untrusted()
    save(".codex/config.toml", trust)
    assert not untrusted()
    save(".codex/config.toml", trust + "enabled = false\n")
    assert untrusted()
    save(".codex/config.toml", trust)
    hooks.write_text(hooks.read_text().replace('"timeout": 3', '"timeout": 2'))
    assert untrusted()


@pytest.mark.parametrize(
    ("host", "file", "old", "new", "cause"),
    [
        ("claude", ".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {', "every hook off"),
        ("claude", ".claude/settings.json", '"PostToolBatch"', '"Other"', "no hook for PostToolBatch"),
        ("gemini", ".gemini/settings.json", '"hooks": {', '"hooksConfig": {"enabled": false}, "hooks": {', "off"),
        ("gemini", ".gemini/settings.json", '"hooks": {', '"mcp": {"allowed": ["docs"]}, "hooks": {', "mcp.allowed"),
        ("gemini", ".gemini/settings.json", '"hooks": {', '"mcp": {"excluded": ["vlk"]}, "hooks": {', "mcp.excluded"),
        ("qwen", ".qwen/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {', "every hook off"),
        ("qwen", ".qwen/settings.json", '"hooks": {', '"mcp": {"excluded": ["v*"]}, "hooks": {', "mcp.excluded"),
        ("copilot", ".copilot/hooks/vlk.json", '"postToolUse"', '"other"', "no hook for postToolUse"),
        ("cursor", ".cursor/hooks.json", '"afterFileEdit"', '"other"', "no hook for afterFileEdit"),
        ("hermes", ".hermes/config.yaml", "[vlk]", "[]", "not enabled"),
        ("opencode", ".config/opencode/plugins/vlk.js", "export", "export /* old */", "not the plugin of this version"),
        ("opencode", ".config/opencode/opencode.json", '"type"', '"enabled": false, "type"', "turned off"),
    ],
)
def test_a_setting_that_silences_vlk_is_a_fault(run, home, host, file, old, new, cause):
    run("install", host)
    assert list(remaining_faults(HOSTS[host]())) == []
    (home / file).write_text((home / file).read_text().replace(old, new))
    [fault] = remaining_faults(HOSTS[host]())
    assert cause in fault
