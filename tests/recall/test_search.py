import gzip
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent import Agent
from tests.episodes.helpers import Memory
from tests.formats.make import HERE
from tests.support import SCOPE, Server, query, stored_bytes, vlk
from vlk.db.plain import PlainDatabase, run_now
from vlk.model import DAY, EVERY_PROJECT, Entry, VlkError
from vlk.recall.indexing import index_pending, scrub_index
from vlk.recall.rules.reach import Kind, Reach, kind_of
from vlk.recall.search import kinds_named, matching, search
from vlk.recall.sql import lookups
from vlk.settings import Location
from vlk.text.keys import query_keys, text_keys
from vlk.timeline.sql import entries
from vlk.timeline.sql.index import is_sound

ELSEWHERE = SCOPE._replace(project="example.test/blog")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("the migrations were failing", "migration fails"),
        ("we used it", "using"),
        ("edit app.js", "JS"),
        ("the build broke", "breaks"),
        ("call parseConfig first", "parse_config"),
        ("call parse_config first", "parseConfig"),
        ("call parse_config first", "PARSECONFIG"),
        ("an HTTPServerError", "server"),
        ("set MAX_RETRY_COUNT", "retries"),
        ("in src/app/settings.py:41", "app/settings.py"),
        ("in C:\\app\\settings.py", "app/settings.py"),
        ("std::io::Error", "io::Error"),
        ("error[E0277]", "e0277"),
        ("error TS2345", "2345"),
        ("ＴＩＭＥＯＵＴ", "timeout"),
        ("die Straße", "STRASSE"),
        ("cafe\u0301 menu", "café"),
        ("café menu", "cafe"),
        ("ОШИБКА сети", "ошибка"),
        ("тесты падают с ошибками", "Ошибку"),
        ("новая_сборка", "сборки"),
        ("надёжный способ", "надежного"),
        ("데이터베이스를 복구했다", "데이터베이스"),
        ("Redis캐시가 죽었다", "redis"),
        ("Redis캐시가 죽었다", "캐시"),
        ("数据库连接超时", "连接"),
        ("数据库连接超时", "库"),
        ("データベースに接続できません", "接続"),
        ("नमस्ते दुनिया", "दुनिया"),
        ("deployed 🚀", "🚀"),
        ("to be or not", "to be"),
        ("\x1b[31mrefused\x1b[0m", "refused"),
        ("before\x00after", "after"),
    ],
)
def test_a_text_is_found_by_the_words_that_people_and_code_use(memory, text, query):
    memory.store("something unrelated")
    memory.store(text)
    assert memory.search(query) == memory.recall(query) == [text]


@pytest.mark.parametrize(
    "query", ['"', "a AND", "NEAR(x y)", "*", "keys: x", "-x", "^", "'; DROP", "\ud800", "\0", "§", ""]
)
def test_no_query_is_a_syntax_error(memory, query):
    memory.log("plain words")
    assert memory.search(query) == []


@settings(max_examples=150)
@given(st.text(max_size=40) | st.text('aB_-./:é한中 1\u0301§¶"', max_size=20))
def test_any_text_that_has_keys_finds_itself(memory, text):
    scope = SCOPE._replace(project=repr(text))
    memory.log(text, scope)
    assert set(query_keys(text)) <= set(text_keys(text))
    assert (text in memory.search(text, scope)) == bool(text_keys(text))


def test_search_finds_logs_lessons_and_episodes_but_no_transcript(memory):
    memory.log("a zebra log")
    memory.lesson("a zebra lesson")
    memory.store("a zebra episode")
    memory.say("a zebra remark")
    memory.log("found by its file", file_context="zebra.py")
    assert sorted(memory.search("zebra")) == ["a zebra episode", "a zebra lesson", "a zebra log", "found by its file"]
    assert len(memory.search("zebra", limit=2)) == 2
    assert sorted(memory.recall("zebra")) == ["a zebra episode", "a zebra remark"]


def test_a_short_key_is_not_taken_for_a_plural(memory):
    memory.log("don't run it")
    assert memory.search("ts") == []


