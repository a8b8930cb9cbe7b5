"""The five real hosts: the pinned version, how to point it at the scripted model, and its tools."""

import json
from pathlib import Path

from tests.hosts.real.model import Call

HOME = Path("/home/dev")
PROJECT = HOME / "shop"


class Claude:
    name, package, version = "claude", "@anthropic-ai/claude-code", "2.1.358"
    transcripts = ".claude/projects/**/*.jsonl"

    def files(self, url):
        return {}

    def environment(self, url):
        quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", **dict.fromkeys(quiet, "1")}

    def arguments(self, prompt):
        return ["-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,Agent"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def read(self, path):
        return Call("Read", {"file_path": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("Edit", {"file_path": str(PROJECT / path), "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"mcp__vlk__{tool}", arguments)

    def delegate(self, prompt):
        return [Call("Agent", {"description": "Run the check", "prompt": prompt, "run_in_background": False})]


class Codex:
    name, package, version = "codex", "@openai/codex", "0.177.3"
    transcripts = ".codex/sessions/**/*.jsonl"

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

    def _code(self, tool, argument):
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    def shell(self, command):
        return self._code("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return self._code("apply_patch", patch)

    def vlk(self, tool, **arguments):
        return self._code(f"mcp__vlk__{tool}", arguments)

    def delegate(self, prompt):
        start = Call("spawn_agent", {"task_name": "check", "message": prompt}, "collaboration")
        return [start, Call("wait_agent", {"timeout_ms": 30000}, "collaboration")]


class OpenCode:
    name, package, version = "opencode", "opencode-ai", "1.19.5"
    transcripts = None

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

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Call("read", {"filePath": str(PROJECT / path)})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": str(PROJECT / path), "oldString": old, "newString": new})

    def vlk(self, tool, **arguments):
        return Call(f"vlk_{tool}", arguments)

    def delegate(self, prompt):
        return [Call("task", {"description": "Run the check", "prompt": prompt, "subagent_type": "general"})]


class Hermes:
    name, package, version = "hermes", "hermes-agent[mcp]", "0.19.0"
    transcripts = None

    def files(self, url):
        lines = [
            "model:  # on loopback",
            f"  provider: custom\n  default: scripted\n  base_url: {url}/v1\n  api_key: none\n  context_length: 200000",
            "security: {allow_lazy_installs: false, tirith_enabled: false}",
            "lsp: {enabled: false}",
            "onboarding: {seen: {tool_progress_prompt: true}}  # else Hermes writes this file anew\n",
        ]
        return {".hermes/config.yaml": "\n".join(lines)}

    def environment(self, url):
        return {}

    def arguments(self, prompt):
        return ["chat", "-q", prompt]

    def shell(self, command):
        return Call("terminal", {"command": command})

    def read(self, path):
        return Call("read_file", {"path": path})

    def edit(self, path, old, new):
        return Call("patch", {"mode": "replace", "path": path, "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"mcp__vlk__{tool}", arguments)

    def delegate(self, prompt):
        return [Call("delegate_task", {"goal": prompt}), self.shell("sleep 8")]  # it runs in the background


class Gemini:
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    transcripts = ".gemini/tmp/**/chats/**/*.jsonl"

    def files(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings, indent=2),
            ".gemini/trustedFolders.json": json.dumps({str(PROJECT): "TRUST_FOLDER"}),
        }

    def environment(self, url):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}

    def arguments(self, prompt):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def edit(self, path, old, new):
        return Call("replace", {"file_path": path, "instruction": "Mend it", "old_string": old, "new_string": new})

    def vlk(self, tool, **arguments):
        return Call(f"mcp_vlk_{tool}", arguments)

    def delegate(self, prompt):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})]


HOSTS = {host.name: host() for host in (Claude, Codex, OpenCode, Hermes, Gemini)}
