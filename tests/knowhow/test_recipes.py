import pytest

from tests.agent import pytest_output


def passes(shop, *commands, **more):
    for command in commands:
        shop.session().run(command, **more)


@pytest.mark.parametrize(
    ("commands", "line"),
    [
        (
            ["SHOP_DB=memory just test-unit"] * 2 + ["SHOP_DB=memory just test-unit 2>&1"],
            "Tests: `SHOP_DB=memory just test-unit`",
        ),
        ([f"uv run pytest -q tests/test_{name}.py -k tax" for name in "abc"], "Tests: `uv run pytest …`"),
        (["cd web && pnpm run lint"] * 3, "Lint: `pnpm run lint` in `web/`"),
        (["cargo clippy --all-targets -- -D warnings"] * 3, "Lint: `cargo clippy --all-targets -- -D warnings`"),
        (["TARGET=dev npm run build"] * 3, "Build: `TARGET=dev npm run build`"),
        (["CI=1 TEST_DB=memory NO_COLOR=1 npm test"] * 3, "Tests: `CI=1 TEST_DB=memory npm test`"),
        ([f"make test DB=lite TEST={name}" for name in "abc"], "Tests: `make test DB=lite …`"),
        (["pnpm --filter cart test"] * 3, "Tests: `pnpm --filter cart test` for one package"),
        (["cargo test --workspace"] * 3, "Tests: `cargo test --workspace`"),
        (["./gradlew assemble"] * 3, "Build: `./gradlew assemble`"),
        (["npx tsc --noEmit"] * 3, "Type check: `npx tsc --noEmit`"),
        (["ruff format ."] * 3, "Format: `ruff format .`"),
    ],
)
def test_a_form_that_passed_in_three_sessions_is_briefed(shop, commands, line):
    shop.put("web/package.json", "gradlew")
    passes(shop, *commands[:2])
    assert shop.briefing() == ""
    passes(shop, commands[2])
    assert shop.briefing().endswith(f"> {line}")


def test_one_session_and_other_commands_teach_no_recipe(shop):
    session = shop.session()
    for _ in range(3):
        session.run("make test")
        passes(shop, "git checkout build", "ls test", "npm install jest", "pytest --version", "make test-and-deploy")
    assert shop.facts("recipe") == []


def test_a_refused_check_comes_back_only_in_its_own_form_and_after_many_sessions(shop):
    passes(shop, *["make lint"] * 3)
    shop.session().run("make lint", "", None, refusal="person")
    passes(shop, *["make lint"] * 7, *["env A=1 make lint"] * 8)
    assert shop.facts("recipe") == []
    passes(shop, "make lint")
    shop.session().run("make clean", "", None, refusal="person")
    assert shop.facts("recipe") == ["Lint: `make lint`"]


def test_a_lesser_form_of_what_is_already_told_is_left_out(shop):
    passes(shop, *["make lint", "ruff check app.py", "bun run test", "bun test a.ts", "go test -tags=slow ./a"] * 3)
    shop.teach("go test ./b", 'go: warning: "./b" matched no packages', "go test -tags=slow ./b", sessions=2)
    assert shop.briefing().count("\n") == 3 and "`make lint`" in shop.briefing()


def test_it_says_whether_it_takes_minutes(shop):
    passes(shop, *["make test"] * 3, seconds=200)
    assert shop.facts("recipe") == ["Tests: `make test` (takes minutes)"]
    passes(shop, *["make test"] * 3, seconds=4)
    assert shop.facts("recipe") == ["Tests: `make test`"]


def test_failing_tests_do_not_end_it_but_failures_of_its_own_do(shop):
    passes(shop, *["make test"] * 3)
    for _ in range(3):
        shop.session().fail("make test", pytest_output("test_tax"))
    assert shop.facts("recipe")
    for _ in range(2):
        shop.session().fail("make test", "make: *** No rule to make target 'test'.  Stop.")
    assert shop.facts("recipe") == []


def test_another_replaces_it(shop):
    passes(shop, *["npm test"] * 3, *["make lint"] * 3, *["pnpm test"] * 3)
    assert shop.facts("recipe") == ["Lint: `make lint`", "Tests: `pnpm test`"]


def test_one_that_the_hosts_instructions_hold_is_left_out(shop):
    passes(shop, *["make test", "make lint"] * 3)
    shop.put("CLAUDE.md", text="\ufeffRun `make test`.\r\nOr `make lint-all`.\r\n")
    assert "make test" not in shop.briefing() and "make lint" in shop.briefing()
