import json
import time

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import query
from vlk.capture.record import record_state
from vlk.cli import looking
from vlk.episodes.sql import episodes
from vlk.model import DAY, HOUR, Episode, Scope, Step

READS = ["status", "sessions", "timeline", "loops", "facts", "config"]


@pytest.mark.parametrize(
    "command", [*READS, "sql VALUES(1)", "show 1", "pin 1", "revoke 1", "resolve 1 --keep both", "forget 1 -y"]
)
def test_a_command_with_nothing_to_work_on_creates_no_database(run, tmp_path, command):
    run(*command.split(), "--state-dir", tmp_path / "new", status=int(" 1" in command))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", READS[:-1])
def test_an_empty_project_points_to_the_others(run, shop, monkeypatch, command):
    monkeypatch.setenv("VLK_PROJECT", "blog")
    assert "(blog) holds nothing. There are entries in shop." in run(command).output
    assert "holds nothing" not in run(command, "--all-projects").output
    assert command == "status" or (run.json(command) == [] and run.json(command, "--all-projects"))


@pytest.mark.parametrize("command", ["sessions", "loops", "facts", "facts --contradictions"])
def test_a_list_that_is_cut_says_so(run, shop, command):
    assert len(run.json(*command.split(), "-n", 1)) == 1
    assert "--limit shows more" in run(*command.split(), "-n", 1).stderr
    assert "--limit shows more" not in run(*command.split()).stderr


def test_looking_changes_nothing(run, shop, database):
    fact, before = run.json("facts")[0]["ref"], database.read_bytes()
    for command in ("sessions", "timeline", "loops", "facts", "show 1", f"show {fact}", "sql VALUES(1)"):
        run(*command.split())
    assert database.read_bytes() == before
    assert [path.name for path in database.parent.iterdir()] == ["vlk.db"]


def test_sessions_come_last_active_first_with_their_counts(run, shop, database):
    found = run.json("sessions")
    assert [each["id"] for each in found] == ["partial-refunds", "flaky-webhooks", "shipping-rates", "invoice-totals"]
    past = query(database, "SELECT session_id, sum(temporal_state = 'PAST') FROM v_timeline GROUP BY 1")
    assert {each["id"]: each["past"] for each in found} == dict(past)
    assert run("sessions", "-n", 1).stdout.splitlines()[1].split()[:2] == ["partial-refunds", "claude"]


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        ("", "1"),
        ("--state future --state PRESENT", "temporal_state <> 'PAST'"),
        ("--role Anchor", "role = 'anchor'"),
        ("--session ship", "session_id = 'shipping-rates'"),
        ("--session flaky-we…", "session_id = 'flaky-webhooks'"),
        ("--since 3d --until 12h", "session_id IN ('shipping-rates', 'flaky-webhooks')"),
        ("--pinned", "pinned"),
    ],
)
def test_the_timeline_is_filtered(run, shop, database, options, condition):
    expected = [row[0] for row in query(database, f"SELECT id FROM v_timeline WHERE {condition} ORDER BY id")]
    assert [each["id"] for each in run.json("timeline", "-n", 100, *options.split())] == expected != []


def test_a_limit_keeps_the_newest_and_says_so_outside_the_rows(run, shop, database):
    done, newest = run("timeline", "-n", 2), query(database, "SELECT id FROM v_timeline ORDER BY id")[-2:]
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ID", *(str(number) for (number,) in newest)]
    assert "--limit shows more" in done.stderr


async def test_transcript_records_and_tombstones_are_listed_only_on_request(run, engine):
    async with engine.db.write() as db:
        await episodes.add_transcript(db, Scope("shop", "s"), [Episode("hello there", "chat", "1")], engine.clock())
    run("lesson", "Be brief")
    run("forget", 2, "--yes")
    assert run.json("timeline") == []
    assert "hello there" in run("timeline", "--role", "transcript").stdout
    assert [each["id"] for each in run.json("timeline", "--state", "purged")] == [2]
    assert "forgotten on request" in run("show", 2).stdout


async def test_the_start_of_two_sessions_ids_is_refused(run, engine):
    for session in ("abc-1", "abc-2"):
        await record_state(engine, Scope("shop", session), Step("", "KeyError: 'a'"))
    assert "abc-1, abc-2" in run("timeline", "--session", "abc", status=1).stderr


def test_show_gives_an_entrys_moves_evidence_facts_and_links(run, shop):
    anchor = run.id_of("KeyError: 'currency'", "anchor")
    shown = run.json("show", f"#{anchor}")
    assert [(move["to_state"], move["reason"]) for move in shown["moves"]] == [("FUTURE", "loop"), ("PAST", "lifted")]
    assert [log["anchor"] for log in shown["evidence"]] == [anchor] * 3
    assert {"session", "fingerprint"} == {link["kind"] for link in shown["links"]}
    text = run("show", anchor).stdout
    for part in ("lifted: its failure went away", "an edit to shop/orders.py", "same fingerprint"):
        assert part in text
    assert "python -m shop.invoices (exit 1)" in run("show", shown["evidence"][0]["id"]).stdout


