from contextlib import closing

from vlk.db.connect import connect
from vlk.forget.holders import HOLDERS
from vlk.settings import MEMORY, Location

# Forgetting blanks these with their entry or fact.
RECORDS = """
    memory_contents: raw_log file_context tool_payload
    agent_timeline: learning_summary
    episodes: source revision cues proposition metadata
    semantic_facts: kind subject line statement changes rule
"""
# These hold hashes, ids, Vlk's own words, or the names of folders and hosts.
NO_TEXT = """
    agent_timeline: temporal_state constraint_type created_at role fingerprint uid reason
    semantic_facts: uid type status current_key
    episodes: episode_id outcome polarity supersedes superseded_by local_to
    backlog: job
    bases: head
    briefings: lessons facts
    calls: id
    denials: call
    recipe_runs: form
    refusals: command
    changes: kind
    looks: head
    showings: call_id event
    episode_counts: outcome
    fact_contradictions: keep
    fact_evidence: witness
    forgotten: mark
    hosts: name
    memory_metadata: memberships
    meta: name value
    notices: about
    outbox: record witness status
    places: kind
    positions: batch
    sessions: id
    shelves: holds private_to
    store_requests: request
    streaks: status name
    tasks: id batch
    team_projects: name mark
    tellings: occasion
    transcripts: path folder mark waiting
    trusted: digest edition
    transitions: from_state to_state reason
"""
NAMES_ANYWHERE = {"project", "session_id", "agent", "worktree", "host", "origin", "author", "diagnostic"}


def columns_in(listing):
    tables = (line.split(":") for line in listing.strip().splitlines())
    return {f"{table.strip()}.{column}" for table, columns in tables for column in columns.split()}


def test_forgetting_knows_every_column_that_can_hold_text():
    with closing(connect(Location(MEMORY), 1)) as connection:
        rows = connection.execute(
            """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'search_index*'
                 AND c.type NOT IN ('INTEGER', 'REAL')"""
        ).fetchall()
    in_schema = {f"{table}.{column}" for table, column in rows if column not in NAMES_ANYWHERE}
    held = {f"{holder.table}.{column}" for holder in HOLDERS for column in holder.texts}
    known = held | columns_in(RECORDS) | columns_in(NO_TEXT)
    unknown = sorted(in_schema - known)
    assert not unknown, f"List those with a user's text in vlk/forget/holders.py, and the others here: {unknown}"
    assert sorted(known - in_schema) == []
