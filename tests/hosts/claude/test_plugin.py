"""The plugin, run as the host runs it, alone and beside `install`; and the events that `install` subscribes to."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import VLK_CORE, vlk
from vlk import __version__
from vlk.hosts.calls import is_own
from vlk.hosts.claude.setup import EVENTS

ROOT = Path(__file__).parents[3]
[LISTED] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
PLUGIN = ROOT / LISTED["source"]
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
SERVERS = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the plugin needs sh")


def program(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return f"{folder}:/usr/bin:/bin"


def run(line, path, stdin=""):
    environment = os.environ | {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "PATH": path}
    done = subprocess.run(
        ["sh", "-c", line], input=stdin, env=environment, cwd=Path.home(), text=True, capture_output=True
    )
    return done.returncode, done.stdout


def hook_line(event):
    return HOOKS[event][0]["hooks"][0]["command"]


def subscribed(home, tool):
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    calls = {event: group for event, [group] in hooks.items() if "Tool" in event}
    return {event for event, group in calls.items() if re.search(group.get("matcher", ""), tool)}


def test_it_subscribes_as_install_does_and_its_tools_are_known_as_vlks():
    assert {event: group.get("matcher") for event, [group] in HOOKS.items()} == EVENTS
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    [server] = SERVERS
    tool = f"mcp__plugin_{LISTED['name']}_{server}__vlk_search_memory"
    assert is_own(tool) and re.search(EVENTS["PreToolUse"], tool)


def test_its_hook_reaches_vlk_whatever_the_projects_pythonpath(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit(2)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, reply = run(hook_line("PostToolBatch"), f"{Path(VLK_CORE).parent}:/usr/bin:/bin", '{"vlk_probe": true}')
    assert (status, json.loads(reply)["vlk_probe"]) == (0, "ok")


def test_beside_install_it_starts_no_hook_and_lists_no_tool(tmp_path):
    path = program(tmp_path / "bin", "vlk-core", 'echo "$@"')
    server = " ".join(f'"{word}"' for word in (SERVERS["vlk"]["command"], *SERVERS["vlk"]["args"]))

    def started():
        return run(hook_line("PostToolBatch"), path)[1], run(server, path)[1].split()[-1]

    assert started() == ("hook claude\n", "core")
    vlk("install", "claude")
    assert started() == ("", "none")
    vlk("uninstall", "claude")
    assert started() == ("hook claude\n", "core")


def test_without_the_program_it_says_so_once_and_denies_nothing():
    assert run(hook_line("PreToolUse"), "/usr/bin:/bin") == (0, "")
    assert "pipx" in json.loads(run(hook_line("SessionStart"), "/usr/bin:/bin")[1])["systemMessage"]


def test_install_asks_for_one_event_a_batch_and_in_an_older_host_for_one_a_call(home, tmp_path):
    def install(version, *options):
        path = program(tmp_path / "bin", "claude", f"echo '{version} (Claude Code)'")
        assert vlk("install", "claude", *options, env={"PATH": path}).returncode == 0

    install("2.1.117")
    assert subscribed(home, "Bash") == {"PostToolUse", "PostToolUseFailure"}
    install("2.1.118")
    assert subscribed(home, "Bash") == subscribed(home, "Read") == {"PostToolBatch"}
    assert subscribed(home, "mcp__wiki__Read") == {"PostToolBatch", "PostToolUseFailure"}
    install("2.1.118", "--guard")
    assert subscribed(home, "Bash") == {"PreToolUse", "PostToolBatch"}


def test_doctor_knows_the_plugin(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"enabledPlugins": {"vlk@vlk": true}}')
    done = vlk("doctor")
    assert done.returncode == 0 and "runs as a plugin" in done.stdout
