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


RELEASED = json.loads((Path(__file__).parents[1] / "formats/4/setup.json").read_text())


def installed(name, command, target):
    """`name` is a plugin in vlk/hosts, or one that the first release installed."""
    source = RELEASED.get(name) or Path(vlk.hosts.__file__).parent.joinpath(name).read_text()
    source, count = re.subn(r"(?m)(?<=COMMAND = )\[.*\]$", lambda _: json.dumps(command), source)
    assert count == 1
    target.write_text(source)
    return target


def opencode(tmp_path, command, script, plugin="opencode/plugin.js"):
    """Run JavaScript that has the plugin's handlers as `on`, and return what it put in `seen`."""
    installed(plugin, command, tmp_path / "vlk.mjs")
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
    return printed(tmp_path / "host.mjs")


def printed(script):
    return json.loads(subprocess.run(["node", script], capture_output=True, check=True, timeout=90).stdout)


def opencode_2(tmp_path, command, script):
    """The same for version 2, whose hooks are in `on`."""
    installed("opencode/plugin.js", command, tmp_path / "vlk.mjs")
    (tmp_path / "host.mjs").write_text(f"""
        import {{ EventEmitter, on as listen }} from "node:events"
        import plugin from "./vlk.mjs"
        const on = {{}}, seen = [], bus = new EventEmitter(), hook = (name, handler) => (on[name] = handler)
        const emit = (type, data) => new Promise((done) => (bus.emit("event", {{ type, data }}), setImmediate(done)))
        const events = listen(bus, "event")
        await plugin.setup({{ options: {{}} }})  // as version 1 calls it
        const end = await plugin.setup({{
          location: {{ directory: {json.dumps(str(tmp_path))} }},
          tool: {{ hook }},
          session: {{ hook, get: async ({{ sessionID }}) => (sessionID === "child" ? {{ parentID: "main" }} : {{}}) }},
          event: {{ async *subscribe() {{ for await (const [event] of events) yield event }} }},
        }})
        let messageID = 0
        async function crash(sessionID) {{
          const result = {{ content: [{{ type: "text", text: {json.dumps(CRASH)} }}], metadata: {{ exit: 1 }} }}
          const call = {{ tool: "shell", sessionID, messageID: `m${{messageID++}}`, id: "call_0", status: "completed" }}
          await on["execute.after"](Object.assign(call, {{ input: {{ command: "python check.py" }}, result }}))
          seen.push(call.result.content.map((part) => part.text).join("|"))
        }}
        {script}
        console.log(JSON.stringify(seen))""")
    return printed(tmp_path / "host.mjs")


@needs_node
def test_opencode_2_is_told_of_a_loop_and_again_after_compaction(tmp_path, database):
    script = """
        const system = async (sessionID) => {
          const request = { sessionID, system: [] }
          await on.context(request)
          seen.push(request.system.map((part) => part.text).join())
        }
        await on.prompt({ sessionID: "main", messageID: "p1", prompt: { text: "Mend it." } })
        for (const session of ["main", "child"]) await system(session)
        for (const session of ["main", "main", "child", "main"]) await crash(session)
        await emit("session.compaction.ended", { sessionID: "main" })
        await system("main")
        const call = { tool: "vlk_vlk_remember", sessionID: "child", input: {} }
        await on["execute.before"](call)
        seen.push(call.input)
        for (const sessionID of ["main", "elsewhere"]) await emit("session.text.ended", { sessionID, text: sessionID })
        await end()"""
    command = [VLK_CORE, "hook", "opencode", "--database", str(database)]
    *quiet, third, after, arguments = opencode_2(tmp_path, command, script)
    assert quiet == ["", "", CRASH, CRASH, CRASH]
    assert third.startswith(f"{CRASH}|{NOTICE}") and "KeyError" in after
    assert (arguments["_vlk_session"], arguments["_vlk_agent"]) == ("main", "child")
    assert (texts(database)[0], texts(database)[-1]) == ("Mend it.", "main")
    assert query(database, "SELECT id, ended_at > 0 FROM sessions") == [("main", 1)]


@needs_node
@pytest.mark.parametrize(("flags", "expected"), [(["--guard"], ["Vlk: no"]), ([], [])])
def test_opencode_asks_before_a_call_only_with_the_guard_on(flags, expected, tmp_path):
    script = """
        const call = { tool: "shell", sessionID: "main", input: { command: "make" } }
        await on["execute.before"](call).catch((denial) => seen.push(denial.message))"""
    denying = ["sh", "-c", """echo '{"context": "Vlk: no"}'""", *flags]
    assert opencode_2(tmp_path, denying, script) == expected


@needs_node
def test_nothing_breaks_a_call_of_opencode_2(tmp_path):
    script = """
        await crash("main")
        for (const handler of Object.values(on)) await handler(null)"""
    assert opencode_2(tmp_path, [*BROKEN["missing"], "--guard"], script) == [CRASH]


@needs_node
@pytest.mark.parametrize("plugin", ["opencode/plugin.js", ".config/opencode/plugins/vlk.js"])
def test_opencode_is_told_of_a_loop_and_again_after_compaction(plugin, tmp_path, database):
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
    before, *outputs, third, [after], arguments = opencode(tmp_path, command, script, plugin)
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


def hermes(tmp_path, command, source="hermes/plugin.py"):
    path = installed(source, command, tmp_path / "plugin.py")
    specification = importlib.util.spec_from_file_location("plugin", path)
    plugin, handlers = importlib.util.module_from_spec(specification), {}
    specification.loader.exec_module(plugin)
    plugin.register(SimpleNamespace(register_hook=handlers.__setitem__, register_middleware=handlers.__setitem__))
    return SimpleNamespace(**handlers)


def crash_in(on, session, request):
    result = json.dumps({"output": CRASH, "exit_code": 1})
    call = {"tool_name": "terminal", "args": {"command": "python check.py"}, "tool_call_id": "call_0"}
    return on.transform_tool_result(**call, result=result, session_id=session, api_request_id=str(request))


@pytest.mark.parametrize("plugin", ["hermes/plugin.py", ".hermes/plugins/vlk/__init__.py"])
def test_hermes_is_told_of_a_loop_in_valid_json_and_again_after_compaction(plugin, tmp_path, database, monkeypatch):
    monkeypatch.setenv("TERMINAL_CWD", str(tmp_path))
    on = hermes(tmp_path, [VLK_CORE, "hook", "hermes", "--database", str(database)], plugin)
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


def test_hermes_reports_the_sessions_folder_and_not_the_processs(tmp_path, database, monkeypatch):
    (shop := tmp_path / "shop").mkdir()
    monkeypatch.setenv("TERMINAL_CWD", str(tmp_path))
    monkeypatch.setitem(sys.modules, "agent.runtime_cwd", SimpleNamespace(resolve_agent_cwd=lambda: shop))
    on = hermes(tmp_path, [VLK_CORE, "hook", "hermes", "--database", str(database)])
    crash_in(on, "main", 1)
    assert query(database, "SELECT project FROM sessions") == [(str(shop),)]
    arguments = on.tool_request(session_id="main", tool_name="mcp__vlk__memory_context", args={})["args"]
    assert arguments["_vlk_folder"] == str(shop)
