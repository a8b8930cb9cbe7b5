"""The real hosts: the pinned version, how to point it at the scripted model, and its tools."""

import json
from pathlib import Path

from tests.hosts.real.model import Call

HOME = Path("/home/dev")
PROJECT = HOME / "shop"


class RealHost:
    transcripts = ()  # and the files that they name
    store = None  # a SQLite file and its tables, to capture with a fork of a session
    full = 990_000  # a prompt's size at which it compacts
    has_projects = True
    is_python = False
    passes_variables_to_a_server = True
    tells_a_subagent_at_once = True
    tells_of_a_failed_edit_at_once = True
    tells_after_compaction_at_once = True

    @property
    def program(self):
        """Also its name in Vlk's commands."""
        return self.name

    def files(self, url):
        return {}

    def environment(self, url):
        return {}

    def limited(self, command):
        """The call with a time limit of a few seconds, if the host has such limits."""

    def background(self, command):
        """The call in the background, if the host reports how that ends."""


class Claude(RealHost):
    name, package, version = "claude", "@anthropic-ai/claude-code", "2.1.358"
    transcripts = (".claude/projects/**/*.jsonl",)
    server = "mcp__vlk"

    def environment(self, url):
        quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", **dict.fromkeys(quiet, "1")}

    def arguments(self, prompt):
        return ["-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,Agent"]

    def resuming(self, prompt):
        return ["--continue", *self.arguments(prompt)]

    def shell(self, command, **options):
        return Call("Bash", {"command": command, **options})

    def limited(self, command):
        return self.shell(command, timeout=1000)

    def background(self, command):
        return self.shell(command, run_in_background=True)

    def read(self, path):
        return Call("Read", {"file_path": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("Edit", {"file_path": str(PROJECT / path), "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"{self.server}__{tool}", arguments)

    def delegate(self, prompt):
        return [Call("Agent", {"description": "Run the check", "prompt": prompt, "run_in_background": False})]


class Codex(RealHost):
    name, package, version = "codex", "@openai/codex", "0.177.3"
    transcripts = (".codex/sessions/**/*.jsonl",)
    tells_of_a_failed_edit_at_once = False

    def files(self, url):
        lines = [
            'model_provider = "scripted"  # on loopback',
            "check_for_update_on_startup = false",
            "\n[analytics]\nenabled = false",
            f'\n[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"',
            'env_key = "SCRIPTED_KEY"\nwire_api = "responses"',
            f'\n[projects."{PROJECT}"]\ntrust_level = "trusted"\n',
        ]
        return {".codex/config.toml": "\n".join(lines)}

    def environment(self, url):
        return {"SCRIPTED_KEY": "none"}

    def arguments(self, prompt):
        return ["exec", prompt, "-s", "workspace-write"]

    def resuming(self, prompt):
        return ["exec", "-s", "workspace-write", "resume", "--last", prompt]

    def _code(self, tool, argument):
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    def shell(self, command, **options):
        return self._code("exec_command", {"cmd": command, **options})

    def background(self, command):
        return self.shell(command, yield_time_ms=250)

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return self._code("apply_patch", patch)

    def vlk(self, tool, **arguments):
        return self._code(f"mcp__vlk__{tool}", arguments)

    def delegate(self, prompt):
        start = Call("spawn_agent", {"task_name": "check", "message": prompt, "fork_turns": "none"}, "collaboration")
        return [start, Call("wait_agent", {"timeout_ms": 30000}, "collaboration")]


class OpenCode(RealHost):
    name, package, version = "opencode", "opencode-ai", "1.19.5"
    program = "opencode"
    transcripts = (".local/share/opencode/tool-output/*",)
    full = 195_000

    def files(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "none"},
            "models": {"m": {"limit": {"context": 200000, "output": 8000}}},
        }
        config = {"$schema": "https://opencode.ai/config.json", "model": "s/m", "provider": {"s": provider}}
        return {".config/opencode/opencode.jsonc": "// On loopback.\n" + json.dumps(config, indent=2) + "\n"}

    def environment(self, url):
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in quiet}}

    def arguments(self, prompt):
        return ["run", prompt]

    def resuming(self, prompt):
        return [*self.arguments(prompt), "--continue"]

    def shell(self, command, **options):
        return Call("bash", {"command": command, "description": "Run it", **options})

    def limited(self, command):
        return self.shell(command, timeout=1000)

    def read(self, path):
        return Call("read", {"filePath": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": str(PROJECT / path), "oldString": old, "newString": new})

    def vlk(self, tool, **arguments):
        return Call(f"vlk_{tool}", arguments)

    def delegate(self, prompt):
        return [Call("task", {"description": "Run the check", "prompt": prompt, "subagent_type": "general"})]


class OpenCode2(OpenCode):
    name, package, version = "opencode2", "@opencode/cli", "2.2.5"
    transcripts = (".local/share/opencode/shell/*/*.out",)
    store = ".local/share/opencode/opencode.db", ("session_v2", "session_message")

    def arguments(self, prompt):
        return ["run", "--standalone", prompt]

    def shell(self, command, **options):
        return Call("shell", {"command": command, **options})

    def background(self, command):
        return self.shell(command, background=True)

    def read(self, path):
        return Call("read", {"path": path})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "oldString": old, "newString": new})

    def vlk(self, tool, **arguments):
        return Call("execute", {"code": f"return await tools.vlk.{tool}({json.dumps(arguments)})"})

    def delegate(self, prompt):
        return [Call("subagent", {"description": "Run the check", "prompt": prompt, "agent": "general"})]


class Hermes(RealHost):
    name, package, version = "hermes", "hermes-agent[mcp]", "0.19.0"
    full = 190_000
    has_projects = passes_variables_to_a_server = False
    is_python = True
    tells_after_compaction_at_once = False

    def files(self, url):
        lines = [
            "model:  # on loopback",
            f"  provider: custom\n  default: scripted\n  base_url: {url}/v1\n  api_key: none\n  context_length: 200000",
            "security: {allow_lazy_installs: false, tirith_enabled: false}",
            "lsp: {enabled: false}",
            "compression: {protect_first_n: 0, protect_last_n: 2}",
            "onboarding: {seen: {tool_progress_prompt: true}}  # else Hermes writes this file anew\n",
        ]
        return {".hermes/config.yaml": "\n".join(lines)}

    def arguments(self, prompt):
        return ["chat", "-q", prompt]

    def resuming(self, prompt):
        return [*self.arguments(prompt), "--continue"]

    def shell(self, command, **options):
        return Call("terminal", {"command": command, **options})

    def limited(self, command):
        return self.shell(command, timeout=1)

    def background(self, command):
        return self.shell(command, background=True)

    def read(self, path):
        return Call("read_file", {"path": path})

    def edit(self, path, old, new):
        return Call("patch", {"mode": "replace", "path": path, "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"mcp__vlk__{tool}", arguments)

    def delegate(self, prompt):
        return [Call("delegate_task", {"goal": prompt}), self.shell("sleep 8")]  # it runs in the background


class Gemini(RealHost):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    transcripts = (".gemini/tmp/**/chats/**/*.jsonl",)
    full = 600_000
    tells_of_a_failed_edit_at_once = tells_after_compaction_at_once = False

    def files(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "tools": {"shell": {"inactivityTimeout": 6}},
        }
        return {
            ".gemini/settings.json": json.dumps(settings, indent=2),
            ".gemini/trustedFolders.json": json.dumps({str(PROJECT): "TRUST_FOLDER"}),
        }

    def environment(self, url):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}

    def arguments(self, prompt):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt]

    def resuming(self, prompt):
        return ["--resume", "latest", *self.arguments(prompt)]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    limited = shell

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def edit(self, path, old, new):
        return Call("replace", {"file_path": path, "instruction": "Mend it", "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"mcp_vlk_{tool}", arguments)

    def delegate(self, prompt):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})]


