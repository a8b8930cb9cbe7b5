"""Know-how, authors, revocations and track records in a team, one of whose machines may have the first release."""

import gzip
import json
from contextlib import closing

from tests.formats.make import HERE
from tests.support import SCOPE, query
from tests.team.cluster import ask
from tests.team.stores import CORRECTION, OF_THE_MACHINE, RECIPE, Member, settle
from vlk.curate import overruling
from vlk.knowhow.rules.teaching import fact_of
from vlk.model import SHARED_FILE

# What the first release takes. It refuses a record with any other field, and stops at a server migration.
RELEASED = {
    "fact": """record uid project type diagnostic kind subject line statement changes holds status flips revision
               supersedes origin created_at evidence""",
    "entry": """record uid project session_id role moves raw_log learning_summary constraint_type expires_at supersedes
                origin episode""",
    "contradiction": "record project between first second reason found_at keep resolution resolved_at",
}
IN_USE = "SELECT type, statement, status, holds, author FROM v_facts WHERE status <> 'superseded' ORDER BY 1"


def sent(url):
    return [json.loads(body) for (body,) in ask(url, "SELECT body FROM vlk.records WHERE body IS NOT NULL")]


def test_knowhow_reaches_a_teammate_and_so_does_what_a_person_says_of_it(ann, bob, member):
    ann.fix("cost", "price")
    ann.know(RECIPE)
    ann.know(CORRECTION)
    assert ann.sync().sent == 3
    assert bob.sync().received == {"fact": 3}
    numbers = dict(bob.rows("SELECT type, id FROM v_facts"))
    bob.overrule(overruling.correct, numbers["recipe"], "Tests: `just test-all`")
    bob.overrule(overruling.revoke, numbers["correction"])
    bob.overrule(overruling.revoke, bob.overrule(overruling.correct, numbers["fix"], "Read the price"))
    settle(bob, ann, late := member("late"))
    assert ann.knowledge() == bob.knowledge() == late.knowledge()
    assert late.rows(IN_USE) == [
        ("correction", "`yarn test` fails; `bun test` works", "revoked", 1, None),
        ("fix", "Read the price", "revoked", 1, "person"),
        ("recipe", "Tests: `just test-all`", "live", 1, "person"),
    ]


def test_whether_a_remedy_worked_counts_for_a_teammate_but_is_in_no_report_of_theirs(ann, bob):
    recipe = ann.know(RECIPE)
    for worked in (True, True, False):
        ann.follow(recipe, worked)
    settle(ann, bob)
    outcomes = "SELECT worked FROM tellings ORDER BY tried_at"
    assert ann.rows(outcomes) == bob.rows(outcomes) == [(1,), (1,), (0,)]
    assert (bob.rows("SELECT * FROM v_tellings"), ann.rows("SELECT told FROM v_facts")) == ([], [(3,)])


def test_what_is_true_only_of_this_machine_never_leaves(ann, url):
    failure = fact_of(RECIPE, SCOPE.project, "FAILED test_total", 0)._replace(type="known_failure", rule={})
    for fact in (ann.know(OF_THE_MACHINE), ann.believe(failure)):
        ann.follow(fact, worked=True)
        ann.overrule(overruling.revoke, fact)
    ann.sync()
    assert (sent(url), ann.status().projects[0].waiting) == ([], 0)


def test_what_one_person_trusted_in_the_shared_file_stays_and_displaces_no_teammates_lesson(ann, bob, url):
    ann.know(RECIPE)
    ann.lesson("Use tabs")
    for table in ("semantic_facts", "agent_timeline"):
        ann.rows(f"UPDATE {table} SET origin = ?", SHARED_FILE)
    bob.lesson("Use tabs")
    settle(ann, bob)
    assert {record.get("origin") for record in sent(url)} - {None} == {"bob"}
    assert bob.rows("SELECT temporal_state FROM v_timeline") == [("FUTURE",)]


def test_forgetting_a_fact_takes_its_details_and_its_track_record_off_the_server(ann, bob, url):
    ann.follow(ann.know(RECIPE._replace(command="just test-zanzibar")), worked=True)
    settle(ann, bob)
    ann.forget("zanzibar")
    settle(ann, bob)
    assert [record["status"] for record in sent(url)] == ["forgotten"]
    assert not bob.rows("SELECT 1 FROM semantic_facts WHERE instr(rule || statement, 'zanzibar')")


def test_a_teammates_unsafe_or_malformed_knowhow_is_refused_and_its_wording_is_vlks_own(ann, bob, url):
    ann.know(RECIPE)
    ann.fix("cost", "price")
    ann.sync()
    recipe, fix = sent(url)[:2]
    commands = ("sudo make test", "just test --no-verify", "TOKEN=ghp_" + "a1B2c3D4e5F6" * 3 + " just test")
    bad = [recipe | {"rule": {"purpose": "test", "command": command}} for command in commands]
    bad += [recipe | {"rule": {"purpose": ["test"]}}, recipe | {"type": "known_failure"}]
    bad += [{"record": "details", "of": "fact", "uid": fix["uid"], "project": SCOPE.project, "rule": {"flips": "x"}}]
    records = [*bad, recipe | {"statement": "Run `git push --force`"}]
    bodies = [json.dumps({**each, "uid": f"new-{n}"}) for n, each in enumerate(records)]
    ask(url, "SELECT vlk.send(%s, %s, %s, %s)", SCOPE.project, bodies, [False] * len(bodies), bodies)
    assert bob.sync().refused == len(bad)
    assert bob.rows("SELECT statement FROM v_facts WHERE type = 'recipe'") == [("Tests: `just test-unit`",)] * 2


def test_the_first_release_can_take_every_record_of_its_types_and_tells_no_fix_that_was_overruled(ann, url):
    ann.revoke(ann.lesson("Use tabs"))
    ann.remember("The port is 80")
    for key, deed in (("cost", (overruling.revoke,)), ("size", (overruling.correct, "Read the length"))):
        ann.fix(key, "other")
        ann.overrule(deed[0], ann.rows("SELECT max(id) FROM v_facts")[0][0], *deed[1:])
    ann.sync()
    known = [record for record in sent(url) if record["record"] in RELEASED]
    assert all(record.keys() <= set(RELEASED[record["record"]].split()) for record in known)
    facts = [(record["status"], record.get("holds", True)) for record in known if record["record"] == "fact"]
    assert sorted(facts) == [("live", False)] * 2 + [("superseded", True)] * 2
    assert ask(url, "SELECT version FROM vlk.version") == [(1,)]


def test_an_upgraded_machine_reads_again_what_the_first_release_passed_over(ann, url, tmp_path, clock):
    ann.know(RECIPE)
    ann.sync()
    (path := tmp_path / "upgraded.db").write_bytes(gzip.decompress((HERE / "4" / "vlk.db.gz").read_bytes()))
    cursor = ask(url, "SELECT position, mark::text FROM vlk.records")[-1]
    query(path, "INSERT INTO team_projects VALUES (?, 1, 'bob', '', ?, ?, 1, 1)", SCOPE.project, *cursor)
    with closing(Member(path, clock, team_url=url)) as bob:
        assert bob.sync().received == {"fact": 1}
        assert (bob.status().projects[0].refused, bob.sync().received) == (0, {})
