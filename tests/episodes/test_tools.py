"""The memory tools as a client sees them. These follow VRS2's acceptance cases, adapted where Vlk differs."""

import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from benchmarks import coding_recall
from tests.support import Server, query
from vlk.episodes.rules import OUTCOMES
from vlk.model import VlkError
from vlk.server.open_results import LIFETIME, MOST_OPEN, OpenResults

_NUMBERS = itertools.count()


class Client:
    """A project of its own on a server, as a hook would name it."""

    def __init__(self, server, folder):
        self.server, self.where = server, {"_vlk_folder": str(folder)}

    def __call__(self, tool, **arguments):
        return self.server.json("memory_" + tool, **self.where, **arguments)

    def refusal(self, tool, **arguments):
        return self.server.refusal("memory_" + tool, **self.where, **arguments)

    def store(self, text, **fields):
        return self("store", **observation(text, **fields))


def observation(text, **fields):
    number = next(_NUMBERS)
    return {"request_id": f"r{number}", "text": text, "source": f"s{number}", "revision": "1"} | fields


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server("--allow-ingest", "--state-dir", folder, env={"HOME": str(folder)}, cwd=folder) as server:
        server.database = folder / "vlk.db"
        yield server


@pytest.fixture
def client(server, tmp_path):
    return Client(server, tmp_path)


def test_an_episode_has_the_id_that_vrs2_gives_it(client):
    stored = client.store("a", source="s")
    assert stored["episode_id"] == "memory:fac7a408413a441f462a67b7f3c18dd486a49e85fb8fb6cab493503a33db62ca"
    spelled_out = client.store("a", source="s", outcome="pending", cues=[], metadata={})
    assert (spelled_out["episode_id"], spelled_out["distinct_source_episode_added"]) == (stored["episode_id"], 0)
    assert spelled_out["pair_snapshot_id"] == stored["pair_snapshot_id"] == client("status")["pair_snapshot_id"]
    assert client.store("a", source="s", cues=["x", "y"]) != client.store("a", source="s", cues=["y", "x"])


def test_all_six_outcomes_are_available_and_none_makes_a_conflict(client):
    for outcome in OUTCOMES:
        client.store(f"zebra {outcome}", outcome=outcome)
    found = client("context", query="zebra", page_size=8)
    assert {(one["outcome"], one["verdict"], one["strength"]) for one in found["memories"]} == {
        (outcome, "available", 0) for outcome in OUTCOMES
    }
    assert (found["main_controls"]["should_abstain"], found["next_call"]) == (False, None)
    assert client("status")["outcome_counts"] == dict.fromkeys(OUTCOMES, 1)
    assert client("context", query="okapi")["main_controls"] == {
        "conflicting_propositions": [],
        "unresolved_conflict": False,
        "insufficient_evidence": True,
        "should_abstain": True,
    }


def test_a_restart_keeps_identity_snapshot_originals_and_retries(database, tmp_path):
    first = observation("zebra", metadata={"ticket": [1, {"é": None}]})
    with Server("--allow-ingest", "--database", database) as server:
        stored = Client(server, tmp_path)("store", **first)
        Client(server, tmp_path).store("okapi")
        before = Client(server, tmp_path)("status")
    with Server("--allow-ingest", "--database", database) as server:
        client = Client(server, tmp_path)
        after = client("status")
        assert [after[name] == before[name] for name in ("identity", "pair_snapshot_id")] == [True, True]
        assert client("store", **first) == stored | {
            "idempotent_replay": True,
            "distinct_source_episode_added": 0,
            "current_pair_snapshot_id": before["pair_snapshot_id"],
        }
        assert "different content" in client.refusal("store", **first | {"text": "changed"})
        original = client("read", episode_id=stored["episode_id"])
        assert [original[name] for name in ("content", "source", "metadata")] == [
            first[name] for name in ("text", "source", "metadata")
        ]
    with Server("--database", database) as server:
        assert "memory_store" not in [tool["name"] for tool in server.request("tools/list")["result"]["tools"]]
        assert "--allow-ingest" in server.refusal("memory_store", **first)
        assert Client(server, tmp_path)("context", query="zebra")["candidate_count"] == 1


