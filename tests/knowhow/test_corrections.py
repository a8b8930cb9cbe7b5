import json
import random

import pytest

from tests.agent import key_error, pytest_output
from tests.knowhow.shop import Shop
from vlk.knowhow.rules.arrivals import vetted
from vlk.knowhow.rules.outcome import outcome_from, outcome_of
from vlk.knowhow.rules.stumbles import Stumble, remedy
from vlk.knowhow.rules.teaching import fact_of
from vlk.model import MACHINE, Step
from vlk.output.reader import read

NO_PYTHON = "bash: line 1: python: command not found\n"
NO_LIB = "error: no library targets found in package `shop`\n"
NO_MODULE = "Traceback (most recent call last):\n  File \"x.py\", line 1\nModuleNotFoundError: No module named 'rich'\n"
TAGGED = 'go: warning: "./store/slow/..." matched no packages\n'

# The wrong call, its error, the right call, the line, and the same trap with other arguments.
TRAPS = {
    "program": ("python a.py", NO_PYTHON, "python3 a.py", "`python` is not on the PATH; use `python3`", "python b.py"),
    "manager": (
        "yarn test",
        "zsh: command not found: yarn",
        "bun test",
        "`yarn test` fails; `bun test` works",
        "yarn test cart",
    ),
    "two words": (
        "docker-compose ps",
        "sh: 1: docker-compose: not found",
        "docker compose ps",
        "`docker-compose` is not on the PATH; use `docker compose`",
        "docker-compose logs db",
    ),
    "wrapper": (
        "git status && taplo check a.toml",
        "zsh:1: command not found: taplo",
        "mise x taplo -- taplo check a.toml",
        "`taplo` fails; run it as `mise x taplo -- taplo`",
        "taplo fmt",
    ),
    "environment": (
        "pytest tests/a.py",
        NO_MODULE,
        "uv run pytest tests/a.py -q",
        "`pytest` fails; run it as `uv run pytest`",
        "pytest tests/b.py",
    ),
    "launcher": (
        "python -m pytest tests/a.py",
        "/usr/bin/python: No module named pytest",
        ".venv/bin/pytest tests/a.py",
        "`python -m pytest` fails; `.venv/bin/pytest` works",
        "python -m pytest",
    ),
    "activation": (
        "mypy src",
        "bash: mypy: command not found",
        "source .venv/bin/activate && mypy src",
        "`mypy` fails; `source .venv/bin/activate && mypy` works",
        "mypy tests",
    ),
    "no wrapper": (
        "lean npm run lint",
        "error: unrecognized subcommand 'npm'",
        "npm run lint",
        "`lean npm run lint` fails; drop `lean`",
        "lean npm test",
    ),
    "no timer": (
        "timeout 60 make all",
        "zsh: command not found: timeout",
        "make all",
        "`timeout` is not on the PATH; drop it",
        "timeout 5 ./serve",
    ),
    "script": (
        "npm run typecheck",
        'npm error Missing script: "typecheck"',
        "npx tsc --noEmit",
        "`npm run typecheck` fails; `npx tsc --noEmit` works",
        "npm run typecheck 2>&1 | tail",
    ),
    "variable": (
        "just test-unit cart",
        key_error("SHOP_DB"),
        "SHOP_DB=memory just test-unit cart",
        "`just test-unit` fails; `SHOP_DB=memory just test-unit` works",
        "just test-unit tax",
    ),
    "variable that is mostly noise": (
        "pnpm install",
        " ERR_PNPM_ABORTED_REMOVE_MODULES_DIR_NO_TTY  Aborted removal of modules directory due to no TTY",
        "CI=true pnpm install",
        "`pnpm install` fails; `CI=true pnpm install` works",
        "pnpm install --offline",
    ),
    "variable of make": (
        "make test",
        "Makefile:2: *** DB is not set.  Stop.",
        "make test DB=lite",
        "`make test` fails; add `DB=lite`",
        "make test -j4",
    ),
    "flag that is blamed": (
        "cargo test --lib cart",
        NO_LIB,
        "cargo test tax",
        "`cargo test --lib` fails; drop `--lib`",
        "cargo fmt && cargo test rates --lib",
    ),
    "flag of another system": (
        "cat -A a.txt | head",
        "cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]",
        "head a.txt | cat -v",
        "`cat -A` fails; `cat -v` works",
        "cat -A b.txt",
    ),
    "flag of a script": (
        "python3 tools/report.py --brief",
        "usage: report.py [-h]\nreport.py: error: unrecognized arguments: --brief",
        "python3 tools/report.py",
        "`python3 tools/report.py --brief` fails; drop `--brief`",
        "python3 tools/report.py --brief --year 2",
    ),
    "activation and launcher": (
        "python3 -m pytest tests",
        "/usr/bin/python3: No module named pytest",
        "source .venv/bin/activate && pytest tests/unit",
        "`python3 -m pytest` fails; `source .venv/bin/activate && pytest` works",
        "python3 -m pytest",
    ),
    "wrapper of a module": (
        "python -m unittest",
        NO_MODULE,
        "poetry run python -m unittest",
        "`python -m unittest` fails; run it as `poetry run python -m unittest`",
        "python -m unittest tests.tax",
    ),
    "the project's script": (
        "bun test src/a.test.ts",
        "error: Cannot find package 'vitest'",
        "bun run test src/a.test.ts",
        "`bun test` fails; `bun run test` works",
        "bun test src/b.test.ts",
    ),
    "value": (
        "cargo check -p core",
        "error: package ID specification `core` did not match any packages",
        "cargo check -p shop-core",
        "`cargo check -p core` fails; `cargo check -p shop-core` works",
        "cargo check -p core --tests",
    ),
    "brackets": (
        "ls app/[id]/page.tsx",
        "zsh: no matches found: app/[id]/page.tsx",
        "ls 'app/[id]/page.tsx'",
        "The shell is zsh: quote an argument that holds brackets, as in `ls '…[…]'`",
        "git add app/[id]/page.tsx",
    ),
    "empty value": (
        "sed -i s/a/b/ a.txt",
        'sed: 1: "a.txt": command a expects \\ followed by text',
        "sed -i '' s/a/b/ a.txt",
        "`sed -i` fails; `sed -i ''` works",
        "sed -i s/c/d/ b.txt",
    ),
    "flag that is needed": (
        "go test ./store/slow/...",
        TAGGED,
        "go test -tags=slow ./store/slow/...",
        "`go test` fails for `store/slow`; add `-tags=slow`",
        "go test -run Cart ./store/slow/...",
    ),
    "field": (
        "gh pr view 3 --json title,threads",
        'Unknown JSON field: "threads"',
        "gh pr view 3 --json title",
        "`gh pr view --json threads` fails; drop `threads`",
        "gh pr view 9 --json threads,url",
    ),
    "count": (
        "cargo test a::one a::two",
        "error: unexpected argument 'a::two' found\n\nUsage: cargo test [OPTIONS] [TESTNAME]",
        "cargo test a::",
        "`cargo test` takes only one TESTNAME at a time",
        "cargo test -q b::one a::two",
    ),
    "folder": (
        "npm test",
        "npm error enoent Could not read package.json",
        "cd web && npm test",
        "`npm test` fails in the repository root; run it from `web/`",
        "npm test -- cart",
    ),
    "folder, for any subcommand": (
        "cargo check",
        "error: could not find `Cargo.toml` in `/home/dev/shop` or any parent directory",
        "cd web && cargo check",
        "`cargo check` fails in the repository root; run it from `web/`",
        "cargo test cart",
    ),
    "workspace": (
        "npm run lint",
        'npm error Missing script: "lint"',
        "npm run lint --workspace web",
        "`npm run lint` fails; add `--workspace web`",
        "npm run lint | tail",
    ),
    "task of another program": (
        "make test",
        "make: *** No rule to make target 'test'.  Stop.",
        "just test",
        "`make test` fails; `just test` works",
        "make test -j4",
    ),
    "runner": (
        "npx jest cart.test.ts",
        "SyntaxError: Cannot use import statement outside a module",
        "npx vitest run cart.test.ts",
        "`npx jest` fails; `npx vitest run` works",
        "npx jest tax.test.ts",
    ),
    "script as a module": (
        "python tools/report.py",
        NO_MODULE,
        "python -m tools.report",
        "`python tools/report.py` fails; `python -m tools.report` works",
        "python tools/report.py --brief",
    ),
    "flag before a filter": (
        "npx vitest run cart --bail-all",
        "CACError: Unknown option `--bail-all`",
        "npx vitest run cart",
        "`vitest run --bail-all` fails; drop `--bail-all`",
        "npx vitest run tax --bail-all",
    ),
    "value that is blamed": (
        "gh search issues cart --state all",
        'invalid argument "all" for "--state" flag: valid values are {open|closed}\n\nUsage:  gh search issues\n\n'
        "Flags:\n      --no-label     Filter on missing label\n      --no-project   Filter on missing project\n",
        "gh search issues cart",
        "`gh search issues --state all` fails; drop `--state`",
        "gh search issues tax --state all",
    ),
    "workers": (
        "pytest -n auto",
        "pytest: error: unrecognized arguments: -n",
        "pytest",
        "`pytest -n` fails; drop `-n`",
        "pytest tests -n 4",
    ),
    "kind of pattern": (
        "grep -P 'a\\d' a.txt",
        "grep: invalid option -- P",
        "grep -E 'a[0-9]' a.txt",
        "`grep -P` fails; `grep -E` works",
        "grep -oP b b.txt",
    ),
    "branch": (
        "git diff main...HEAD",
        "fatal: ambiguous argument 'main...HEAD': unknown revision or path not in the working tree.",
        "git diff origin/master...HEAD",
        "`git diff main` fails; `git diff origin/master` works",
        "git diff --stat main...HEAD",
    ),
    "specifier": (
        "xcodebuild test -destination name=old",
        "xcodebuild: error: Unable to find a device matching the provided destination specifier:",
        "xcodebuild test -destination name=new",
        "`xcodebuild test -destination name=old` fails; `xcodebuild test -destination name=new` works",
        "xcodebuild test -quiet -destination name=old",
    ),
    "glob": (
        "grep -r total . --include=*.py",
        "zsh:1: no matches found: --include=*.py",
        "grep -r total . --include='*.py'",
        "The shell is zsh: quote globs, as in `--include='*…'`",
        "grep -rn tax src --include=*.py",
    ),
    "backticks": (
        'rg "use `total`" docs',
        "bash: line 1: total: command not found",
        "rg 'use `total`' docs",
        "The shell runs backticks that stand in double quotes; put such text in single quotes",
        'git commit -m "Mend `total`"',
    ),
    "route": (
        "gh api repos/a/b/pulls/7/comments/123456",
        "gh: Not Found (HTTP 404)",
        "gh api repos/a/b/pulls/comments/123456",
        "`gh api` finds nothing at `…/pulls/<n>/comments/<n>`; the path is `…/pulls/comments/<n>`",
        "gh api repos/a/b/pulls/8/comments/654321",
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_one_session_answers_the_trap_with_other_arguments_and_two_brief_it(shop, name):
    wrong, error, right, line, again = TRAPS[name]
    shop.put("web/package.json")
    shop.teach(wrong, error, right)
    assert shop.facts() == [line]

    second = shop.session()
    assert second.briefing == ""
    answer = second.fail(again, error)
    assert line in answer and "seen once" in answer
    assert line in shop.briefing()


@pytest.mark.parametrize(
    ("wrong", "error", "later"),
    [
        ("python a.py", NO_PYTHON, "cat a.py"),
        ("python a.py", NO_PYTHON, "which python3"),
        ("yarn test", "bash: yarn: command not found", "cargo test"),
        ("pytest", pytest_output("test_tax"), "pytest -k cart"),
        ("pytest", pytest_output("test_tax"), "npm test"),
        ("go test ./store/...", "FAIL", "go test ./store/... -run Cart"),
        ("pytest", pytest_output("test_tax"), "cd docs && pytest"),
        ("cargo test --lib", NO_LIB, "cargo test --help"),
        ("cargo test --lib", NO_LIB, "cargo build"),
        ("npm run lint", 'npm error Missing script: "lint"', "npm run lint --if-present"),
        ("grep -P 'a\\d' a.txt", "grep: invalid option -- P", "grep a a.txt"),
        ("git diff v1..HEAD", "fatal: ambiguous argument 'v1..HEAD': unknown revision", "git diff main..HEAD"),
        ("npx jest a.test.ts", "SyntaxError: Unexpected token", "npx vitest run b.test.ts"),
        ("pytest", pytest_output("test_tax"), "A=1 pytest -k cart"),
        ("docker logs api", "Error response from daemon: No such container: api", "docker logs web"),
        ("make all", "cannot find the compiler", "make all 2>/dev/null -j4"),
        ("make all", "cannot find the compiler", "./configure && make all -j4"),
        ("make all", "cannot find the compiler", "cd /tmp/copy && make all"),
        ("make all", "cannot find the compiler", "DEBUG=1 make all"),
        ("gh api repos/a/b/pulls/123456", "gh: Not Found (HTTP 404)", "gh api repos/a/b/issues"),
    ],
)
def test_the_next_thing_that_an_agent_happened_to_do_is_no_remedy(shop, wrong, error, later):
    shop.teach(wrong, error, later)
    assert shop.facts() == []


def test_a_pass_after_an_edit_is_not_owed_to_the_form_of_the_call(shop):
    session = shop.session()
    session.fail("python app.py", key_error())
    session.edit()
    session.run("A=1 python app.py")
    assert shop.facts() == []


@pytest.mark.parametrize(("later", "is_remedy"), [(pytest_output("test_tax"), True), (key_error(), False)])
def test_a_call_that_could_not_start_is_put_right_once_its_tests_run_even_if_they_fail(shop, later, is_remedy):
    session = shop.session()
    session.fail("pytest", NO_MODULE)
    session.fail("uv run pytest", later)
    assert shop.facts() == ["`pytest` fails; run it as `uv run pytest`"] * is_remedy


def test_a_linter_that_comes_to_its_findings_is_in_the_right_folder_and_its_fixer_is_no_correction(shop):
    finding = "/shop/app.js\n  1:7  error  'total' is assigned a value but never used  no-unused-vars\n\n✖ 1 problem\n"
    shop.put("web/package.json")
    session = shop.session()
    session.fail("npm run lint", 'npm error Missing script: "lint"', folder="web")
    session.fail("npm run lint", finding)
    session.run("npm run lint -- --fix")
    assert shop.facts() == ["`npm run lint` fails in `web/`; run it from the repository root"]


def test_a_remedy_is_the_same_agents_in_a_later_batch_and_soon(shop):
    session = shop.session("monday")
    session.fail("python a.py", NO_PYTHON, batch="one")
    session.run("python3 b.py", batch="one")
    shop.session("monday", agent="helper").run("python3 a.py")
    for _ in range(12):
        session.run("ls")
    session.run("python3 a.py")
    assert shop.facts() == []


def test_a_session_that_gave_up_counts_once_another_finds_the_way(shop):
    shop.session().fail("python a.py", NO_PYTHON)
    shop.teach("python b.py", NO_PYTHON, "python3 b.py")
    assert "python3" in shop.briefing()


def test_it_is_told_once_at_a_failure_even_if_briefed_and_again_after_compaction(shop):
    shop.teach("cargo test --lib", NO_LIB, "cargo test", sessions=2)
    session = shop.session()
    assert "drop `--lib`" in session.briefing and "drop `--lib`" in session.fail("cargo test --lib a", NO_LIB)
    assert session.fail("cargo test --lib b", NO_LIB) == ""
    session.event("compacted")
    session.run("cargo test b")
    assert "drop `--lib`" in session.fail("cargo test --lib c", NO_LIB)
    assert shop.sql("SELECT count(*) FROM relapses") == [(2,)]


def test_a_check_that_passes_in_another_form_is_not_flaky_and_its_trap_is_told_in_one_way(repository):
    repository.teach("python app.py", NO_PYTHON, "python3 app.py", sessions=3)
    assert not any("more than once" in fix for fix in repository.facts("fix"))
    repository.teach("make check", key_error("SHOP_DB"), "SHOP_DB=memory make check")
    session = repository.session()
    assert [session.fail("make check", key_error("SHOP_DB")).count("SHOP_DB=memory") for _ in range(2)] == [1, 0]


def test_another_error_of_the_same_program_gets_no_answer(shop):
    shop.teach("pytest tests/a.py", NO_MODULE, "uv run pytest tests/a.py")
    assert shop.session().fail("pytest tests/a.py", pytest_output("test_tax")) == ""


def test_it_ends_when_the_wrong_form_passes_but_not_when_its_error_is_hidden(shop):
    shop.teach("python a.py", NO_PYTHON, "python3 a.py", sessions=2)
    shop.session().run("python a.py 2>/dev/null || python3 a.py")
    shop.session().run("source .venv/bin/activate && python a.py")
    assert shop.facts()
    shop.session().run("python b.py")
    assert shop.facts() == [] and shop.briefing() == ""
    assert shop.sql("SELECT reason FROM fact_contradictions") == [("the wrong form has since passed",)]


def test_a_rare_slip_leaves_the_briefing_until_it_is_met_again(shop):
    shop.teach("cargo test --lib", NO_LIB, "cargo test", sessions=2)
    assert [bool(shop.briefing()) for _ in range(52)] == [True] * 50 + [False] * 2
    assert "drop `--lib`" in shop.session().fail("cargo test --lib", NO_LIB)
    assert "drop `--lib`" in shop.briefing()


def test_a_remedy_with_more_of_the_same_flags_takes_the_place_of_the_first(shop):
    for right in ("cat -v a.txt", "cat -v -e -t a.txt", "cat -e a.txt"):
        shop.teach("cat -A a.txt", "cat: illegal option -- A", right)
    assert shop.facts() == ["`cat -A` fails; `cat -v -e -t` works"]


def test_a_trap_that_comes_back_is_the_same_fact_with_its_evidence(shop):
    shop.teach("cargo test --lib", NO_LIB, "cargo test", sessions=2)
    shop.session().run("cargo test --lib")
    assert "--lib" not in shop.briefing()
    shop.teach("cargo test --lib", NO_LIB, "cargo test")
    assert shop.facts(columns="revision, evidence_count") == [(3, 3)] and "drop `--lib`" in shop.briefing()


def test_it_ends_when_the_right_form_fails_in_the_same_way(shop):
    shop.teach("pytest", NO_MODULE, "uv run pytest")
    shop.session().fail("uv run pytest", pytest_output("test_tax"))
    assert shop.facts()
    shop.session().fail("uv run pytest", NO_MODULE)
    assert shop.facts() == []


def test_using_the_right_form_is_use_and_goes_on_the_track_record(shop, clock):
    shop.teach("python a.py", NO_PYTHON, "python3 a.py", sessions=2)
    clock.now += 1000
    shop.session().run("python3 c.py")
    assert shop.facts(columns="told, followed, worked") == [(2, 2, 2)]
    assert shop.sql("SELECT last_used FROM semantic_facts WHERE type = 'correction'") == [(clock.now,)]


def test_a_machines_trap_is_answered_everywhere_and_briefed_there_once_two_projects_have_met_it(shop, engine, tmp_path):
    blog, wiki = Shop(engine, tmp_path / "blog"), Shop(engine, tmp_path / "wiki")
    shop.teach("python a.py", NO_PYTHON, "python3 a.py", sessions=2)
    shop.teach("pytest", "bash: pytest: command not found", "uv run pytest", sessions=2)
    assert shop.facts(columns="project") == [MACHINE, "shop"]
    assert wiki.briefing() == ""
    assert blog.session().fail("pytest", "bash: pytest: command not found") == ""
    assert "python3" in blog.session().fail("python z.py", NO_PYTHON)
    assert "python3" in wiki.briefing() and "uv run" not in wiki.briefing()


def test_leftovers_in_a_scratch_folder_are_learned_from_clearing_them(shop):
    def crash(name):
        return f"Traceback (most recent call last):\n  File \"tmp/runs/{name}/a.py\", line 1\nKeyError: '{name}'\n"

    session = shop.session()
    session.fail("make test", crash("a1"))
    session.run("rm -rf tmp/runs/a1")
    session.run("make test")
    assert "clear what the errors name in `tmp/runs/`" in shop.session().fail("git commit -m x", crash("b2"))


def test_a_refused_script_is_named_once(shop):
    shop.session().run("bin/check tests/a.py", "Not on this machine.", None, refusal="policy")
    assert shop.facts() == ["A policy refuses `bin/check tests/a.py`: “Not on this machine.”"]


def test_a_policys_refusal_is_quoted_with_only_the_alternative_that_it_names(shop):
    for later in ("yarn add left-pad", "pnpm add left-pad"):
        session = shop.session()
        assert session.run("npm install left-pad", "Use pnpm here, not npm.", None, refusal="policy") == ""
        session.run(later)
    assert shop.facts() == ["A policy refuses `npm`: “Use pnpm here, not npm.”; `pnpm` works"]
    assert "Use pnpm here" in shop.briefing()


def test_any_two_calls_give_a_sound_rule_or_none():
    noise = ["cd", "a/b", "&&", "|", "'", '"', "`x`", "--", "-A", "timeout", "5", "env", "A=1", "source", "*.py", "''"]
    noise += ["python", "-m", "export", "$(", ")", "if", ";", "x", "exec", "git", "2>&1", "\n", "é", "/", ">", "..."]
    chance = random.Random(1)

    def outcome(command, output, exit_code):
        words = command.split()
        for _ in range(chance.randint(0, 3)):
            at = chance.randint(0, len(words))
            words[at : at + chance.randint(0, 2)] = chance.choices(noise, k=chance.randint(0, 2))
        step = Step(" ".join(words), output, exit_code, folder="/shop")
        return outcome_of(step, read(step), "/shop")

    rules = []
    for wrong, error, right, *_ in chance.choices(list(TRAPS.values()), k=1200):
        failed, passed = outcome(wrong, error, 1), outcome(right, "done", 0)
        assert not failed.passed and outcome_from(json.loads(json.dumps(failed))) == failed
        for complaint in (each for each in failed.complaints if each.form):
            if found := remedy(Stumble(complaint, complaint.form), passed, lambda path: False):
                rules.append(found[0])
                fact = fact_of(found[0], "shop", "", 0)
                assert vetted(fact) == fact and "\n" not in fact.statement
    assert len(rules) > 100
