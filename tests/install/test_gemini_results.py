import json

from tests.support import Server


class GeminiClient(Server):
    def request(self, method, **params):
        if method == "initialize":
            params["clientInfo"] = {"name": "gemini-cli-mcp-client", "version": "0.72.0"}
        return super().request(method, **params)


def test_gemini_cli_gets_no_bare_json_array_because_it_would_fail_the_call(database):
    with GeminiClient("--database", database) as server:
        assert server.call("vlk_get_history") == "Results: []"
        assert "pair_snapshot_id" in json.loads(server.call("memory_status"))
