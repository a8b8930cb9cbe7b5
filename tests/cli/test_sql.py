import csv
import io
import re
from pathlib import Path

import pytest

from tests.support import query

PAGE = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"### ([^\n]+)\n\n```sql\n(.+?)```", PAGE, re.DOTALL))

# A cell of each query's answer on the demo's data.
ANSWERS = {
    "Which failures made the most loops?": ("failure", "KeyError: 'currency'"),
    "How do loops end?": ("loops", 4),
    "How long did each loop go on after Vlk spoke?": ("minutes", 2),
    "Which fixes are known?": ("statement", "It went away after `pip install reportlab`."),
    "Which files do fixes touch?": ("file", "shop/orders.py"),
    "Which fixes did Vlk stop believing?": ("believed", "It went away after an edit to tests/conftest.py."),
    "Which lessons are in force?": ("learning_summary", "Retry the payment API on a 503."),
    "Which sessions use most of their token budget?": ("session_id", "partial-refunds"),
    "On what do sources disagree?": ("refuting", 1),
    "Why did entries move in the last week?": ("reason", "lifted"),
}


@pytest.mark.parametrize("question", QUERIES | ANSWERS)
def test_each_documented_query_answers_its_question_in_plain_sqlite_too(run, shop, database, question):
    rows, (column, value) = run.json("sql", QUERIES[question]), ANSWERS[question]
    assert value in [row[column] for row in rows]
    assert [tuple(row.values()) for row in rows] == query(database, QUERIES[question])


def test_the_page_has_every_column_of_every_view_and_only_real_columns(shop, database):
    def columns(name):
        return {row[1] for row in query(database, f"PRAGMA table_info({name})")}

    for (view,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'view'"):
        section = PAGE.split(f"### {view}\n")[1].split("\n#")[0]
        assert set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (`[^|]+)", section)))) == columns(view)
    tables = re.findall(r"(?m)^\| `(\w+)` \| (.+)", PAGE.split("## The tables")[1])
    assert len(tables) == 6
    for table, named in tables:
        assert set(re.findall(r"\w+", named)) <= columns(table)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM memory_contents",
        "WITH x AS (SELECT 1) UPDATE memory_metadata SET pinned = 1 RETURNING 1",
        "INSERT INTO search_index (search_index) VALUES ('rebuild')",
        "UPDATE sqlite_master SET sql = ''",
        "DROP VIEW v_loops",
        "CREATE TEMP TABLE notes (text)",
        "ATTACH '{folder}/other.db' AS other",
        "VACUUM",
        "VACUUM INTO '{folder}/copy.db'",
        "ANALYZE",
        "BEGIN IMMEDIATE",
        "PRAGMA user_version = 9",
        "PRAGMA query_only(0)",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA wal_checkpoint",
        "SELECT * FROM pragma_optimize",
        "SELECT 1; DELETE FROM meta",
        "-- nothing",
    ],
)
def test_whatever_is_not_one_reading_statement_is_refused(run, shop, database, statement):
    before = database.read_bytes()
    done = run("sql", "--", statement.format(folder=database.parent), status=1)
    assert "read-only" not in done.stderr  # that would blame the file
    assert (database.read_bytes(), list(database.parent.iterdir())) == (before, [database])


@pytest.mark.parametrize(
    "statement",
    [
        "PRAGMA table_info(v_loops)",
        "pragma USER_VERSION",
        "EXPLAIN QUERY PLAN SELECT * FROM v_facts",
        "PRAGMA quick_check",
    ],
)
def test_the_schema_can_be_looked_at(run, shop, statement):
    assert run.json("sql", statement)


def test_a_mistake_is_named(run):
    assert "no such table: loops" in run("sql", "SELECT * FROM loops", status=1).stderr


def test_json_holds_every_value(run):
    found = run.json("sql", "SELECT 1 a, NULL a, x'00ff' a, 9e999 b, CAST(x'ff41' AS TEXT) c, char(27) d")
    assert found == [{"a": 1, "a:2": None, "a:3": "00ff", "b": "inf", "c": "\ufffdA", "d": "\x1b"}]
    assert run.json("sql", "SELECT 1 WHERE 0") == []


def test_csv_is_safe_in_a_spreadsheet(run):
    cells = (
        """'=1+1' AS "=a", '+1', '-x', '@y', char(9) || '=1', char(1) || '=1', -5, 'a,"b"' || char(10) || 'c', NULL"""
    )
    names, row = csv.reader(io.StringIO(run("sql", "--csv", f"SELECT {cells}").stdout))
    assert names[0] == "'=a"
    assert row == ["'=1+1", "'+1", "'-x", "'@y", "'    =1", "'=1", "-5", 'a,"b"\nc', ""]


def test_a_query_can_come_from_a_windows_file(run):
    done = run("sql", "-", stdin="-- a note\r\nSELECT 7 AS n, 'é' AS word;\r\n\r\n".encode("utf-16"))
    assert done.stdout == "n  word\n7  é\n"
