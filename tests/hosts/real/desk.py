"""A developer's fresh account: one host, a small repository with a bug, and `vlk-core` in an awkward folder."""

import json
import shutil
import subprocess
import sys

from tests.hosts.real.hosts import HOME, PROJECT
from tests.hosts.real.model import Model, Script
from tests.support import VLK_CORE

PROGRAM = HOME / "dev's tools" / "vlk-core"
CHECK = "python3 -B check.py"
BUG, FIX = 'FIELD = "cost"', 'FIELD = "price_in_cents"'
NOISY = """import traceback

print(*range(15000), sep="\\n", flush=True)
try:
    import shop_labels
except ImportError:
    traceback.print_exc()
print(*range(15000), sep="\\n")
"""
FILES = {
    "taxes.py": "import shop_rates\n",
    "slow.py": "import time\n\ntime.sleep(1.5)\nimport shop_couriers\n",
    "late.py": "import time\n\ntime.sleep(1)\nimport shop_invoices\n",
    "hang.py": "import time\n\ntime.sleep(15)\n",
    "pause.py": "import time\n\ntime.sleep(3)\n",
    "noisy.py": NOISY,
    "tools/report.py": "import argparse\n\nargparse.ArgumentParser().parse_args()\nprint('3 orders')\n",
    "cart.py": f"{BUG}\nCURRENCY = 1\n\n\ndef total(items):\n    return sum(item[FIELD] for item in items)\n",
    "check.py": 'from cart import total\n\nassert total([{"price_in_cents": 250}]) == 250\nprint("1 check passed")\n',
}


class Desk:
    def __init__(self, host, folders):
        self.host, self.model, self.sessions = host, Model(), 0
        self.environment = {
            "HOME": str(HOME),
            "PATH": ":".join(map(str, (*folders, "/usr/local/bin", "/usr/bin", "/bin"))),
            "SHELL": "/bin/bash",
            "TERM": "dumb",
            "USER": "dev",
            "LANG": "C.UTF-8",
            **host.environment(self.model.url),
        }
        self.files = {HOME / name: text for name, text in host.files(self.model.url).items()}
        for path, text in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        for folder in (PROJECT, PROJECT / "tools", PROGRAM.parent, HOME / "logs"):
            folder.mkdir()
        shutil.copy(VLK_CORE, PROGRAM)
        self.break_project()
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=dev", "-c", "user.email=dev@example.test", "commit", "-qm", "Start")

    def break_project(self):
        for name, text in FILES.items():
            (PROJECT / name).write_text(text)

    def run(self, *command, check=True, variables=None):
        done = subprocess.run(
            command,
            cwd=PROJECT,
            env=self.environment | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=400,
        )
        with open(HOME / "logs/commands.txt", "a") as log:
            print("$", *command, f"\n{done.stdout}[exit {done.returncode}]\n", file=log)
        if check and done.returncode:
            sys.exit(f"{command[0]} ended with status {done.returncode}:\n{done.stdout[-2000:]}")
        return done

    def install(self, *options):
        self.run(PROGRAM, "install", self.host.program, *options)
        if self.host.name == "codex":
            self.trust_codex_hooks()

    def trust_codex_hooks(self):
        """The user's one step. Codex names its hooks' keys and hashes, and they are stored as its dialog would."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(["codex", "app-server"], cwd=PROJECT, env=self.environment, text=True, **pipes) as codex:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin, flush=True)
                return next(reply for reply in map(json.loads, codex.stdout) if reply.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "test-hosts", "version": "1"})
            hooks = ask("hooks/list", cwds=[str(PROJECT)])["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}])

    def traces(self, folder):
        """The settings and plugins that still name Vlk. A host's own logs and transcripts may."""
        names = ("*.toml", "*.yaml", "hooks.json", "settings*.json", "opencode.json*", "mcp*.json")
        names += ("plugins/**/*", "hooks/*")
        places = ("", ".claude/", ".codex/", ".config/opencode/", ".opencode/", ".hermes/", ".gemini/", ".qwen/")
        places += (".copilot/", ".github/")
        paths = [path for place in places for name in names for path in folder.glob(place + name)]
        paths += [*folder.glob(".claude.json"), *folder.glob(".mcp.json")]
        marks = (b"vlk-core", b'"vlk"', b'mcp__vlk"', b"[vlk]", b"mcp_discovery_timeout", b"trusted_hash")
        return [
            f"{path} is left"
            for path in paths
            if "vlk" in path.name or (path.is_file() and any(mark in path.read_bytes() for mark in marks))
        ]

    def session(self, prompt, calls, *subagents, resumed=False, variables=None):
        """Run the host once, and return what the model was sent before each call and after the last."""
        script = Script(prompt, calls)
        if steps := [step for step, call in enumerate(calls) if "vlk_" in str(call)]:
            # Hosts do not wait long for a server, and this model is far quicker than a real one.
            script.wait_for(r"mcp_+vlk|tools\.vlk\.|vlk_search_memory", steps[0], self.host.shell("sleep 1"))
        self.model.scripts = [script, *subagents]
        self.sessions += 1
        arguments = (self.host.resuming if resumed else self.host.arguments)(prompt)
        try:
            self.run(self.host.program, *arguments, variables=variables)
        finally:
            (HOME / f"logs/requests-{self.sessions}.json").write_text(json.dumps(script.requests, indent=1))
        if len(script.requests) <= len(calls):
            sys.exit(f"{self.host.name} stopped after {len(script.requests)} of {len(calls) + 1} requests.")
        return script.requests[: len(calls) + 1]
