"""The parsers and adapters on damaged records, and the cursor on any way of writing a file."""

import io
import json
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hosts.hooking import CAPTURES, HOSTS, captured, crash, message
from tests.support import SCOPE
from vlk.capture.cursor import Cursor, read_on
from vlk.capture.storable import episode_of
from vlk.hosts.claude import transcript as claude
from vlk.hosts.codex import transcript as codex
from vlk.hosts.gemini import transcript as gemini
from vlk.hosts.hermes import transcript as hermes
from vlk.hosts.records import Call

ODD_VALUES = (None, 7, "", "\ud800\x00", [], [None, {}], {"type": []})
SHELL = Call("call", "shell", {"command": "make"})


def damaged(value):
    """Copies with one part replaced by a value of each other type."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from ({**value, key: each} for key in value for each in damaged(value[key]))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in damaged(value[0]))


def objects(values):
    return (each for value in values for each in damaged(value) if isinstance(each, dict))


@pytest.mark.parametrize("host", HOSTS)
def test_a_payload_with_any_field_damaged_is_read_or_passed_over(host):
    events = [import_module(f"vlk.hosts.{host}.events").read(payload) for payload in objects(captured(host))]
    assert all(episode_of(record, SCOPE).text for event in filter(None, events) for record in event.records)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_record_with_any_field_damaged_is_read_or_passed_over(host):
    parse, calls = import_module(f"vlk.hosts.{host}.transcript").parse, {}
    path = max(
        (path for path in (CAPTURES / host).iterdir() if path.stem != "payloads"), key=lambda p: p.stat().st_size
    )
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for line in lines:
        for each in objects([line]):
            assert all(isinstance(record.id, str) for record in parse(each, dict(calls)) or ())
        parse(line, calls)


LINES = [message("One"), *crash(), {"type": "new"}, crash(id="late")[0], message("Two"), crash(id="late")[1]]
WHOLE = "".join(json.dumps(line) + "\n" for line in LINES).encode()


@settings(max_examples=60)
@given(st.lists(st.integers(0, len(WHOLE)), max_size=8))
def test_a_file_read_in_any_pieces_gives_the_same_records(cuts):
    cursor, records = Cursor(), []
    for cut in [*sorted(cuts), len(WHOLE)]:
        cursor, found, _, _ = read_on(io.BytesIO(WHOLE[:cut]), cursor, claude.parse)
        records += found
    whole = read_on(io.BytesIO(WHOLE), Cursor(), claude.parse)
    assert (records, cursor, len(records)) == (whole.records, whole.cursor, 4)


@pytest.mark.parametrize(
    ("records", "output", "exit_code"),
    [
        (codex.result(SHELL, "Exit code: 2\nWall time: 1 seconds\nOutput:\nboom"), "boom", 2),
        (codex.result(SHELL, "Chunk ID: 1\nProcess exited with code 0\nOutput:\nExit code: 9"), "Exit code: 9", 0),
        (codex.result(SHELL, '{"output": "boom", "metadata": {"exit_code": 3}}'), "boom", 3),
        (gemini.result(SHELL, "Output: Exit Code: 5\nfine\nProcess Group PGID: 4", {}, ""), "Exit Code: 5\nfine", 0),
        (gemini.result(SHELL, "Output: (empty)\nExit Code: 1\nProcess Group PGID: 4", {}, ""), "", 1),
        (gemini.result(SHELL, "Output: half\nSignal: 9\nProcess Group PGID: 4", {}, ""), "half", None),
        (hermes.result(SHELL, '{"output": "boom", "exit_code": 4, "vlk": "notice"}\n\n[warning]'), "boom", 4),
    ],
)
def test_the_hosts_framing_is_taken_off_a_commands_output(records, output, exit_code):
    [record] = records
    assert (record.step.output, record.step.exit_code, record.ran) == (output, exit_code, True)