def test_the_exact_error_comes_before_others_with_the_same_words(memory):
    memory.log("expected u64, found i64 while compiling the ledger crate for the release profile", tokens=20)
    memory.log("expected i64, found u64", tokens=8)
    assert memory.search("expected u64, found i64")[0].startswith("expected u64")


def test_search_keeps_to_the_project_and_to_entries_that_have_none(memory):
    memory.log("zebra here")
    memory.log("zebra there", ELSEWHERE)
    memory.log("zebra adopted", SCOPE._replace(project=EVERY_PROJECT))
    assert sorted(memory.search("zebra")) == ["zebra adopted", "zebra here"]
    assert len(memory.search("zebra", all_projects=True)) == 3


def test_a_private_lesson_is_found_only_by_its_session(memory):
    memory.lesson("zebra secret", private=True)
    other = SCOPE._replace(session="tuesday")
    assert memory.search("zebra") == memory.search("zebra", all_projects=True) == ["zebra secret"]
    assert memory.search("zebra", other) == memory.search("zebra", other, all_projects=True) == []


def test_a_reworded_entry_is_found_by_its_new_words_only(memory):
    entry = memory.lesson("zebra")
    assert run_now(index_pending(memory.engine)) == 1
    memory.write(entries.rewrite, entry, "okapi", 1, None)
    assert (memory.search("zebra"), memory.search("okapi")) == ([], ["okapi"])
    assert memory.write(is_sound)


def test_search_counts_what_it_returns_as_recalled(memory):
    found, _ = memory.log("zebra"), memory.log("okapi")
    memory.search("zebra")
    assert memory.rows("SELECT timeline_id, recall_count FROM memory_metadata WHERE recall_count") == [(found, 1)]


def test_a_locked_or_read_only_store_still_answers_with_entries_not_yet_indexed(memory, database):
    memory.store("zebra indexed")
    memory.log("zebra waiting")
    memory.log("zebra elsewhere", ELSEWHERE)
    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert sorted(memory.search("zebra")) == ["zebra indexed", "zebra waiting"]
    reader = Memory(memory.engine._replace(db=PlainDatabase(Location(str(database), "ro"))))
    assert sorted(reader.search("zebra")) == ["zebra indexed", "zebra waiting"]
    assert reader.recall("zebra") == ["zebra indexed"]
    run_now(reader.engine.db.close())


@pytest.mark.parametrize("others", [0, 1, 700])
def test_after_scrubbing_no_byte_holds_any_text_of_a_purged_episode(memory, database, others):
    for number in range(others):
        memory.store(f"filler number{number} qx{number}")
    fields = {"cues": ("qzcue",), "proposition": "qzclaim", "polarity": "support", "metadata": {"qzkey": "qzvalu"}}
    secret = memory.store("qzlabel: qztext", "qzorigin/qzfil.py", "qzrevis", **fields)
    memory.settle()
    memory.purge(secret.timeline_id)
    run_now(scrub_index(memory.engine))

    async def compact():
        async with memory.engine.db.outside() as db:
            await db.all("VACUUM")
            await db.all("PRAGMA wal_checkpoint(TRUNCATE)")

    run_now(compact())
    data = stored_bytes(database)
    # The index shares prefixes between keys, so each word is sought without its start.
    assert [
        word
        for word in (b"zcue", b"zclaim", b"zkey", b"zvalu", b"zlabel", b"ztext", b"zorigin", b"zrevis")
        if word in data
    ] == []
    assert memory.write(is_sound)


@pytest.mark.parametrize("damage", ["DELETE FROM search_index", "UPDATE search_index_content SET c0 = 'other'"])
def test_a_damaged_index_is_not_sound(memory, damage):
    memory.store("zebra")
    memory.log("waiting")
    assert memory.write(is_sound)
    memory.rows(damage)
    assert not memory.write(is_sound)


@pytest.fixture
def zebras(engine, memory):
    """One of each kind, a day apart."""
    agent = Agent(engine)
    agent.crash("zebra", times=3)
    agent.edit()
    agent.succeed()
    for add in (memory.lesson, memory.store, memory.say):
        engine.clock.now += DAY
        add("a zebra")

    def found(query="zebra", scope=SCOPE, **filters):
        return {kind_of(each) for each in run_now(search(engine, scope, query, **filters))}

    return found


