"""Recording what Claude Code sends for its awkward calls: denied, too long, too slow, in the background, and forked."""

import gzip
import json

from tests.hosts.real.desk import BUG, CHECK, FIX
from tests.hosts.real.hosts import HOME, PROJECT
from tests.hosts.real.isolation import CHECKOUT
from tests.hosts.real.model import Call, Script

EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
TARGET = CHECKOUT / "tests/hosts/claude/awkward.json.gz"
PAYLOADS = HOME / "logs/awkward.jsonl"
FILES = {
    "api/app.py": "print('api')\n",
    "gen/out.py": "X = 1\n",
    "locked.py": "X = 1\n",
    "noisy.py": "for number in range(2500):\n    print(f'building part {number}')\n",
    "hang.py": "import time\nprint('compiling', flush=True)\ntime.sleep(4)\n",
}
LISTENER = f"""import json, sys
with open({str(PAYLOADS)!r}, "a") as file:
    file.write(json.dumps(json.load(sys.stdin)) + "\\n")
"""
POLICY = """import json, sys
def decide(decision, reason):
    fields = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    print(json.dumps({"hookSpecificOutput": fields}))
call = json.dumps(json.load(sys.stdin)["tool_input"])
if "yarn" in call:
    print("Use bun, not yarn.", file=sys.stderr)
    sys.exit(2)
if "gen/out" in call:
    decide("deny", "Files under gen/ are generated.")
if "npm test" in call:
    decide("deny", "Vlk: use bun.")
if "make release" in call:
    decide("ask", "Releases need a second pair of eyes.")
"""


def record(desk):
    """Write the payloads, and the files that they name, as one gzipped JSON object."""
    host = desk.host
    _set_up()

    def bash(command, **options):
        return Call("Bash", {"command": command, **options})

    def search(tool, pattern, path):
        return Call(tool, {"pattern": pattern, "path": path})

    calls = [
        [bash(CHECK), bash(f"{CHECK} 2>&1 | tail -5"), host.read("cart.py"), host.read("nope.py"), host.read("api")],
        [search("Grep", "FIELD", "."), search("Grep", "FIELD", "nope"), search("Glob", "*.py", "nope")],
        [bash("true"), bash("find nope")],
        *map(bash, ("cd api && python3 app.py", "cd .. && python3 api/app.py")),
        *map(bash, (f"python3 noisy.py; {CHECK} 2>&1 | cat", f"python3 noisy.py; {CHECK}")),
        bash(CHECK, run_in_background=True),
        bash("python3 hang.py", timeout=1000),
        [host.read("locked.py"), host.read("gen/out.py")],
        [host.edit("locked.py", "X", "Y"), host.edit("gen/out.py", "X", "Y"), host.edit("cart.py", "nothing", "x")],
        [*map(bash, ("yarn test", "npm test", "git push origin", "make release"))],
        host.edit("cart.py", BUG, FIX),
        Call("Write", {"file_path": str(PROJECT / "api/app.py"), "content": "print('api')\nprint('ready')\n"}),
    ]
    _run(desk, "Try things.", calls)
    session = json.loads(PAYLOADS.read_text().partition("\n")[0])["session_id"]
    desk.environment["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    _run(desk, "Fork now.", [bash("python3 -B hang.py", timeout=1000)], "--resume", session, "--fork-session")

    saved = [*HOME.glob(".claude/projects/*/*/tool-results/*"), *HOME.glob("tmp/**/tasks/*.output")]
    files = {str(path): path.read_text() for path in saved}
    files |= {str(path): _talk_in(path) for path in HOME.glob(".claude/projects/*/*.jsonl")}
    everything = {"payloads": [*map(json.loads, PAYLOADS.read_text().splitlines())], "files": files}
    TARGET.write_bytes(gzip.compress(json.dumps(everything, indent=1).encode(), mtime=0))
    yield "recorded", None


def _set_up():
    def hook(name, script):
        (HOME / name).write_text(script)
        return [{"hooks": [{"type": "command", "command": f"python3 {HOME / name}"}]}]

    hooks = dict.fromkeys(EVENTS, hook("listener.py", LISTENER)) | {"PreToolUse": hook("policy.py", POLICY)}
    settings = {"hooks": hooks, "permissions": {"deny": ["Edit(locked.py)", "Bash(git push:*)"]}}
    files = {PROJECT / name: text for name, text in FILES.items()}
    for path, text in (files | {HOME / ".claude/settings.json": json.dumps(settings)}).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def _run(desk, prompt, calls, *options):
    desk.model.scripts = [Script(prompt, calls)]
    desk.environment["CLAUDE_CODE_TMPDIR"] = str(HOME / "tmp")
    tools = ("--allowedTools", "Bash,Read,Edit,Write,Grep,Glob")
    desk.run("claude", "-p", prompt, "--permission-mode", "default", *tools, *options)


def _talk_in(transcript):
    """Less the lines that hold the vendor's prompts."""
    lines = transcript.read_text().splitlines(keepends=True)
    return "".join(line for line in lines if json.loads(line)["type"] in ("user", "assistant"))
