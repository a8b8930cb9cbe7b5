import json
from datetime import date, timedelta

from tests.history.past import NO_YARN, PASSED, Claude, repository, run
from tests.hosts.hooking import hook, told
from vlk.report.rules import Tally, periods
from vlk.text.tokens import estimate


def test_it_counts_what_was_told_and_sets_relapses_before_vlk_beside_those_since(home, database, monkeypatch):
    monkeypatch.setenv("VLK_DATABASE_URL", f"sqlite:{database}?mode=rwc")
    monkeypatch.chdir(shop := repository(home / "shop"))
    assert "No session has been counted" in run("report").stderr
    for day in range(3):
        Claude(home, shop, f"day-{day}", day).stumble().shell("ls", "src").shell("pwd", "/").save()
    run("learn")
    assert "No session has run with Vlk yet" in run("report").stdout

    def send(event, command="", **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        payload = {"hook_event_name": event, "session_id": "today", "cwd": str(shop), **call, **fields}
        return told(hook("claude", payload, database))

    said = [
        send("SessionStart"),
        send("PostToolUseFailure", "yarn test", error=f"Exit code 127\n{NO_YARN}"),
        send("PostToolUse", "bun test", tool_response={"stdout": PASSED}),
    ]
    found = json.loads(run("report", "--json").stdout)
    assert [found[name] for name in ("sessions", "calls", "relapses", "calls_before", "relapses_before")] == [
        1,
        2,
        1,
        12,
        2,
    ]
    assert (found["relapses_per_1000_calls"], found["relapses_per_1000_calls_before"]) == (500, 166.7)
    assert found["tokens"] == sum(map(estimate, filter(None, said))) and found["hooks"] == 3
    assert found["hook_seconds"] > 0 and found["told"] >= found["followed"] >= found["worked"] > 0
    assert {each["name"] for each in found["occasions"]} == {"briefing", "hint"}
    assert [(trap["relapses"], trap["relapses_before"]) for trap in found["traps"]] == [(1, 2)]
    assert sum(period["calls_before"] for period in found["periods"]) == 12
    text = run("report").stdout
    assert "no controlled trial" in text and "1 relapse with Vlk, 2 before" in text and "`bun test` works" in text
    assert json.loads(run("report", "--json", "--since", "1d").stdout)["calls_before"] == 0


def test_periods_are_days_or_weeks_with_no_gaps_and_an_ancient_date_stretches_nothing():
    monday, one = date(2026, 3, 2), Tally(calls=1)

    def calls(*offsets):
        length, found = periods({monday + timedelta(offset): one for offset in offsets})
        return length, [tally.calls for tally in found.values()]

    assert calls(0, 2) == (1, [1, 0, 1])
    assert calls(0, 6, 7, 27) == (7, [2, 1, 0, 1])
    assert calls(-9000, 0) == (7, [0] * 25 + [1])
