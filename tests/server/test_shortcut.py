import asyncio

from mcp_types import JSONRPCRequest, JSONRPCResponse

from vlk.server.background import Background
from vlk.server.shortcut import Shortcut


async def test_a_call_that_reuses_a_running_id_is_left_to_the_sdk_so_that_leaving_can_end_both(engine):
    answers = []
    shortcut = Shortcut(engine, Background(engine), answers.append)
    hello = JSONRPCRequest(jsonrpc="2.0", id=0, method="initialize", params={"clientInfo": {"name": "host"}})
    call = JSONRPCRequest(jsonrpc="2.0", id=1, method="tools/call", params={"name": "vlk_get_facts"})
    for request in (hello, call):
        shortcut.note_answer(request, JSONRPCResponse(jsonrpc="2.0", id=request.id, result={}))

    assert [shortcut.takes(call), shortcut.takes(call)] == [True, False]
    await asyncio.wait(shortcut.running.values())
    assert [answer.id for answer in answers] == [1]
