"""A secret that older rules let into a fact or a lesson is in nothing that Vlk tells or shares."""

import json
import sqlite3
from contextlib import closing

from tests.repository import make_repository
from tests.support import Server, vlk

SECRET = "Marmalade2031x"
FAILURE = {"raw_log": "error: no till for STANDIN", "command": "./till", "exit_code": 1}
COLUMNS = {
    "semantic_facts": ("subject", "line", "statement", "changes"),
    "agent_timeline": ("learning_summary",),
}


def test_nothing_tells_or_shares_it(database, tmp_path):
    shop = make_repository(tmp_path / "shop", app="")
    at_the_shop = ("--database", database)
    vlk("lesson", "Start the till with STANDIN first.", *at_the_shop, cwd=shop)
    with Server(*at_the_shop, cwd=shop) as server:
        server.call("vlk_record_state", **FAILURE)
        server.call("vlk_record_state", raw_log="done", command="./prepare STANDIN", exit_code=0)
        server.call("vlk_record_state", raw_log="done", command="./till", exit_code=0)
    with closing(sqlite3.connect(database)) as db, db:
        for table, columns in COLUMNS.items():
            changes = ", ".join(f"{column} = replace({column}, 'STANDIN', :secret)" for column in columns)
            assert db.execute(f"UPDATE {table} SET {changes}", {"secret": f"sqlcmd -P {SECRET}"}).rowcount

    with Server(*at_the_shop, cwd=shop) as server:
        told = [
            server.call("vlk_fetch_context"),
            server.call("vlk_get_facts"),
            server.call("vlk_search_memory", query="till", kind=["fact", "lesson"]),
            server.call("vlk_record_state", **FAILURE, session_id="later"),
        ]
    told += [vlk(command, *at_the_shop, cwd=shop).stdout for command in ("brief", "facts", "share")]
    assert [at for at in (0, 1, 2, 4, 5) if "[REDACTED]" not in json.dumps(told[at])] == []
    assert SECRET not in json.dumps(told) + "".join(path.read_text() for path in shop.glob(".vlk/*"))
