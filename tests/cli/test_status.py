import pytest

from tests.support import query
from vlk.capture.faults import log_fault


def test_status_counts_what_the_project_holds(run, shop, database):
    found = run.json("status")
    states = dict(query(database, "SELECT temporal_state, count(*) FROM v_timeline GROUP BY 1"))
    assert found["counts"]["states"] == states | {"PURGED": 0}
    assert (found["healthy"], found["counts"]["loops"], found["counts"]["contradictions"]) == (True, 5, 2)
    assert found["bytes"] >= database.stat().st_size
    text = run("status").stdout
    for part in ("5 caught", "[#---", "of 8,000 in session partial-refunds", "indexed", "sound and writable"):
        assert part in text


def test_a_read_only_store_is_reported_with_what_it_holds(run, shop, database):
    text = run("status", "--database", f"sqlite:{database}?mode=ro", status=1).stdout
    assert "is read-only" in text
    assert "5 caught" in text


@pytest.mark.parametrize("table", ["sqlite_master", "agent_timeline", "changes"])
def test_a_damaged_store_is_reported_wherever_the_damage_is(run, shop, database, table):
    ((page,),) = query(database, "SELECT rootpage FROM sqlite_master WHERE name = ?", table) or [(1,)]
    with database.open("rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "is damaged" in run("status", status=1).stdout
    assert run.json("status", status=1)["healthy"] is False


def test_a_failing_hook_is_reported(run, shop, database):
    log_fault(str(database), "claude", "The disk is full.")
    assert "A hook failed just now: The disk is full." in run("status").stdout


def test_config_names_each_settings_source(run, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("VLK_LOOP_THRESHOLD", "4")
    (file := home / "vlk" / "config.toml").parent.mkdir()
    file.write_bytes("\r\nloop_threshold = 9\r\n\r\nToken-Budget = 500 # less\r\n".encode("utf-16"))
    found = run.json("config", "--state-dir", home)
    assert found["loop_threshold"] == {"value": 4, "source": "VLK_LOOP_THRESHOLD"}
    assert found["token_budget"] == {"value": 500, "source": str(file)}
    assert found["loop_match"] == {"value": "subject", "source": "default"}
    assert found["database"] == {"value": str(home / "vlk.db"), "source": "--state-dir"}
    assert "token_budget config file 500" in " ".join(run("config").stdout.split())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@db.example.test/vlk",
        "postgresql://ann:hun@ter2/?#hunter2@db.example.test/vlk",
        "postgresql://ann:hunter2password=x@db.example.test/vlk",
        "postgresql://ann:hunter2?password=x@db.example.test/vlk",
        "postgresql://db.example.test/vlk?user=ann&password=hunter2",
        "postgresql://db.example.test/vlk?PASSWORD=x@hunter2",
        "postgresql://ann:x@db.example.test/vlk?pass%77ord=x@hunter2",
        "postgresql://ann:hunter2",
        "host=db.example.test password=hunter2",
    ],
)
def test_no_password_or_token_is_shown(run, shop, monkeypatch, url):
    monkeypatch.setenv("VLK_TEAM_URL", url)
    monkeypatch.setenv("VLK_HTTP_TOKEN", "hunter2")
    for command in ("config", "config --json", "status", "status --json"):
        assert "hunter2" not in run(*command.split()).output


def test_the_rest_of_the_teams_url_is_shown(run, monkeypatch):
    monkeypatch.setenv("VLK_TEAM_URL", "postgresql://ann:hunter2@db.example.test:5432/vlk?sslmode=require")
    assert run.json("config")["team_url"]["value"] == "postgresql://ann:********@db.example.test:5432/vlk?********"
