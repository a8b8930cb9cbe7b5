"""Real processes, on real terminals and pipes."""

import json
import os
import select
import signal
import subprocess
import sys

import click
import pytest
from rich.cells import cell_len

from tests.support import VLK_CORE, stored_bytes

termios = pytest.importorskip("termios")

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
_TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(1, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"
)


class Terminal:
    def __init__(self, *arguments, columns=80, piped=None):
        self.near, far = os.openpty()
        termios.tcsetwinsize(far, (40, columns))
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _TAKE_TERMINAL, VLK_CORE, *arguments],
            stdin=far if piped is None else subprocess.PIPE,
            stdout=far,
            stderr=far,
            env=dict(os.environ),
            start_new_session=True,
        )
        os.close(far)
        if piped is not None:
            with self.process.stdin:
                self.process.stdin.write(piped.encode())
        self.seen = b""

    def read(self, until=None):
        while until is None or until.encode() not in self.seen:
            assert select.select([self.near], [], [], 60)[0], self.seen
            try:
                data = os.read(self.near, 65536)
            except OSError:  # Linux's way of saying that the other end has closed
                data = b""
            if not data:
                os.close(self.near)
                self.process.wait()
                break
            self.seen += data
        return self.seen.decode()

    def answer(self, question, text):
        assert question in self.read(until=question)
        os.write(self.near, text.encode() + b"\n")


@pytest.mark.parametrize("columns", [80, 140])
def test_a_table_has_one_line_for_each_row_and_fills_the_terminal(run, shop, columns):
    run("lesson", "한글은 두 칸을 차지합니다 " * 20)
    text = Terminal("timeline", "-n", "500", columns=columns).read()
    lines = click.unstyle(text).splitlines()
    assert "\x1b[36mFUTURE" in text
    assert len(lines) == 1 + len(run.json("timeline", "-n", 500))
    assert columns - 2 <= max(map(cell_len, lines)) <= columns


def test_advice_is_wrapped_but_not_inside_a_command():
    assert "\n`vlk-core team join`" in Terminal("team", "status", columns=40).read()


def test_rows_too_wide_for_the_terminal_are_printed_as_records(shop):
    lines = click.unstyle(Terminal("sql", "SELECT * FROM v_loops").read()).splitlines()
    assert ["outcome", "lifted"] in map(str.split, lines)
    assert max(map(cell_len, lines)) <= 80


def test_no_color_is_respected(shop, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    text = Terminal("facts").read()
    assert ("+ SELECT id" in text, "\x1b" in text) == (True, False)


@pytest.mark.parametrize(("answer", "erased"), [("y", True), ("n", False)])
def test_forget_asks_on_the_terminal_although_stdin_carried_the_text(run, database, answer, erased):
    run("lesson", "Use plumbago")
    terminal = Terminal("forget", "--matching", piped="plumbago\n")
    terminal.answer("Erase? [y/N]", answer)
    assert "plumbago" not in terminal.read()
    assert (terminal.process.returncode == 0, b"plumbago" not in stored_bytes(database)) == (erased, erased)


def test_a_typed_secret_is_hidden_and_a_copy_made_while_asking_goes_too(run, database):
    run("lesson", "Use plumbago")
    terminal = Terminal("forget", "--matching")
    terminal.answer("Text to forget:", "plumbago")
    terminal.read(until="Erase?")
    run("lesson", "More plumbago")
    terminal.answer("Erase?", "yes")
    assert "plumbago" not in terminal.read()
    assert b"plumbago" not in stored_bytes(database)


def test_without_a_terminal_forget_asks_for_yes(run, database):
    run("lesson", "Use plumbago")
    done = subprocess.run([VLK_CORE, "forget", "--matching"], input="plumbago", start_new_session=True, **PIPES)
    assert (done.returncode, "Add --yes" in done.stderr, b"plumbago" in stored_bytes(database)) == (1, True, True)


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]])
def test_an_endless_result_streams_and_ends_quietly_with_its_pipe(form):
    with subprocess.Popen([VLK_CORE, "sql", ENDLESS, *form], **PIPES) as process:
        assert "2" in process.stdout.readline() + process.stdout.readline() + process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


def test_ctrl_c_stops_a_query_that_is_busy_inside_sqlite():
    terminal = Terminal("sql", "--csv", f"{ENDLESS} WHERE i < 3")
    terminal.answer("1\r\n", "\x03")
    assert "Aborted" in terminal.read()


def test_follow_waits_for_the_database_and_prints_arrivals_and_moves(run):
    terminal = Terminal("timeline", "--follow")
    terminal.read(until="The memory is empty")
    run("lesson", "Be brief")
    terminal.read(until="Be brief")
    run("revoke", 1)
    terminal.read(until="PAST")
    terminal.process.send_signal(signal.SIGINT)
    rows = [line.split()[4:6] for line in click.unstyle(terminal.read()).splitlines() if "Be brief" in line]
    assert (rows, terminal.process.returncode) == ([["FUTURE", "lesson"], ["PAST", "lesson"]], 0)


def test_follow_prints_one_json_object_on_each_line(run):
    run("lesson", "Be brief")
    with subprocess.Popen([VLK_CORE, "timeline", "--follow", "--json"], **PIPES) as process:
        try:
            assert json.loads(process.stdout.readline())["id"] == 1
            run("lesson", "Be kind")
            assert json.loads(process.stdout.readline())["learning_summary"] == "Be kind"
        finally:
            process.terminate()


def test_a_first_install_offers_to_learn():
    terminal = Terminal("install", "gemini")
    terminal.answer("Run it now?", "y")
    assert "No host has kept" in terminal.read()
    assert "Run it now?" not in Terminal("install", "gemini").read()
