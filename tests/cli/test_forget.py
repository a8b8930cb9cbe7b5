import json
import shutil

import pytest

from tests.support import Server, query, stored_bytes, until
from vlk.capture import spool
from vlk.capture.delivery import Delivery
from vlk.capture.faults import log_fault
from vlk.capture.observe import observe
from vlk.capture.record import record_state, record_step
from vlk.capture.writing import write
from vlk.curate import entries as curate
from vlk.episodes.sql import episodes
from vlk.episodes.storing import store_episode
from vlk.lessons.keeping import time_travel
from vlk.model import Edit, Episode, Scope, Step
from vlk.upkeep.cycle import consolidate

AGENT = Scope("shop", "monday", "/home/dev/shop", "claude")
HELD = "SELECT count(*) FROM agent_timeline WHERE temporal_state <> 'PURGED'"


async def scatter(engine, database, secret):
    """Put a text that redaction does not know into every place that takes text."""
    failure = Step(f"python pay.py {secret}", f"Traceback (most recent call last):\nValueError: bad {secret}", 1)
    for scope in (AGENT, AGENT._replace(project="blog")):
        for _ in range(3):
            await record_step(engine, scope, failure)
        await record_step(engine, scope, Step("pay.py", "", 0, "edit", edits=(Edit("pay.py", f"+use({secret})"),)))
        await record_step(engine, scope, Step(f"pip install {secret}", "Successfully installed", 0))
        await record_step(engine, scope, failure._replace(output="paid", exit_code=0))
    log = await record_state(engine, AGENT, Step("", "note"), f"{secret}.py", json.dumps({"key": secret}))
    await time_travel(engine, AGENT, "Ask first", [log.timeline_id], f"it said {secret}")
    await time_travel(engine, AGENT, f"Use {secret}", prospective=True)
    await time_travel(engine, AGENT, "Use tabs", prospective=True)
    ((dispute, _),) = (await time_travel(engine, AGENT, "Never use tabs", prospective=True)).opposed
    await curate.resolve(engine, None, dispute, "both", f"see {secret}")
    plain = Episode("an observation", "docs", "1")
    for fields in (
        {"text": f"the code is {secret}"},
        {"source": secret},
        {"revision": secret},
        {"cues": (secret,)},
        {"proposition": secret, "polarity": "support"},
        {"metadata": {"deep": [json.dumps(secret)]}},
    ):
        await store_episode(engine, AGENT, plain._replace(**fields))
    chat = [Episode(f"user: try {secret}", "chat#1", "1"), Episode(json.dumps({"command": secret}), "chat#2", "1")]
    async with engine.db.write() as db:
        await episodes.add_transcript(db, AGENT, chat, engine.clock())
        again = tuple(observe(failure._replace(call_id=str(n)), AGENT, engine.settings) for n in range(3))
        await write(engine, Delivery("pause", AGENT._replace(session="other"), engine.clock(), again))
    await consolidate(engine)
    spool.put(str(database), Delivery("pause", AGENT, engine.clock(), episodes=(Episode(f"late {secret}", "c", "1"),)))
    log_fault(str(database), "claude", f"Cannot read {secret}")


