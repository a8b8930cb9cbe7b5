"""The command and its guards, without a browser."""

import os
import signal
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.support import query, until, vlk
from tests.ui.browser import Served
from vlk.curate.entries import pin
from vlk.db.plain import run_now


def ask(served, path, method="GET", **headers):
    with closing(HTTPConnection(served.host, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers


@pytest.mark.parametrize("path", ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/page.js", "/version", "/none"])
def test_nothing_is_served_without_the_token(served, path):
    status, text, _ = ask(served, path)
    assert status == 403 and "token" in text and served.query not in text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "127.0.0.1:80@example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(served, memory, headers):
    lesson = memory.lesson("Keep this one.")
    assert ask(served, served.path(f"/entry/{lesson}"), **headers)[0] == 403
    assert ask(served, served.path(f"/entry/{lesson}/revoke"), "POST", **headers)[0] == 403
    assert memory.value("temporal_state", lesson) == "FUTURE"


def test_it_answers_as_localhost_through_a_tunnel(served):
    assert served.host.startswith("127.0.0.1:")
    assert ask(served, served.path(), Host="localhost:9000", Origin="http://localhost:9000")[0] == 200


def test_a_link_or_an_unconfirmed_request_changes_nothing(served, memory):
    lesson = memory.lesson("Keep this one.")
    assert ask(served, served.path(f"/entry/{lesson}/revoke"))[0] == 404
    assert ask(served, served.path("/forget", entry=lesson), "POST")[0] == 409
    assert memory.value("temporal_state", lesson) == "FUTURE"


def test_every_reply_has_the_strict_policy_and_is_not_cached(served):
    for path in ("/", served.path(), served.path("/none"), served.path("/page.js"), served.path("/page.js")):
        headers = ask(served, path)[2]
        (policy,) = headers.get_all("content-security-policy")
        assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        assert headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("method", "path", "values", "says"),
    [
        ("GET", "/entry/987654321", {}, "no timeline entry"),
        ("GET", "/entry/" + "9" * 30, {}, "not a number"),
        ("GET", "/fact/987654321", {}, "no fact"),
        ("GET", "/loops", {"before": "-1"}, "not a number"),
        ("GET", "/sessions", {"skip": "²"}, "not a number"),
        ("GET", "/session", {"name": "\x00"}, "no such session"),
        ("GET", "/forget", {}, "no timeline entry"),
        ("POST", "/entry/987654321/pin", {}, "no timeline entry"),
        ("GET", "/facts", {"type": "rumour"}, "no such type"),
        ("GET", "/search", {"kind": "rumour"}, "no kind"),
        ("POST", "/fact/987654321/revoke", {}, "no fact"),
        ("POST", "/lessons", {}, "is blank"),
        ("POST", "/contradiction/1/neither", {}, "first, second or both"),
        ("POST", "/contradiction/987654321/both", {}, "no contradiction"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(served, method, path, values, says):
    status, text, _ = ask(served, served.path(path, **values), method)
    assert status in (404, 409) and says in text


@pytest.mark.parametrize("text", ["", '"', "a AND (", "%_\\", "\x00", "한국어", "x " * 500])
def test_any_text_is_a_search(served, memory, text):
    memory.fail("no price")
    for more in ({}, {"chat": 1}):
        assert ask(served, served.path("/search", q=text, project=memory.project, **more))[0] == 200


@pytest.mark.parametrize("back", ["//example.test/", "/\\example.test", "http://example.test", "/\r\nx: y"])
def test_an_action_leads_back_only_to_a_view_of_this_page(served, memory, back):
    lesson = memory.lesson("Keep this one.")
    headers = ask(served, served.path(f"/entry/{lesson}/pin", back=back), "POST")[2]
    assert headers["location"].startswith(f"/entry/{lesson}?")


def test_the_same_request_acts_again_once_the_memory_has_changed(served, memory):
    lesson = memory.lesson("Keep this one.")
    for _ in range(2):
        run_now(pin(memory.engine, None, lesson, False))
        ask(served, served.path(f"/entry/{lesson}/pin"), "POST")
        assert memory.value("pinned", lesson) == 1


def test_a_port_that_is_taken_is_named(served):
    port = served.host.partition(":")[2]
    done = vlk("ui", "--no-browser", "--port", port)
    assert done.returncode == 1 and f"Cannot listen on port {port}" in done.stderr


def test_someone_elses_database_is_refused_at_the_start(database):
    query(database, "CREATE TABLE customers (name)")
    done = vlk("ui", "--no-browser", "--database", database)
    assert done.returncode == 1 and "not Vlk's" in done.stderr and not done.stdout


def test_a_read_only_database_can_be_read_and_says_why_an_action_fails(memory):
    lesson = memory.lesson("Keep this one.")
    with Served("ui", "--no-browser", "--database", f"sqlite:{memory.path}?mode=ro") as served:
        assert "Keep this one." in ask(served, served.path(f"/entry/{lesson}"))[1]
        status, text, _ = ask(served, served.path(f"/entry/{lesson}/pin"), "POST")
        assert status == 503 and "read-only" in text


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell script and SIGINT")
def test_the_demo_opens_a_browser_on_its_data_and_cleans_up_after_ctrl_c(tmp_path):
    scratch, opened, browser = tmp_path / "scratch", tmp_path / "opened", tmp_path / "browser"
    scratch.mkdir()
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Served(
        "demo", "--ui", "--port", port, env={**os.environ, "BROWSER": str(browser), "TMPDIR": str(scratch)}
    ) as served:
        assert until(lambda: opened.exists() and opened.read_text()).strip() == served.address
        assert served.host == f"127.0.0.1:{port}"
        loops = ask(served, served.path("/loops"))[1]
        assert "scone" in loops and "test_partial_refund" in loops
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(30) == 0 and served.stop() == ""
    assert list(scratch.iterdir()) == []
