"""From a `tools/call` to its tool, and from whatever goes wrong to a clear error."""

import logging
import os
from collections.abc import Mapping
from typing import Any

import mcp_types
from mcp.shared.exceptions import MCPError

from vlk.capture.sessions import probe
from vlk.db.engine import Engine
from vlk.hosts.registry import all_hosts
from vlk.model import Scope, VlkError
from vlk.projects.scope import scope_of
from vlk.server import belief_tools, memory_tools, vlk_tools
from vlk.server.background import Background
from vlk.server.tool import Caller, as_json
from vlk.text.quote import encodable, inline
from vlk.tuples import NamedTuple

log = logging.getLogger("vlk")

TOOLS = {tool.name: tool for tool in (*vlk_tools.TOOLS, *belief_tools.TOOLS, *memory_tools.TOOLS)}
_CLIENTS = {host.mcp_client: host for host in all_hosts() if host.mcp_client}
_SESSION_KEYS = {host.mcp_session_key: host.name for host in all_hosts() if host.mcp_session_key}
_LISTED = {
    "all": tuple(TOOLS),
    "core": ("vlk_search_memory", "vlk_remember", "vlk_correct", "memory_read"),
    "none": (),
}
_SESSION_VARIABLES = {host.mcp_session_variable: host.name for host in all_hosts() if host.mcp_session_variable}
_HOOK_KEYS = ("_vlk_session", "_vlk_folder", "_vlk_host", "_vlk_agent")


class Remote(NamedTuple):
    """A client on another machine, whose folders mean nothing here."""

    project: str
    client: str


def listing(engine: Engine) -> list[mcp_types.Tool]:
    """The tools that a host is told of. Any other can still be called."""
    names = _LISTED[engine.settings.tools]
    return [TOOLS[name].listing() for name in names if name != "memory_store" or engine.settings.allow_ingest]


async def dispatch(
    engine: Engine, background: Background, request: mcp_types.CallToolRequestParams, remote: Remote | None, client: str
) -> mcp_types.CallToolResult:
    if request.name not in TOOLS:
        advice = f"There is no tool {inline(request.name, 60)}. Use one of: {', '.join(TOOLS)}."
        raise MCPError(mcp_types.INVALID_PARAMS, advice)
    try:
        text, failed = await _run(engine, background, request, remote), False
    except VlkError as error:
        text, failed = str(error), True
    except Exception as error:
        log.error("%s failed with %s", request.name, type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG))
        text, failed = f"Vlk hit a fault of its own ({type(error).__name__}). Go on without this call.", True
    if host := _CLIENTS.get(client):
        text = host.mcp_result(text)
    return mcp_types.CallToolResult(content=[mcp_types.TextContent(text=encodable(text))], is_error=failed)


async def _run(
    engine: Engine, background: Background, request: mcp_types.CallToolRequestParams, remote: Remote | None
) -> str:
    arguments = dict(request.arguments or {})
    if arguments.get("_vlk_probe"):  # from `doctor`
        await probe(engine)
        return as_json({"vlk_probe": "ok", "database": engine.db.location.path})
    tool = TOOLS[request.name]
    if tool.name == "memory_store" and not engine.settings.allow_ingest:
        raise VlkError("memory_store is off. Start the server with --allow-ingest.")
    from_hook = [value if isinstance(value := arguments.pop(key, ""), str) else "" for key in _HOOK_KEYS]
    given = tool.parse(arguments)
    scope = _scope(engine, given.session_id, from_hook, request.meta or {})
    if remote:
        scope = scope._replace(project=remote.project, worktree="")
    return await tool.run(Caller(engine, scope, background, remote.client if remote else ""), given)


def _scope(engine: Engine, named: str, from_hook: list[str], meta: Mapping[str, Any]) -> Scope:
    """The caller's session, else the host's, else the project's default."""
    session, folder, host, agent = from_hook
    for key, name in _SESSION_KEYS.items():
        if not session and isinstance(meta.get(key), str):
            session, host = meta[key], name
    for variable, name in _SESSION_VARIABLES.items():
        if not session and os.environ.get(variable):
            session, host = os.environ[variable], name
    if named.strip() and named != session:
        return scope_of(engine.settings, folder, named)
    return scope_of(engine.settings, folder, session, (host or "other") if session else "", agent)