def test_every_entry_and_fact_can_be_shown(run, shop, database):
    for (number,) in query(database, "SELECT id FROM agent_timeline"):
        assert run("show", number).stdout.startswith(f"#{number} ")
    for (number,) in query(database, "SELECT id FROM v_facts"):
        assert run("show", f"fact:{number}").stdout.startswith(f"f{number} ")
    ((name, text),) = query(database, "SELECT episode_id, text FROM v_episodes LIMIT 1")
    assert run.json("show", name)["raw_log"] == text


@pytest.mark.parametrize("name", ["999", "fact:999", "memory:abc", "twelve", "fact:", "9" * 30, "²"])
def test_an_unknown_id_is_explained(run, shop, name):
    status = 1 if name in ("999", "fact:999", "memory:abc") else 2
    assert ("There is no" if status == 1 else "is no id") in run("show", name, status=status).stderr


def test_loops_come_with_their_outcomes_and_fixes(run, shop):
    found = run.json("loops")
    assert [each["outcome"] for each in found] == ["open", *["lifted"] * 4]
    assert found[-1]["fix"]["statement"] == "It went away after an edit to shop/orders.py."
    assert run.json("loops", "--open") == found[:1]
    assert run("loops", "--session", "invoice").stdout.splitlines()[1].endswith("KeyError: 'currency'")


def test_facts_show_their_diffs_revisions_and_contradictions(run, shop):
    assert "+ SELECT id, total, currency FROM orders" in run("facts", "KEYERROR", "currency", "--type", "fix").stdout
    (pattern,) = run.json("facts", "currency", "--type", "pattern")
    assert [each["status"] for each in pattern["revisions"]] == ["superseded", "live"]
    assert "2 open contradictions" in run("facts").stderr
    assert "Never retry the payment API" in run("facts", "--contradictions").stdout
    assert "No fact matches" in run("facts", "zebra").stderr


async def test_stored_text_sends_no_codes_to_the_terminal(run, engine, database):
    codes = "\x1b]0;title\x07\x1b[2J\x9b31m\x08\u202e\x1bc"
    for _ in range(3):
        await record_state(engine, Scope("shop", "s"), Step("make", "KeyError: 'a'", 1))
    run("lesson", "Use tabs")
    run("lesson", "Never use tabs")
    for table, columns in {
        "memory_contents": ("raw_log", "file_context", "tool_payload"),
        "agent_timeline": ("learning_summary", "session_id", "origin", "project"),
        "semantic_facts": ("line", "statement", "origin"),
        "sessions": ("host", "id"),
        "fact_contradictions": ("reason",),
    }.items():
        query(database, f"UPDATE {table} SET " + ", ".join(f"{c} = ifnull({c}, '') || ?1" for c in columns), codes)
    commands = [f"{name} --all-projects" for name in READS[:-1]] + ["facts --contradictions --all-projects"]
    commands += [f"show {name}" for (name,) in query(database, "SELECT max(id) FROM v_timeline GROUP BY role")]
    commands += [f"show {run.json('facts')[0]['ref']}", "pin 1", "resolve 1 --keep first", "forget 1 -y"]
    everything = "SELECT * FROM v_timeline"
    for arguments in [["sql", everything], ["sql", "--csv", everything], *map(str.split, commands)]:
        assert run(*arguments).output.replace("\n", "").isprintable(), arguments
    assert json.dumps(codes)[1:-1] in run("timeline", "--all-projects", "--json").stdout


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("30m", 1800), ("1.5H", 1.5 * HOUR), ("3 days", 3 * DAY), ("2w ago", 14 * DAY)]
)
def test_lengths_of_time_are_read_as_people_type_them(text, seconds):
    assert looking.span(text) == seconds


def test_a_date_is_local_unless_it_has_an_offset():
    assert looking.moment("2026-03-01T10:00+01:00") == looking.moment("2026-03-01 09:00Z") == 1772355600
    assert time.localtime(looking.moment("2026-03-01 18:30"))[:5] == (2026, 3, 1, 18, 30)
    assert time.localtime(looking.moment("Yesterday"))[3:5] == (0, 0)


@given(st.text() | st.from_regex(r"[0-9.:T +-]{1,25}[smhdw]?", fullmatch=True))
def test_any_text_is_a_time_or_is_refused_with_examples(text):
    try:
        assert isinstance(looking.moment(text), float)
    except click.BadParameter as refusal:
        assert "such as 2h" in refusal.message
