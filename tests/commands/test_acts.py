import random

import pytest

from vlk.commands.acts import acts_of, leading_part
from vlk.commands.detours import Detour, detours_in


@pytest.mark.parametrize(
    "line",
    [
        *("./tools/prepare", "npm run codegen", "make", "cargo build", "python scripts/seed.py", "redis-server &"),
        *("source .venv/bin/activate", "conda activate shop", "export A=1", "A=1 pytest", "npm run lint:fix"),
        *("./setup-test-db", "pip install x", "python - <<E\nopen('a', 'w').write('b')\nE"),
    ],
)
def test_any_command_may_change_something(line):
    assert acts_of(line)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest -q", "go vet ./...", "npm run test:unit", "mise run lint", "npx tsc --noEmit", "cat a | wc -l"),
        *("curl localhost:8080", "python -c 'import shop'", "./app --help", "git add . && git commit -m 'rm it'"),
        *("RUST_BACKTRACE=1 timeout 9 cargo test", "gh pr checks 3", "git stash", "go doc fmt", "./shop status"),
    ],
)
def test_unless_it_is_known_only_to_read(line):
    assert not acts_of(line)


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("npm run codegen && npm test 2>&1 | tail -5", "npm run codegen"),
        ("cd api && A='x && y' ./gen \"$OUT\" *.proto; pytest", "cd api && A='x && y' ./gen \"$OUT\" *.proto"),
        ("./gen 2>&1 | tail -3 && pytest", "./gen"),
        ("(cd api && ./gen && ls) && pytest", "(cd api && ./gen && ls)"),
        ("A=1 pytest -q | tail", "A=1 pytest -q"),
        ("for f in a b; do ./gen $f; done; pytest", "for f in a b; do ./gen $f; done; pytest"),
    ],
)
def test_a_remedy_is_cut_from_its_line_as_it_was_typed(line, kept):
    assert leading_part(line, acts_of(line)) == kept


@pytest.mark.parametrize(
    ("line", "detours"),
    [
        ("git -C . stash && pytest; git --no-pager stash pop", [Detour.STASH, Detour.UNSTASH]),
        ("git -c a=b checkout main", [Detour.SWITCH]),
        ("git checkout -- src/", [Detour.DISCARD]),
        ("git stash list; git log", []),
    ],
)
def test_a_detour_is_known_under_any_of_gits_options(line, detours):
    assert detours_in(line) == detours


def test_whatever_is_cut_from_a_line_is_its_start_and_does_all_that_was_wanted():
    pick = random.Random(12)
    pieces = ["./gen", "A=1", "pytest", "&&", ";", "|", "'", '"', "(", ")", "git", "stash", "cd a", "2>&1", "\n", "&"]
    for _ in range(300):
        line = " ".join(pick.choices(pieces, k=pick.randint(1, 9))).strip()
        kept = leading_part(line, acts_of(line))
        assert line.startswith(kept) and (set(acts_of(line)) <= set(acts_of(kept)) or line.endswith("2>&1")), line
