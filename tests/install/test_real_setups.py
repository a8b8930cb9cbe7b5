"""Set-ups as people have them: wrapped by hand, in several profiles, shared, mounted, and beside a project's Python."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.hooking import message
from tests.support import VLK_CORE, Server
from vlk.configs import files
from vlk.configs.files import SetupDraft
from vlk.hosts.claude import switches
from vlk.install.installer import HOSTS, remaining_faults

RELEASED = Path(__file__).parents[1] / "formats/4/setup.json"


def load(path):
    return json.loads(path.read_text())


def stop_hooks(path):
    return [hook["command"] for group in load(path).get("hooks", {}).get("Stop", ()) for hook in group["hooks"]]


def with_stop_hook(command):
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


def probe(name="claude", **options):
    [hook] = HOSTS[name]().hooks(SetupDraft())
    done = subprocess.run(hook.start, input=b'{"vlk_probe": true}', capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)["database"] if done.stdout else None


@pytest.mark.parametrize(
    "command",
    [
        "command -v vlk-core >/dev/null && vlk-core hook claude || true",
        "timeout 5 vlk-core hook claude",
        "sh -c 'exec \"$HOME/bin/vlk-core\" hook claude 2>/dev/null'",
        "mise exec -- vlk-core hook claude",
        "nice -n 5 bash -lc 'cd ~ && uv run --project ~/src/vlk-core vlk2 hook claude'",
        "if [ -x /opt/vlk-core ]; then VLK_PROJECT=a /opt/vlk-core hook claude; fi",
    ],
)
def test_a_hook_that_was_wrapped_by_hand_becomes_one_entry_and_then_none(run, save, command):
    path = save(".claude/settings.json", with_stop_hook(command))
    run("install")
    assert len(stop_hooks(path)) == 1
    run("uninstall")
    assert load(path) == {}


@pytest.mark.parametrize(
    "command",
    [
        "echo vlk-core hook claude",
        "sh -c 'echo \"vlk-core hook claude\"'",
        "timeout 5 logger vlk-core hook claude",
        "python notify.py vlk-core hook claude",
        "lint # after vlk-core hook claude",
        "vlk-core status",
        "vlk-core hook claude; lint",
    ],
)
def test_a_hook_that_only_mentions_vlk_or_has_other_work_stays(run, save, command):
    path = save(".claude/settings.json", with_stop_hook(command))
    assert ("also runs Vlk" in run("install")) == command.endswith("; lint")
    assert stop_hooks(path)[0] == command
    assert ("also runs Vlk" in run("uninstall")) == command.endswith("; lint")
    assert stop_hooks(path) == [command]


def test_the_hook_and_the_server_are_deaf_to_a_projects_python(run, home, save):
    for module in ("queue", "datetime", "typing", "json", "vlk", "sitecustomize"):
        save(f"shop/{module}.py", "raise SystemExit('a module of the project')")
    run("install", "claude")
    shop = str(home / "shop")
    foreign = {**os.environ, "PYTHONPATH": shop, "PYTHONHOME": shop, "VIRTUAL_ENV": shop, "PYTHONINSPECT": "1"}
    assert probe(env=foreign, cwd=shop)
    with Server(command=HOSTS["claude"]().servers(SetupDraft())[0].words, env=foreign, cwd=shop) as server:
        assert server.json("vlk_consolidation_status", _vlk_probe=True)["vlk_probe"] == "ok"


@pytest.mark.parametrize(("name", "changed"), [("vlk", False), ("memory", False), ("memory", True)])
def test_a_server_that_was_taken_over_comes_back(run, save, name, changed):
    entry = {"command": "vlk2", "env": {"DATABASE_URL": "sqlite:~/old.db"}}
    path = save(".claude.json", text := json.dumps({"mcpServers": {name: entry, "docs": {"command": "docs"}}}))
    assert "gives it back" in run("install", "claude")
    if changed:
        path.write_text(json.dumps(load(path) | {"numStartups": 1}))
    assert "Takes over" not in run("install", "claude", "--database", "new.db")
    assert f"Gives back the server {name}" in run("uninstall")
    assert load(path)["mcpServers"] == json.loads(text)["mcpServers"]
    assert changed or path.read_text() == text


def test_a_second_profile_is_found_without_its_variable(run, home, tmp_path, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
        run("install", "claude")
    assert f"Claude Code in {tmp_path / 'work'}" in run("doctor")
    transcript = tmp_path / "work/projects/shop/s.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(json.dumps(message("hi", sessionId="s", cwd=str(home))) + "\n")
    assert "No host has kept" not in run("analyze")
    (tmp_path / "work/settings.json").write_text(with_stop_hook("vlk-core hook claude"))
    [fault] = remaining_faults(HOSTS["claude"](profile=tmp_path / "work"))
    run(*shlex.split(fault.split("`")[1])[1:])
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "other"))
        run("uninstall")
    assert stop_hooks(tmp_path / "work/settings.json")
    run("uninstall")
    assert "vlk" not in "".join(path.read_text() for path in (tmp_path / "work").glob("*.json"))


def test_settings_that_two_machines_share_serve_each_with_its_own_database(run, tmp_path, monkeypatch):
    (shared := tmp_path / "dotfiles.json").write_text("{}")

    def log_in(name):
        monkeypatch.setenv("HOME", str(home := tmp_path / name))
        monkeypatch.setattr(sys, "argv", [str(home / "bin/vlk-core")])
        if not home.exists():
            (home / "bin").mkdir(parents=True)
            (home / ".claude").mkdir()
            (home / ".claude/settings.json").symlink_to(shared)
        return home

    shutil.copy(VLK_CORE, log_in("laptop") / "bin")
    run("install", "claude")
    installed = shared.read_text()
    log_in("server")
    assert probe() is None
    shutil.copy(VLK_CORE, tmp_path / "server/bin")
    run("install", "claude")
    assert shared.read_text() == installed
    for name in ("server", "laptop"):
        home = log_in(name)
        assert Path(probe()).is_relative_to(home)


@pytest.mark.parametrize(("linked", "database"), [(True, "memory.db"), (False, "ann/.local/share/vlk/vlk.db")])
def test_another_machines_database_is_never_adopted(run, home, save, tmp_path, linked, database):
    path = save("dotfiles.json", with_stop_hook(f"/opt/vlk-core hook claude --database {tmp_path / database}"))
    (home / ".claude").mkdir()
    (os.symlink if linked else shutil.copy)(path, home / ".claude/settings.json")
    run("install")
    assert Path(probe()).is_relative_to(home)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_mounted_by_itself_is_written_in_place(home, save):
    unshare, mount = (shutil.which(name, path=os.defpath + ":/usr/sbin") for name in ("unshare", "mount"))
    if not unshare or not mount or subprocess.run([unshare, "-rm", mount, "-V"], capture_output=True).returncode:
        pytest.skip("it needs a mount namespace")
    outside, inside = save("outside.json", '{"numStartups": 1}'), save(".claude.json", "")
    script = '"$0" --bind "$1" "$2" && "$3" install claude'
    subprocess.run([unshare, "-rm", "/bin/sh", "-c", script, mount, outside, inside, VLK_CORE], check=True)
    assert set(load(outside)) == {"numStartups", "mcpServers"}
    assert [path.read_text() for path in files.backups_folder().iterdir()] == ['{"numStartups": 1}']


@pytest.mark.parametrize(
    ("settings", "blamed"),
    [
        ({"shop/.claude/settings.json": {"disableAllHooks": True}}, 0),
        ({"shop/.claude/settings.json": {"allowManagedHooksOnly": True}}, None),
        ({"managed/managed-settings.json": {"allowManagedHooksOnly": True}}, 0),
        (
            {
                "shop/.claude/settings.local.json": {"disableAllHooks": False},
                "shop/.claude/settings.json": {"disableAllHooks": True},
            },
            None,
        ),
        (
            {
                "managed/managed-settings.d/10-a.json": {"disableAllHooks": False},
                "managed/managed-settings.d/20-b.json": {"disableAllHooks": True},
                "shop/.claude/settings.local.json": {"disableAllHooks": False},
            },
            1,
        ),
    ],
)
def test_the_file_that_turns_hooks_off_is_named_by_the_hosts_precedence(run, home, save, monkeypatch, settings, blamed):
    run("install", "claude")
    monkeypatch.setattr(switches, "MANAGED", home / "managed")
    save("shop/.git/HEAD", "")
    monkeypatch.chdir(save("shop/src/a.py", "").parent)
    paths = [save(name, json.dumps(values)) for name, values in settings.items()]
    faults = list(remaining_faults(HOSTS["claude"]()))
    assert len(faults) == (blamed is not None)
    for fault in faults:
        assert str(paths[blamed]) in fault
        assert all(name in fault for name in load(paths[blamed]))


def test_the_guard_stays_as_it_was_chosen(run, monkeypatch):
    def is_guarded():
        return ["--guard" in hook.words for hook in HOSTS["claude"]().hooks(SetupDraft())]

    for options, expected in (([], False), (["--guard"], True), ([], True), (["--no-guard"], False)):
        run("install", "claude", *options)
        assert is_guarded() == [expected]
    monkeypatch.setenv("VLK_GUARD", "1")
    run("install", "claude")
    assert is_guarded() == [True]
    assert probe()


@pytest.fixture
def released(home, save):
    """Five hosts and a second profile as the first release set them up, with its receipts."""
    for name, text in json.loads(RELEASED.read_text()).items():
        path = save(name, text := text.replace("@HOME@", str(home)).replace("@PROGRAM@", VLK_CORE))
        receipt = {"baseline": None, "written": files._digest(text), "folders": []}
        save(files._receipt_path(path), json.dumps(receipt))


def test_a_set_up_of_the_first_release_works_is_upgraded_and_goes(run, home, released):
    database = probe("gemini")
    assert "Takes over" not in run("install")
    for name in ("claude", "codex", "opencode", "hermes", "gemini"):
        [server], [hook] = HOSTS[name]().servers(SetupDraft()), HOSTS[name]().hooks(SetupDraft())
        assert (server.words[0], server.words[-2:]) == (sys.executable, [database, "--allow-ingest"])
        assert (hook.words[0], hook.words[-1]) == (sys.executable, database)
    assert f"Claude Code in {home / '.claude-work'}: removed" in run("uninstall")
    assert not [name for name in json.loads(RELEASED.read_text()) if (home / name).exists()]


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_projects_set_up_of_the_first_release_is_no_profile(run, home, save, monkeypatch, name):
    monkeypatch.chdir(save("src/shop/.git/HEAD", "").parents[1])
    run("install", name, "--project")
    for path in Path(files.data_folder()).glob("receipts/*"):
        path.write_text(json.dumps({key: load(path)[key] for key in ("baseline", "written", "folders")}))
    run("uninstall")
    assert HOSTS[name](home / "src/shop").hooks(SetupDraft())