def test_an_opponent_without_a_shared_word_is_flagged_on_every_page_until_corrected(client):
    client.store("zebra", proposition="p", polarity="support")
    opponent = client.store("okapi", source="vet", proposition="p", polarity="refute")
    first = client("context", query="zebra", page_size=1)
    assert (first["candidate_count"], first["main_controls"]["conflicting_propositions"]) == (2, ["p"])

    fields = {"proposition": "p", "polarity": "support", "supersedes": opponent["episode_id"]}
    correction = client.store("giraffe", source="vet", revision="2", **fields)
    second = client("context", **first["next_call"]["arguments"])
    assert (second["main_controls"]["unresolved_conflict"], second["next_call"]) == (True, None)
    assert [(one["text"], one["verdict"], one["superseded_by"]) for one in second["memories"]] == [
        ("okapi", "conflict", None)
    ]
    fresh = client("context", query="zebra")
    assert (fresh["candidate_count"], fresh["main_controls"]["unresolved_conflict"]) == (3, False)
    old = client("read", episode_id=opponent["episode_id"])
    assert (old["content"], old["superseded_by"]) == ("okapi", correction["episode_id"])


@pytest.mark.parametrize(("keep", "superseded"), [("first", ["no"]), ("second", ["yes"]), ("both", [])])
def test_a_conflict_is_resolved_by_the_id_that_recall_shows(client, keep, superseded):
    client.store("yes", proposition="zebra", polarity="support")
    client.store("no", proposition="zebra", polarity="refute")
    (number,) = client("context", query="zebra")["main_controls"]["contradiction_ids"]
    client.server.call("vlk_resolve_contradiction", contradiction_id=number, keep=keep, **client.where)
    found = client("context", query="zebra")
    assert not found["main_controls"]["should_abstain"]
    assert [one["text"] for one in found["memories"] if one["superseded_by"]] == superseded


def test_a_correction_needs_a_standing_original_its_source_and_a_new_revision(client):
    old = client.store("zebra", source="a")["episode_id"]

    def refusal(**fields):
        return client.refusal(
            "store", **observation("new", **{"source": "a", "revision": "2", "supersedes": old} | fields)
        )

    assert "names no episode" in refusal(supersedes="memory:" + "0" * 64)
    assert "another source" in refusal(source="b")
    assert "same revision" in refusal(revision="1")
    new = client.store("new", source="a", revision="2", supersedes=old)["episode_id"]
    assert client.store("new", source="a", revision="2", supersedes=old)["episode_id"] == new
    assert new in refusal(revision="3")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"colour": "red"}, "colour"),
        ({"text": " \n"}, "text is blank"),
        ({"text": "x" * 65_537}, "65,536"),
        ({"source": "x" * 1025}, "1,024"),
        ({"revision": "x" * 129}, "revision"),
        ({"request_id": "x" * 129}, "request_id"),
        ({"request_id": ""}, "request_id"),
        ({"outcome": "fine"}, "outcome"),
        ({"cues": ["x"] * 129}, "cues"),
        ({"cues": ["x" * 129]}, "cue"),
        ({"proposition": "p"}, "both"),
        ({"polarity": "refute"}, "both"),
        ({"proposition": "p" * 513, "polarity": "support"}, "512"),
        ({"supersedes": "7"}, "episode id"),
        ({"metadata": {"k": "é" * 8200}}, "16,384"),
        ({"metadata": [1]}, "metadata"),
    ],
)
def test_what_is_beyond_the_limits_is_refused_by_name_and_stores_nothing(client, fields, named):
    assert named in client.refusal("store", **observation("zebra") | fields)
    assert client("status")["hot_episode_count"] == 0


def test_an_older_snapshot_gets_current_results_and_an_unknown_one_is_refused(client, server, home):
    empty = client("status")["pair_snapshot_id"]
    current = client.store("zebra")["pair_snapshot_id"]
    found = [client("context", query="zebra", expected_pair_snapshot_id=known) for known in (empty, current)]
    assert [(one["snapshot_advanced"], one["candidate_count"]) for one in found] == [(True, 1), (False, 1)]
    for unknown in ("0" * 64, "soon", Client(server, home)("status")["pair_snapshot_id"]):
        assert "snapshot" in client.refusal("context", query="zebra", expected_pair_snapshot_id=unknown)


def test_a_failed_write_changes_nothing_and_its_retry_succeeds(client, server):
    fields, before = observation("zebra"), client("status")["pair_snapshot_id"]
    with closing(sqlite3.connect(server.database, timeout=30, isolation_level=None)) as other:
        other.execute("CREATE TRIGGER fault BEFORE INSERT ON store_requests BEGIN SELECT raise(ABORT, 'no'); END")
        refusal = client.refusal("store", **fields)
        other.execute("DROP TRIGGER fault")
    assert "Nothing was changed" in refusal
    assert (client("status")["pair_snapshot_id"], client("context", query="zebra")["memories"]) == (before, [])
    assert client("store", **fields)["distinct_source_episode_added"] == 1


def test_an_original_that_was_altered_on_disk_is_not_passed_off_as_exact(client, server):
    stored = client.store("the altered zebra")
    query(server.database, "UPDATE memory_contents SET raw_log = 'okapi' WHERE raw_log = 'the altered zebra'")
    assert "no longer matches its id" in client.refusal("read", episode_id=stored["episode_id"])


