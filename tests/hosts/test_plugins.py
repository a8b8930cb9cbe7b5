"""The two plugins, called as their hosts call them, against the real hook and against broken ones."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import vlk.hosts
from tests.hosts.hooking import CRASH, NOTICE, texts
from tests.support import VLK_CORE, query

BROKEN = {
    "missing": ["/no/such/program"],
    "crashing": [sys.executable, "-c", "raise SystemExit(2)"],
    "babbling": [sys.executable, "-c", "print('[1]')"],
    "hanging": [sys.executable, "-c", "import time; time.sleep(600)"],
}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def installed(name, command, target):
    source = Path(vlk.hosts.__file__).parent.joinpath(name).read_text()
    source, count = re.subn(r"(?m)(?<=COMMAND = )\[.*\]$", lambda _: json.dumps(command), source)
    assert count == 1
    target.write_text(source)
    return target


def opencode(tmp_path, command, script):
    """Run JavaScript that has the plugin's handlers as `on`, and return what it put in `seen`."""
    installed("opencode/plugin.js", command, tmp_path / "vlk.mjs")
    (tmp_path / "host.mjs").write_text(f"""
        import {{ Vlk }} from "./vlk.mjs"
        const on = await Vlk({{ directory: {json.dumps(str(tmp_path))} }}), seen = []
        const emit = (type, properties) => on.event({{ event: {{ type, properties }} }})
        async function crash(sessionID) {{
          const output = {{ output: {json.dumps(CRASH)}, metadata: {{ exit: 1 }} }}
          const input = {{ tool: "bash", sessionID, callID: "call_0", args: {{ command: "python check.py" }} }}
          await on["tool.execute.after"](input, output)
          seen.push(output.output)
        }}
        {script}
        console.log(JSON.stringify(seen))""")
    return json.loads(
        subprocess.run(["node", tmp_path / "host.mjs"], capture_output=True, check=True, timeout=90).stdout
    )


@needs_node
def test_opencode_is_told_of_a_loop_and_again_after_compaction(tmp_path, database):
    script = """
        const system = async () => {
          const output = { system: ["Be brief."] }
          await on["experimental.chat.system.transform"]({ sessionID: "main" }, output)
          seen.push(output.system)
        }
        await on["chat.message"]({ sessionID: "main" }, { parts: [{ type: "text", id: "p1", text: "Mend it." }] })
        await system()
        emit("session.created", { info: { id: "child", parentID: "main" } })
        for (const session of ["main", "main", "child", "main"]) await crash(session)
        emit("session.compacted", { sessionID: "main" })
        await system()
        const call = { args: { query: "cents" } }
        await on["tool.execute.before"]({ tool: "vlk_memory_context", sessionID: "child" }, call)
        seen.push(call.args)
        const part = { type: "text", id: "p2", sessionID: "main", text: "No.", time: { end: 1 } }
        emit("message.part.updated", { part })
        await on.dispose()"""
    command = [VLK_CORE, "hook", "opencode", "--database", str(database)]
    before, *outputs, third, [after], arguments = opencode(tmp_path, command, script)
    assert (before, outputs) == (["Be brief."], [CRASH] * 3)
    assert third.startswith(f"{CRASH}\n\n{NOTICE}")
    assert after.startswith("Be brief.") and "KeyError" in after
    assert (arguments["_vlk_session"], arguments["_vlk_agent"]) == ("main", "child")
    assert (texts(database)[0], texts(database)[-1]) == ("Mend it.", "No.")
    assert query(database, "SELECT id, ended_at > 0 FROM sessions") == [("main", 1)]


@needs_node
def test_opencodes_failed_edits_carry_their_notice_in_every_later_request(tmp_path, database):
    script = """
        const failure = (id, end) => ({
          id, type: "tool", tool: "edit", sessionID: "main",
          state: { status: "error", error: "No match.", input: { filePath: "cart.py", oldString: id }, time: { end } },
        })
        const parts = [failure("from last week", 1), ...["a", "b", "c"].map((id) => failure(id, Date.now()))]
        for (const part of parts.slice(1, 3)) emit("message.part.updated", { part })
        for (const _ of [1, 2]) {
          await on["experimental.chat.messages.transform"]({}, { messages: [{ parts }] })
          seen.push(parts.map((part) => part.state.error.split("has now come").length - 1))
        }"""
    command = [VLK_CORE, "hook", "opencode", "--database", str(database)]
    assert opencode(tmp_path, command, script) == [[0, 0, 0, 1]] * 2


@needs_node
@pytest.mark.parametrize("fault", BROKEN)
def test_nothing_breaks_an_opencode_call(fault, tmp_path):
    script = """
        await crash("main")
        for (const [name, handler] of Object.entries(on)) if (name !== "dispose") await handler(undefined, null)"""
    assert opencode(tmp_path, BROKEN[fault], script) == [CRASH]


def hermes(tmp_path, command):
    path = installed("hermes/plugin.py", command, tmp_path / "plugin.py")
    specification = importlib.util.spec_from_file_location("plugin", path)
    plugin, handlers = importlib.util.module_from_spec(specification), {}
    specification.loader.exec_module(plugin)
    plugin.register(SimpleNamespace(register_hook=handlers.__setitem__, register_middleware=handlers.__setitem__))
    return SimpleNamespace(**handlers)


def crash_in(on, session, request):
    result = json.dumps({"output": CRASH, "exit_code": 1})
    call = {"tool_name": "terminal", "args": {"command": "python check.py"}, "tool_call_id": "call_0"}
    return on.transform_tool_result(**call, result=result, session_id=session, api_request_id=str(request))


def test_hermes_is_told_of_a_loop_in_valid_json_and_again_after_compaction(tmp_path, database, monkeypatch):
    monkeypatch.setenv("TERMINAL_CWD", str(tmp_path))
    on = hermes(tmp_path, [VLK_CORE, "hook", "hermes", "--database", str(database)])
    assert on.pre_llm_call(session_id="main", user_message="Mend it.", turn_id="1") is None
    on.subagent_start(parent_session_id="main", child_session_id="child")
    *quiet, third = (crash_in(on, session, at) for at, session in enumerate(["main", "main", "child", "main"]))
    assert quiet == [None] * 3
    assert json.loads(third)["exit_code"] == 1 and json.loads(third)["vlk"].startswith(NOTICE)

    for count in (40, 6):
        on.pre_api_request(session_id="main", message_count=count)
    assert "Failing: " in crash_in(on, "main", 9)
    arguments = on.tool_request(session_id="child", tool_name="mcp__vlk__memory_context", args={})["args"]
    assert (arguments["_vlk_session"], arguments["_vlk_agent"]) == ("main", "child")

    on.post_api_request(session_id="main", assistant_message=SimpleNamespace(content="No."))
    on.on_session_finalize(session_id="main")
    review = {"session_id": "main", "user_message": "Review the session."}
    thread = threading.Thread(target=on.pre_llm_call, kwargs=review, name="bg-review")
    thread.start()
    thread.join()
    assert (texts(database)[0], texts(database)[-1]) == ("Mend it.", "No.")
    assert query(database, "SELECT id, ended_at > 0 FROM sessions") == [("main", 1)]


@pytest.mark.parametrize("fault", BROKEN)
def test_nothing_breaks_a_hermes_call(fault, tmp_path):
    assert crash_in(hermes(tmp_path, BROKEN[fault]), "main", 1) is None
