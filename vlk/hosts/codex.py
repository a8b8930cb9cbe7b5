"""Codex's hook payloads, and the replies that it accepts."""

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    # A failed patch has no event of its own, so the next patch is the first chance to speak of it.
    "PreToolUse": "^(apply_patch$|mcp__(vlk|vlk2|vlk[-_]core)__.*)",
    "PostToolUse": None,
    "Stop": None,
    "SessionEnd": None,
}
