"""Vlk as a Windows program, installed in a virtual environment that is not on the PATH."""

import ctypes
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.hooking import CRASH, told
from tests.support import Server, query, until, vlk
from vlk.configs.files import SetupDraft
from vlk.install.installer import HOSTS

KOREAN = "가격은 원 단위로 적는다"


def succeeds(*arguments, **options):
    done = vlk(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def shop(home):
    (folder := home / "my 가게").joinpath(".git").mkdir(parents=True)
    return folder


def test_the_demo_runs():
    assert "has now come 3 times" in succeeds("demo")


def test_install_doctor_and_uninstall(home):
    before = b'\xef\xbb\xbf{\r\n  "model": "m"\r\n}\r\n'
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_bytes(before)
    succeeds("install", *HOSTS, "--state-dir", home / "it's 메모")
    assert succeeds("install", *HOSTS).count("already set up") == len(HOSTS)
    assert "No faults" in succeeds("doctor", "claude", env={"PYTHONHOME": "", "PYTHONPATH": ""})
    succeeds("uninstall")
    assert (home / ".claude/settings.json").read_bytes() == before
    assert not any(host().servers(SetupDraft()) or host().hooks(SetupDraft()) for host in HOSTS.values())


def test_text_keeps_its_letters_through_pipes(shop):
    succeeds("remember", stdin=KOREAN, cwd=shop)
    assert KOREAN in succeeds("recall", "가격은", cwd=shop)
    assert KOREAN in succeeds("sql", "SELECT text FROM v_episodes", "--csv")
    assert "가게" in vlk("export", "-", "--project", "가게").stderr


def test_the_installed_hook_sees_a_loop_in_powershell_and_learns_its_fix(shop):
    succeeds("install", "claude")
    [hook] = HOSTS["claude"]().hooks(SetupDraft())
    (shop / "queue.py").write_text("raise SystemExit")
    foreign = {**os.environ, "PYTHONPATH": str(shop), "PYTHONHOME": str(shop)}

    def call(name, arguments, error="", folder=str(shop)):
        event = {"session_id": "s", "cwd": folder, "tool_name": name, "tool_input": arguments}
        event |= {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}}
        event |= {"hook_event_name": "PostToolUseFailure", "error": error} if error else {}
        payload = json.dumps(event, ensure_ascii=False).encode()
        done = subprocess.run(hook.start, input=payload, capture_output=True, env=foreign)
        assert (done.returncode, done.stderr) == (0, b"")
        return told(json.loads(done.stdout or "null"))

    lower = str(shop)[0].lower() + str(shop)[1:]
    spellings = (r"python .\check.py", f"Set-Location '{lower}'; if ($?) {{ python check.py }}", "python check.py")
    edit = {"file_path": lower + r"\src\cart.py", "old_string": "cost"}
    for attempt, command in enumerate(spellings):
        notice = call("PowerShell", {"command": command}, f"Exit code 1\r\n{CRASH}".replace("\n", "\r\n"), lower)
        call("Edit", edit | {"new_string": f"가격{attempt}"})
    assert "has now come 3 times" in notice
    call("PowerShell", {"command": "python check.py"})
    [(project, changes)] = query(hook.words[-1], "SELECT project, changes FROM semantic_facts WHERE type = 'fix'")
    assert (project, json.loads(changes)[0][0]) == (str(shop), "src/cart.py")


def test_the_server_loads_numpy_while_it_waits_for_input(shop, database):
    with Server("--database", database, "--allow-ingest", "--consolidation-interval", 0.1, cwd=shop) as server:
        server.call("memory_store", request_id="1", text=KOREAN, source="user", revision="1")
        until(lambda: query(database, "SELECT count(*) FROM places") != [(0,)])
        assert KOREAN in server.call("memory_context", query="가격은")
    assert server.process.returncode == 0


HOST = """
import subprocess, sys
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\\n')
server.stdin.flush()
server.stdout.readline()
other_child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"], stdout=server.stdin)
print(server.pid, other_child.pid, flush=True)
"""


def test_the_server_leaves_with_its_host_though_another_child_holds_its_input(database):
    start = [sys.executable, "-m", "vlk", "serve", "--database", database]
    with subprocess.Popen([sys._base_executable, "-c", HOST, *start], stdout=subprocess.PIPE) as host:
        server, other_child = map(int, host.stdout.readline().split())
        process = ctypes.windll.kernel32.OpenProcess(0x100001, False, server)  # to wait for it, and to end it
    try:
        assert not process or ctypes.windll.kernel32.WaitForSingleObject(process, 30_000) == 0
    finally:
        os.kill(other_child, signal.SIGTERM)


def test_export_backup_and_forget(shop, tmp_path):
    succeeds("lesson", KOREAN, cwd=shop)
    succeeds("export", tmp_path / "all.jsonl.gz")
    succeeds("backup", tmp_path / "all.db")
    succeeds("forget", "--matching", "--yes", stdin=KOREAN)
    assert KOREAN.encode() not in b"".join(
        path.read_bytes() for path in Path.home().glob("vlk/vlk.db*") if path.is_file()
    )
    succeeds("import", tmp_path / "all.jsonl.gz", "--state-dir", tmp_path / "new")
    assert KOREAN in succeeds("search", "가격은", "--state-dir", tmp_path / "new", cwd=shop)