class Copilot(RealHost):
    name, package, version = "copilot", "@github/copilot", "1.0.102"
    transcripts = (".copilot/session-state/*/events.jsonl", "*-copilot-tool-output-*")
    tells_after_compaction_at_once = False

    def environment(self, url):
        trusting = (f"GITHUB_COPILOT_PROMPT_MODE_{what}" for what in ("REPO_HOOKS", "WORKSPACE_MCP"))
        model = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "scripted"}
        return {**model, **dict.fromkeys(("COPILOT_OFFLINE", *trusting), "true"), "TMPDIR": str(HOME)}

    def arguments(self, prompt):
        return ["-p", prompt, "--allow-all-tools"]

    def resuming(self, prompt):
        return [*self.arguments(prompt), "--continue"]

    def shell(self, command, **options):
        return Call("bash", {"command": command, "description": "Run it", **options})

    def background(self, command):
        return self.shell(command, mode="async")

    def read(self, path):
        return Call("view", {"path": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("edit", {"path": str(PROJECT / path), "old_str": old, "new_str": new})

    def vlk(self, tool, **arguments):
        return Call(f"vlk-{tool}", arguments)

    def delegate(self, prompt):
        errand = {"name": "check", "description": "Run the check", "prompt": prompt, "agent_type": "general-purpose"}
        return [Call("task", errand)]


class Qwen(RealHost):
    name, package, version = "qwen", "@qwen-code/qwen-code", "0.24.4"
    transcripts = (".qwen/projects/**/*.jsonl", ".qwen/tmp/**/*.output")
    full = 172_000
    tells_a_subagent_at_once = tells_after_compaction_at_once = False

    def files(self, url):
        settings = {
            "$version": 4,  # else Qwen Code writes this file anew
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        return {".qwen/settings.json": json.dumps(settings, indent=2)}

    def environment(self, url):
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "scripted"}

    def arguments(self, prompt):
        return ["--approval-mode", "yolo", "-p", prompt]

    def resuming(self, prompt):
        return ["--continue", *self.arguments(prompt)]

    def shell(self, command, **options):
        return Call("run_shell_command", {"command": command, **options})

    def limited(self, command):
        return self.shell(command, timeout=1000)

    def read(self, path):
        return Call("read_file", {"file_path": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("edit", {"file_path": str(PROJECT / path), "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call("tool_call", {"name": f"mcp__vlk__{tool}", "arguments": arguments})

    def delegate(self, prompt):
        errand = {"description": "Run the check", "prompt": prompt, "subagent_type": "general-purpose"}
        return [Call("agent", errand | {"run_in_background": False})]


HOSTS = {host.name: host() for host in (Claude, Codex, OpenCode, OpenCode2, Hermes, Gemini, Copilot, Qwen)}
