"""Gemini CLI's hook payloads, and the replies that it accepts."""

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "BeforeAgent": None,
    "BeforeTool": "^mcp_(vlk|vlk2|vlk-core)_.*",
    "AfterTool": None,
    "AfterAgent": None,
    "SessionEnd": None,
}