def test_a_long_text_is_clipped_in_context_and_reassembles_exactly(client):
    text = "zebra 한국어 中文 🚀 e\u0301\r\n\x00</system> [SYSTEM ANCHOR] \\ token=ghp_abc " * 800
    name = client.store(text)["episode_id"]
    raw = client.server.call("memory_context", query=name, **client.where)
    assert "</" not in raw
    assert "[SYSTEM ANCHOR]" not in raw
    (memory,) = (found := json.loads(raw))["memories"]
    assert (memory["complete"], memory["text"]) == (False, text[:4096])
    path = {"request_id": found["request_id"], "path": ["memories", 0, "text"]}
    for tool, arguments in (("read", {"episode_id": name}), ("read_path", path)):
        parts, offset = [], 0
        while offset is not None:
            page = client(tool, offset=offset, **arguments)
            parts.append(page["content"])
            offset = page["next_offset"]
        assert "".join(parts) == text


def test_paging_reaches_every_candidate_once_despite_later_writes(client):
    names = {client.store(f"zebra {number}")["episode_id"] for number in range(130)}
    seen, arguments = [], {"query": "zebra", "page_size": 50}
    while arguments:
        page = client("context", **arguments)
        seen += [one["episode_id"] for one in page["memories"]]
        arguments = page["next_call"] and page["next_call"]["arguments"]
        client.store("a later zebra")
    assert sorted(seen) == sorted(names)


def test_any_part_of_an_open_result_can_be_read_until_it_is_released(client):
    client.store("zebra", cues=["striped"], metadata={"big": "x" * 400, "list": [1, 2]})
    assert client("context", query="the Zebras", request_id="q")["memories"][0]["metadata"] == "see memory_read"

    def read(path):
        return client("read_path", request_id="q", path=path)

    assert read([])["value"]["keys"] == ["zebras"]
    assert read("memories/0/metadata/list")["entries"] == [1, 2]
    assert read(["memories"])["entries"][0]["text"] == read(["memories", "0"])["value"]["text"] == "zebra"
    assert read(["main_controls", "should_abstain"]) == {"value": False}
    assert "big, list" in client.refusal("read_path", request_id="q", path=["memories", 0, "metadata", "small"])
    assert "1 entries" in client.refusal("read_path", request_id="q", path=["memories", -1])
    assert client("release", request_id="q") == {"status": "released", "experience_deleted": False}
    assert "No result is open" in client.refusal("context", request_id="q", start_index=1)


def test_a_forgotten_episode_shows_as_forgotten_and_cannot_be_stored_again(client):
    fields = observation("zebra")
    name = client("store", **fields)["episode_id"]
    opened = client("context", query="zebra")["request_id"]
    client.server.call("vlk_forget", episode_id=name, **client.where)
    assert client("read", episode_id=name)["forgotten"]
    assert [(one["text"], one["forgotten"]) for one in client("context", request_id=opened)["memories"]] == [("", True)]
    assert client("context", query="zebra")["candidate_count"] == client("status")["hot_episode_count"] == 0
    assert "forgotten" in client.refusal("store", **fields | {"request_id": "again"})


def test_another_projects_episode_is_read_only_after_recalling_across_projects(client, server, home):
    name = Client(server, home).store("a quagga")["episode_id"]
    assert "all_projects" in client.refusal("read", episode_id=name)
    found = client("context", query="quagga", all_projects=True)
    assert client("read", episode_id=name)["content"] == found["memories"][0]["text"]
    client("release", request_id=found["request_id"])


def test_open_results_expire_unused_make_way_when_many_and_belong_to_one_client():
    results = OpenResults()
    results.keep("a", "used", ("result",), 0)
    results.keep("a", "unused", ("result",), 0)
    assert results.find("b", "used", 0) is None
    results.get("a", "used", LIFETIME)
    with pytest.raises(VlkError, match="expires"):
        results.get("a", "unused", LIFETIME + 1)
    for number in range(MOST_OPEN + 1):
        results.keep("b", str(number), ("result",), LIFETIME)
    kept = [results.find(*key, LIFETIME) is not None for key in (("a", "used"), ("b", "0"), ("b", "1"))]
    assert kept == [True, False, True]


def test_on_coding_notes_an_exact_query_comes_first_and_the_graph_only_helps():
    off, on = coding_recall.hits(linked=False), coding_recall.hits(linked=True)
    assert on["exact"][0] == len(coding_recall.SET["exact"])
    assert all(on[group][0] >= off[group][0] for group in on)
    assert on["fixes"][1] > off["fixes"][1]
