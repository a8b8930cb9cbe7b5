"""Gemini CLI."""

from vlk.hosts.host import Host


class Gemini(Host):
    name, title = "gemini", "Gemini CLI"
    instructions = ("GEMINI.md",)
    counts_transcript = False
    mcp_client = "gemini-cli-mcp-client"

    def mcp_result(self, text: str) -> str:
        # It parses any JSON into `structuredContent`, and then fails the call for an array.
        is_array = text.startswith("[") and text.endswith("]")
        return f"Results: {text}" if is_array else text


HOST = Gemini()
