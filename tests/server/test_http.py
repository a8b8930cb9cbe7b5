import asyncio
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support import VLK_CORE, vlk

TOKEN = "made-up-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def serving(folder, **environment):
    command = [VLK_CORE, "serve", "--http", "0", "--state-dir", folder, "--allow-ingest"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={"HOME": str(folder), **environment}
    ) as server:
        try:
            yield server, server.stderr.readline().split()[-1]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("http"), VLK_HTTP_TOKEN=TOKEN) as (_, address):
        yield address


@asynccontextmanager
async def connected(url, mode="auto", **headers):
    async with (
        httpx2.AsyncClient(headers=BEARER | headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        yield call


def post(url, headers, content=b"{}"):
    accepts = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return httpx2.post(url, headers=accepts | headers, content=content, trust_env=False, timeout=60)


async def test_twenty_clients_at_once_each_break_a_loop_in_their_own_project(url):
    async def work(number):
        by_url = number % 2
        address, headers = (f"{url}?project=p{number}", {}) if by_url else (url, {"Vlk-Project": f"p{number}"})
        async with connected(address, "legacy" if number % 4 < 2 else "auto", **headers) as call:
            for _ in range(3):
                await call("vlk_record_state", raw_log="KeyError: 'price'")
            return [(row["project"], row["temporal_state"]) for row in json.loads(await call("vlk_get_history"))]

    histories = await asyncio.gather(*map(work, range(20)))
    assert histories == [[(f"p{n}", "FUTURE")] + [(f"p{n}", "PAST")] * 3 for n in range(20)]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_clients_open_results_are_kept_apart(url, mode):
    address = f"{url}?project=results-{mode}"
    async with connected(address, mode) as one, connected(address, mode) as two:
        for number, text in enumerate(["apple pie", "apple tart", "pear cake", "pear jam"]):
            await one("memory_store", request_id=text, text=text, source=f"s{number}", revision="1")
        first = json.loads(await one("memory_context", request_id="r", query="apple", page_size=1))
        assert "No result is open" in await two("memory_context", request_id="r", start_index=1)
        await two("memory_context", request_id="r", query="pear", page_size=1)
        await two("memory_release", request_id="r")
        assert "apple" in await one("memory_context", request_id="r", start_index=1)
    async with connected(address, mode) as reconnected:
        assert "apple" in await reconnected("memory_context", **first["next_call"]["arguments"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        (BEARER | {"Origin": "http://elsewhere.test"}, 403),
        (BEARER | {"Origin": "null"}, 403),
        (BEARER | {"Vlk-Project": "a%00b"}, 400),
    ],
)
def test_a_request_without_the_token_or_from_another_site_is_refused(url, headers, status):
    reply = post(url, headers)
    assert reply.status_code == status and reply.json()["error"]


def test_an_oversized_body_is_refused(url):
    assert post(url, BEARER, b" " * (32 * 2**20 + 1)).status_code == 413


def test_a_dense_body_is_refused_unparsed_and_the_server_goes_on(url):
    dense = b'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":[' + b"{}," * 3_500_000 + b"{}]}}"
    reply = post(url, BEARER, dense)
    assert (reply.status_code, reply.json()["id"], reply.json()["error"]["code"]) == (413, 7, -32600)
    assert post(url, BEARER).status_code == 400


def test_health_needs_no_token_and_the_default_address_is_loopback(url):
    assert url.startswith("http://127.0.0.1:")
    assert httpx2.get(url.replace("/mcp", "/health"), trust_env=False, timeout=60).json() == {"status": "ok"}


def test_a_token_is_made_and_shown_once_and_an_interrupt_ends_the_server(tmp_path):
    with serving(tmp_path) as (server, address):
        token = server.stderr.readline().split()[-1]
        assert post(address, BEARER).status_code == 401
        assert post(address, {"Authorization": f"Bearer {token}"}).status_code == 400  # let in, but no JSON-RPC
        os.kill(server.pid, signal.SIGINT)
        assert (server.wait(timeout=30), server.stderr.read()) == (0, "")


def test_a_bad_or_busy_address_is_named(url):
    assert "Give a port" in vlk("serve", "--http", "eighty").stderr
    assert "already in use" in vlk("serve", "--http", url.split("/")[2]).stderr
