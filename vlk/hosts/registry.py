"""The hosts that Vlk knows. Nothing outside a host's folder compares its name."""

from vlk.hosts.host import Host, package_of

NAMES = (
    "claude",
    "codex",
    "opencode",
    "hermes",
    "gemini",
    "copilot",
    "qwen",
    "cursor",
    "claude-desktop",
)


def host_named(name: str) -> Host:
    host: Host = __import__(package_of(name), fromlist=["HOST"]).HOST
    return host


def all_hosts() -> list[Host]:
    return [host_named(name) for name in NAMES]
