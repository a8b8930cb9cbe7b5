import json
from functools import partial

import pytest

from tests.support import vlk


@pytest.fixture
def run(database):
    return lambda command, *arguments, **options: vlk(command, "--database", database, *arguments, **options)


def test_what_is_remembered_is_recalled_searched_and_corrected(run):
    old = json.loads(run("remember", "Staging", "uses", "port 8443", "--json").stdout)["episode_id"]
    assert run("remember", "Staging uses port 8443").stdout == f"Already remembered as {old}\n"
    new = run("remember", "Staging uses port 9443", "--supersedes", old).stdout.split()[-1]
    shown = run("recall", "which", "ports").stdout
    assert shown.index("9443") < shown.index(f"Superseded by {new}") < shown.index("port 8443")
    assert "user (revision 2)" in shown
    assert [entry["raw_log"] for entry in json.loads(run("search", "8443", "--json").stdout)] == [
        "Staging uses port 8443"
    ]


def test_a_conflict_is_in_plain_view_and_stored_text_cannot_drive_the_terminal(run):
    claim = partial(run, "remember", "--proposition", "it is \x1b[2Jsafe")
    claim("zebra \x1b]0;title\x07\x9b31m", "--polarity", "support", "--source", "a\x1b[31m")
    claim("okapi", "--polarity", "REFUTE")
    shown = run("recall", "zebra").stdout + run("search", "zebra").stdout
    assert "Sources disagree on: it is safe" in shown
    assert shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_piped_file_is_read_however_it_was_saved(run, encoding):
    run("remember", stdin="café\r\nzebra\r\n".encode(encoding))
    assert json.loads(run("recall", "zebra", "--json").stdout)["memories"][0]["text"] == "café\r\nzebra\r\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ((), b"caf\xe9 latin", "Save it as UTF-8"),
        ((), b"", "text is blank"),
        (("x", "--metadata", "{"), b"", "not valid JSON"),
        (("x", "--metadata", '{"a": NaN}'), b"", "NaN"),
        (("x", "--metadata", '{"a":' + "[" * 70 + "]" * 70 + "}"), b"", "nested"),
        (("x", "--metadata", '{"a": "\\ud800"}'), b"", "surrogate"),
    ],
)
def test_bad_input_is_refused_with_its_cause(run, arguments, stdin, cause):
    done = run("remember", *arguments, stdin=stdin)
    assert (done.returncode, cause in done.stderr) == (1, True)


def test_looking_creates_no_database(run, database):
    for command in ("recall", "search"):
        done = run(command, "zebra")
        assert (done.stdout, f"The memory is empty ({database})" in done.stderr) == ("", True)
    assert not database.exists()
