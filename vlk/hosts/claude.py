"""Claude Code's hook payloads, and the replies that it accepts."""

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "^mcp__(vlk|vlk2|vlk-core)__.*",
    "PostToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": None,
    "PostToolBatch": None,  # the only event that shows a failed edit
    "Stop": None,
    "SessionEnd": None,
}