def test_one_search_finds_every_kind_or_the_kinds_asked_for(zebras):
    assert zebras(kinds=kinds_named(["all"])) == set(Kind)
    assert zebras() == {"lesson", "loop", "log", "episode"}
    assert [zebras(kinds=(kind,)) for kind in Kind] == [{kind} for kind in Kind]
    assert zebras(kinds=kinds_named(["Fact, chat"])) == {"fact", "chat"}
    assert zebras(scope=ELSEWHERE, kinds=tuple(Kind)) == set()
    with pytest.raises(VlkError, match="no kind 'fcat'"):
        kinds_named(["fcat"])


def test_a_search_keeps_to_its_dates(zebras, clock):
    assert zebras(kinds=tuple(Kind), since=clock.now - DAY) == {"episode", "chat"}
    assert zebras(kinds=tuple(Kind), until=clock.now - 2 * DAY) == {"fact", "loop", "log"}
    assert zebras(kinds=tuple(Kind), since=clock.now - 2 * DAY, until=clock.now - DAY) == {"lesson"}


def test_a_fact_is_found_by_its_diff_and_only_while_it_is_live(engine, memory, database):
    agent = Agent(engine)
    agent.crash()
    agent.edit(diff="-total\n+loadQuaggas()")
    agent.succeed()
    reach = Reach((Kind.FACT,), SCOPE)
    (fact,) = run_now(search(engine, SCOPE, "quagga", kinds=reach.kinds))
    assert run_now(matching(engine, reach, "prices quagga", every_word=True)) == {fact.id}
    assert run_now(matching(engine, reach, "okapi quagga", every_word=True)) == set()
    memory.rows("UPDATE semantic_facts SET status = 'retired'")
    assert run_now(matching(engine, reach, "quagga")) == set()
    assert memory.write(is_sound)


def test_the_tool_and_the_command_give_facts_to_a_program_only_when_it_asks(zebras, database):
    env = {"VLK_PROJECT": SCOPE.project}
    with Server("--database", database, env=os.environ | env) as server:
        usual = server.json("vlk_search_memory", query="zebra")
        facts = server.json("vlk_search_memory", query="zebra", kind="fact", since="2001-01-01")
        assert "Give an age" in server.refusal("vlk_search_memory", query="zebra", until="soon")
    assert all(set(row) >= set(Entry._fields) for row in usual) and len(usual) == 6
    assert {(row["role"], row["ref"]) for row in facts} == {("fact", f"f{row['id']}") for row in facts} != set()
    shown = vlk("search", "zebra", "--database", database, env=env).stdout
    assert all(text in shown for text in ("It went away", " chat, ", " lesson, "))


def test_old_matches_of_common_words_are_found_when_they_are_the_best(memory, monkeypatch):
    monkeypatch.setattr(lookups, "COMMON", 10)
    for text in ("okapi alone", "okapi among the zebras", "a gnu and a zebra", "okapi too"):
        memory.store(text)
    for number in range(30):
        memory.store(f"{('zebra', 'gnu')[number % 2]} number {number}")
    for found in (memory.search, memory.recall):
        assert found("zebra okapi")[0] == "okapi among the zebras"
        assert found("zebra gnu")[0] == "a gnu and a zebra"
        assert found("zebra")[0] == "zebra number 28"


def test_russian_words_that_an_older_vlk_indexed_are_found_by_other_endings(engine, memory, database):
    database.write_bytes(gzip.decompress((HERE / "4" / "vlk.db.gz").read_bytes()))
    ((entry, shelf),) = query(database, "SELECT id, substr(c0, 1, instr(c0, 'w')) FROM search_index_content LIMIT 1")
    query(database, "UPDATE memory_contents SET raw_log = 'ошибки сборки' WHERE id = ?", entry)
    query(database, "UPDATE search_index SET keys = ? WHERE rowid = ?", f"{shelf}ошибки {shelf}сборки", entry)
    query(database, "DELETE FROM backlog")
    assert memory.search("сборка") == ["ошибки сборки"]
    assert memory.write(is_sound)
