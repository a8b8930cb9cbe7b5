import random

import pytest

from vlk.commands.action import Filter, action_of, backgrounded, filter_of, only_looks, programs
from vlk.model import Action, Edit, Step


def action(command, folder="/app"):
    return action_of(Step(command, "", folder=folder))


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/a.py",
        "python3 -m pytest -vv --tb=short ./tests/a.py 2>&1 | tail -20",
        "/app/.venv/bin/python3.12 -u -m pytest /app/tests/a.py --tb long --color=no -s -rA",
        r".venv\Scripts\pytest.exe tests/a.py",
        "time timeout -k 5 60 env NO_COLOR=1 sudo -u dev nice -n 5 stdbuf -oL pytest tests/a.py",
        "uv run --with pytest pytest -q tests/a.py > out.log",
        "poetry run pytest tests/a.py || true",
        "conda run -n shop pytest tests/a.py",
        "bash -lc 'cd /app && pytest tests/a.py' | tee log",
        'pwsh -NoProfile -Command "pytest tests/a.py"',
        "# once more; it's flaky\r\nsleep 2; echo go && pytest \\\r\n tests/a.py; echo $?",
        "source .venv/bin/activate && pytest 'tests/a.py'",
        "(cd src; cd ..; pytest tests/a.py) | grep FAILED",
        "sed -i s/a/b/ a.py && pip install x && pytest tests/a.py && git add .",
        "for n in 1 2 3; do pytest tests/a.py; done",
        'out=$(pytest tests/a.py); echo "$out"',
        "PYTHONPATH=src pytest tests/a.py",
        "bash <<'EOF'\npytest tests/a.py\nEOF",
        "./serve & sleep 1; pytest tests/a.py",
    ],
)
def test_reruns_of_one_check_are_equal(command):
    assert action(command).check == "/app\npytest tests/a.py"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cargo test", "RUST_BACKTRACE=1 cargo test -q -- --nocapture"),
        ("npm test", "npm run test --silent"),
        ("jest a", "npx -y jest a --verbose"),
        ("./manage.py test -v 2", "python manage.py test"),
        ("pytest -x", "pytest -xvs"),
        ("make check", "TEST_DB_FILE=a.db make check"),
        ("python <<A\nprint(1)\nA", "python3 - <<'B'\nprint(1)\nB"),
        ("python <<A\nprint(1)\nA", "cat <<B | python\nprint(1)\nB"),
    ],
)
def test_two_spellings_of_a_check_are_equal(one, other):
    assert action(one).check == action(other).check


def test_different_checks_differ():
    commands = [
        *("pytest", "pytest -x", "pytest a.py", "pytest -k a", "pytest -k b", "cd web && pytest", "pytest && mypy"),
        *("python -c 'print(1)'", "python -c 'print(2)'", "python <<E\n1\nE", "python <<E\n2\nE", "a/run", "b/run"),
        *("echo 1 | ./app", "echo 2 | ./app", "./app < a", "./app < b", "grep a b", "grep -v a b", "pip install a"),
        *("npm ci", "npm run ci", "TEST_FILE=a make check"),
        *("make check", "TEST=a make check", "pytest " + "a.py " * 200 + "b", "pytest " + "a.py " * 200 + "c"),
    ]
    assert len({action(command).check for command in commands}) == len(commands)


@pytest.mark.parametrize(
    ("folder", "command", "expected"),
    [
        ("/app", "cd web/ && make", "/app/web\nmake"),
        ("/", "cd web && make", "/web\nmake"),
        ("", "make", "\nmake"),
        ("/app", "cd /srv; cd -; make", "/app\nmake"),
        (r"C:\app", r"cd web\ui; make", "C:/app/web/ui\nmake"),
        ("/app", " # nothing", ""),
    ],
)
def test_a_check_names_its_folder(folder, command, expected):
    assert action(command, folder).check == expected


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("cat > t.py <<'EOF'\na; rm b\n\nc\nEOF\npython t.py", [("t.py", "+a; rm b\n+\n+c")]),
        ("cat <<EOF | sudo tee -a t.py > /dev/null\na\nEOF", [("t.py", "+a")]),
        ("cd src && echo 'a > b' >> t.py", [("src/t.py", "+a > b")]),
        (r"printf 'a\nb\n' > t.py", [("t.py", "+a\n+b")]),
        (r"sed -i '' -e '3s/a\/b/c/g' t.py u.py", [("t.py", "-a/b\n+c"), ("u.py", "-a/b\n+c")]),
        ("perl -pi -e 's|a|b|' t.py", [("t.py", "-a\n+b")]),
        ("git apply <<E\n--- a/t.py\n+++ b/t.py\n@@ -1 +1 @@\n-a\n+b\nE", [("t.py", "-a\n+b")]),
        ("apply_patch <<E\n*** Begin Patch\n*** Update File: t.py\n@@\n-a\n+b\n*** End Patch\nE", [("t.py", "-a\n+b")]),
        ("patch t.py fix.diff", [("t.py", "")]),
        ("pytest > log 2>&1", []),
        ("pytest | tee log", []),
        ("echo oops >&2; echo a > /dev/null", []),
        ("sed -n 1p t.py", []),
    ],
)
def test_files_written_from_the_shell_are_edits(command, edits):
    assert action(command).edits == tuple(Edit(*edit) for edit in edits)