@pytest.mark.parametrize("secret", ["plumbagozither", 'Plumbago"zither\\ü'])
async def test_a_matching_text_is_left_in_no_byte_and_never_echoed(run, shop, engine, database, secret):
    ((kept,),), ((last,),) = query(database, HELD), query(database, "SELECT max(id) FROM agent_timeline")
    await scatter(engine, database, secret)
    roles = query(database, "SELECT DISTINCT role FROM v_timeline WHERE instr(lower(raw_log), 'plumbago')")
    assert len(roles) == 4
    assert query(database, "SELECT count(DISTINCT type) FROM v_facts WHERE instr(line, ?)", secret) == [(2,)]
    await engine.db.close()
    done = run("forget", "--matching", "--yes", stdin=secret + "\n")
    for word in ("plumbago", "zither"):
        assert word not in done.output.lower()
        assert word.encode() not in stored_bytes(database).lower()
    assert query(database, HELD + " AND id <= ?", last) == [(kept,)]
    assert run.json("status")["healthy"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_text_may_come_from_a_windows_file(run, database, encoding):
    run("remember", "first half\nsecond half")
    run("remember", "first half\r\nsecond half")
    gone = run.json("forget", "--matching", "-y", stdin="first half\r\nsecond half\r\n".encode(encoding))
    assert gone == {"entries": [1, 2], "facts": [], "erased": True}


def test_the_bytes_go_while_a_server_has_the_file_open(run, database):
    with Server() as server:
        server.call("vlk_record_state", raw_log="KeyError: 'plumbago'")
        assert server.json("vlk_search_memory", query="plumbago")
        run("forget", "--matching", "-y", stdin="plumbago")
        until(lambda: b"plumbago" not in stored_bytes(database))
        assert server.json("vlk_search_memory", query="plumbago") == []


def test_a_copy_that_is_out_of_reach_is_reported(run, database):
    run("lesson", "Use plumbago")
    shutil.copy(database, database.with_name("vlk.db.mine"))
    done = run("forget", "--matching", "-y", stdin="plumbago", status=1)
    assert f"The text is still in {database}.mine." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "status"),
    [
        ("", "", 2),
        ("1 --session x", "", 2),
        ("1 --json", "", 2),
        ("--matching plumbago", "", 2),
        ("--matching -y", "\n", 1),
        ("--matching -y", "e", 1),
        ("1 999 -y", "", 1),
        ("--session nobody -y", "", 1),
        ("--session ship -y", "", 1),
        ("--session= -y", "", 1),
        ("--project blog -y", "", 1),
        ("1", "", 1),
        ("1", "\n", 1),
        ("1", "no\n", 1),
    ],
)
def test_nothing_goes_without_a_clear_request_and_a_yes(run, shop, database, arguments, stdin, status):
    before = query(database, HELD)
    assert "plumbago" not in run("forget", *arguments.split(), stdin=stdin, status=status).output
    assert query(database, HELD) == before


def test_it_shows_what_will_go_and_asks(run, shop, database):
    done = run("forget", run.id_of("KeyError: 'currency'", "log"), stdin="y\n")
    assert done.output.index("This erases 4 entries and 3 facts") < done.output.index("Erase? [y/N]")
    assert done.stdout.count("KeyError: 'currency'") == 4
    assert b"KeyError: 'currency'" not in stored_bytes(database)


def test_it_shows_a_facts_words_only_to_someone_who_has_yet_to_decide(run, shop):
    (fact,) = run.json("facts", "currency", "--type", "fix")
    assert run.json("show", fact["id"])["ref"] == fact["ref"]
    assert fact["statement"] in run("forget", fact["ref"], stdin="n\n", status=1).stdout
    assert fact["statement"] not in run("forget", fact["ref"], "-y").output


def test_a_fact_goes_with_its_revisions(run, shop):
    (fact,) = run.json("facts", "currency", "--type", "pattern")
    gone = run.json("forget", f"fact:{fact['id']}", "-y")
    assert (gone["entries"], gone["facts"]) == ([], [each["id"] for each in fact["revisions"]])
    assert run.json("facts", "currency", "--type", "pattern") == []


def test_a_session_or_a_project_goes_and_no_other(run, shop, database, monkeypatch):
    left = "SELECT DISTINCT project, session_id FROM v_timeline WHERE temporal_state <> 'PURGED' ORDER BY 1, 2"
    run("lesson", "Be brief")
    monkeypatch.setenv("VLK_PROJECT", "blog")
    run("lesson", "Be kind")
    before = query(database, left)
    run("forget", "--session", "default", "--project", "shop", "-y")
    assert query(database, left) == [row for row in before if row != ("shop", "default")]
    run("forget", "--project", "shop", "-y")
    assert (query(database, left), query(database, "SELECT * FROM v_facts")) == ([("blog", "default")], [])
    run("forget", "--project", ".", "-y")
    assert query(database, left) == []
