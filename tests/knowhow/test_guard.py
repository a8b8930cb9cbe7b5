from tests.hosts.hooking import hook
from tests.knowhow.test_corrections import NO_LIB, NO_PYTHON


def test_a_briefable_wrong_form_is_denied_once_with_the_right_one(shop):
    shop.teach("cargo test --lib", NO_LIB, "cargo test")
    assert shop.session().ask_guard("cargo test --lib") == ""
    shop.teach("cargo test --lib", NO_LIB, "cargo test")
    session = shop.session()
    assert session.ask_guard("cargo test tax") == session.ask_guard("echo cargo test --lib") == ""
    reason = session.ask_guard("cargo fmt --check && cargo test tax --lib")
    assert "drop `--lib`" in reason and "the same call again" in reason
    assert session.ask_guard("cargo fmt --check && cargo test tax --lib") == ""
    session.run("cargo test tax")
    assert shop.sql("SELECT followed, worked FROM v_tellings WHERE occasion = 'guard'") == [(1, 1)]


def test_a_line_that_prepares_for_the_call_or_lets_it_fail_goes_through(shop):
    shop.teach("python a.py", NO_PYTHON, "python3 a.py", sessions=2)
    for command in ("python a.py || python3 a.py", "brew install python && python a.py", "uv run python a.py"):
        assert shop.session().ask_guard(command) == ""


def test_a_fact_that_only_others_have_confirmed_does_not_feed_it(shop):
    shop.teach("cargo test --lib", NO_LIB, "cargo test", sessions=2)
    shop.sql("UPDATE fact_evidence SET origin = 'ana'")
    assert "--lib" in shop.briefing() and shop.session().ask_guard("cargo test --lib") == ""


def test_the_hook_denies_only_with_the_guard_on(shop, database):
    shop.teach("cargo test --lib", NO_LIB, "cargo test", sessions=2)
    call = {"tool_name": "Bash", "tool_input": {"command": "cargo test --lib"}, "tool_use_id": "1"}
    payload = {"session_id": "monday", "cwd": str(shop.root), "hook_event_name": "PreToolUse", **call}
    assert hook("claude", payload, database, env={"VLK_PROJECT": "shop"}) is None
    reply = hook("claude", payload, database, env={"VLK_PROJECT": "shop", "VLK_GUARD": "1"})["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny" and "drop `--lib`" in reply["permissionDecisionReason"]