@pytest.mark.parametrize(
    "command",
    [
        *("pip install x", "uv pip install x", "python -m venv .venv", "npm ci", "yarn", "apt-get -y install x"),
        *("cargo clean", "make clean", "go mod tidy", "rm -rf build", "chmod +x run", "git stash", "git -C a pull"),
        *("python manage.py migrate", "docker compose up -d", "service redis start", "export A='b c'"),
        *("git apply fix.diff", "find . -delete"),
    ],
)
def test_a_known_change_is_no_part_of_the_check(command):
    assert action(f"{command} && ./app").check == "/app\napp"


def test_a_check_of_several_parts_names_each():
    assert action("./prepare && cd api && pytest -q").parts == ("/app\nprepare", "/app/api\npytest")


def test_a_commit_message_is_not_read_as_commands():
    assert programs('git commit -m "$(cat <<\'EOF\'\nDon\'t "rm" it :)\nEOF\n)" && make') == ("git", "make")


@pytest.mark.parametrize(
    ("step", "path"),
    [
        (Step("Edit", "", tool="edit", edits=(Edit("a.py"),)), "a.py"),
        (Step("edit a.py\nold\nnew", "", tool="edit"), "a.py"),
        (Step('replace my dir/a.py {"old": "b"}', "", tool="edit"), "my dir/a.py"),
        (Step('write {"changes": [{"file_name": "a.py"}]}', "", tool="edit"), "a.py"),
        (Step("view a.py", "", tool="read"), "a.py"),
        (Step("/my dir/a.py", "", tool="read"), "/my dir/a.py"),
    ],
)
def test_an_edit_or_a_read_is_known_by_its_path(step, path):
    assert action_of(step) == Action(f"\n{step.tool} {path}", (Edit(path),) if step.tool == "edit" else ())


def test_sleeping_watching_and_polling_wait():
    waiting = ["sleep 9; ./status", "watch -n1 'ls a'", "gh pr checks", "tail -f log", "until ./up; do :; done"]
    assert [command for command in [*waiting, "pytest", "grep sleep a", "tail a"] if action(command).waits] == waiting


def test_only_a_command_that_merely_reads_only_looks():
    looking = [
        *(
            "cd a && nl b | sed -n 1,9p",
            "grep -r 'a|rm b' . 2>/dev/null || true",
            "git --no-pager log",
            "Get-Content a",
        ),
        *(r"find . -exec grep a {} \;", "find . | xargs wc -l", "docker compose logs db", "docker exec -it db cat a"),
    ]
    others = ["", "cd a", "cat a | python", "sed -i 1d a", "echo a > b", "find . -exec ./run {} +", "echo $(./run)"]
    others += ["bin/test a", "./diff a b", "python -m test"]
    assert [command for command in looking + others if only_looks(command)] == looking


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make 2>&1 | tee log | cat", None),
        ("ls | head; make", None),
        ("cat a | ./app", None),
        ("make > log 2>&1; cat log", None),
        ("(make && ./app) 2>&1 | tail -5", Filter("tail", 5)),
        ("make | head", Filter("head", 10)),
        ("make |& tail -n 30", Filter("tail", 30)),
        ("make | tail -n +3", Filter("tail", None)),
        ("make | Select-Object -Last 5", Filter("tail", 5)),
        ("make > log 2>&1; tail -5 log", Filter("tail", 5)),
        ("for n in 1 2; do make; done | tail -5", Filter("tail", 5)),
        ("make | grep error | head -3", Filter("grep", None)),
        ("make &> log", Filter("null", None)),
        ("make 2>/dev/null", Filter("null", None)),
        ("make | wc -l", Filter("other", None)),
    ],
)
def test_what_hides_output_is_named(command, expected):
    assert filter_of(command) == expected


def test_programs_are_named_without_their_wrappers():
    assert programs("cd a && sudo /usr/bin/python3 b.py | tail") == ("python", "tail")


def test_only_a_check_left_running_is_backgrounded():
    running = ["nohup ./serve > log 2>&1 &", "./serve & sleep 1; cat log", "(./serve) &"]
    others = ["", "a && b", "a 2>&1", "curl 'a?b&'", "a & b & wait", "./serve & curl a"]
    assert [command for command in running + others if backgrounded(command)] == running


def assert_readable(command):
    found = action(command)
    assert len(found.check) <= 421
    assert found.check.count("\n") == bool(found.check)
    assert not (only_looks(command) and (found.edits or found.acts))
    assert filter_of(command) is None or filter_of(command).name in ("head", "tail", "grep", "null", "other")
    assert all(programs(command))
    assert not backgrounded(command) or "&" in command


def test_any_text_can_be_read():
    rng = random.Random(1)
    pieces = "cd sed -i -e -c -m - -- bash python git exec docker find -exec tee echo cat tail timeout a=b s/a/b/ E"
    pieces = [*(f"{word} " for word in pieces.split()), *"'\"`\\$()<>|&;#\n \0\ud800²", "<<", "$(", "2>", "''"]
    for _ in range(5000):
        command = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        assert_readable(command)
        assert action_of(Step(command, "", tool=rng.choice(["edit", "read", "other"]))).check.count("\n") <= 1


@pytest.mark.parametrize("piece", ["a", "a;", "a|", "$(", "'", "<<E ", "sudo ", "bash -c ", "cd a;", "a=b "])
def test_a_huge_command_can_be_read(piece):
    assert_readable(piece * 100_000)
