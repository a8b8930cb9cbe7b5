import os

import pytest

from tests.repository import git, make_repository
from vlk.worktree.look import look_at
from vlk.worktree.rules import changed


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", app="a = 1\n", tax="b = 1\n")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_it_sees_what_was_changed_added_deleted_and_put_back_but_no_by_product(shop):
    (shop / "tax.py").write_text("b = 2\n")
    before = look_at(str(shop))
    git(shop, "checkout", "tax.py")
    (shop / "app.py").unlink()
    for name in ("new dir/오류 \n.py", "__pycache__/app.pyc", "run.log", ".pytest_cache/v/x"):
        (shop / name).parent.mkdir(exist_ok=True, parents=True)
        (shop / name).write_text("x")
    assert set(changed(before, look_at(str(shop)))) == {"tax.py", "app.py", "new dir/오류 \n.py"}


def test_it_writes_nothing_and_runs_nothing_that_the_repository_names(shop, tmp_path):
    program = script(tmp_path / "program", f"touch {tmp_path}/ran; cat")
    (shop / ".git/info/attributes").write_text("app.py filter=one\ntax.py filter=Two.x\n")
    for key in ("core.fsmonitor", "filter.one.clean", "filter.Two.x.process"):
        git(shop, "config", key, str(program))
    git(shop, "config", "filter.one.required", "true")
    for name in ("app.py", "tax.py"):  # of the same size, so that git must read them
        (shop / name).write_text("c = 3\n")
    index = (shop / ".git/index").stat().st_mtime_ns
    assert set(look_at(str(shop)).files) == {"app.py", "tax.py"}
    assert not (tmp_path / "ran").exists()
    assert ((shop / ".git/index").stat().st_mtime_ns, list(shop.glob(".git/*.lock"))) == (index, [])


def test_it_works_while_another_holds_the_index_and_whatever_git_variables_are_set(shop, monkeypatch):
    (shop / ".git/index.lock").touch()
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert look_at(str(shop)).is_clean


@pytest.mark.parametrize(
    "trouble", ["no repository", "broken repository", "no git", "git in the repository", "slow git"]
)
def test_the_tree_is_unknown_when_git_cannot_say(shop, tmp_path, monkeypatch, trouble):
    if trouble == "no repository":
        shop = tmp_path
    elif trouble == "broken repository":
        (shop / ".git/index").write_text("damaged")
    elif trouble == "slow git":
        script(tmp_path / "git", "exec sleep 60")
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    else:
        script(shop / "git", "printf '# branch.oid 1'")
        monkeypatch.chdir(shop)
        monkeypatch.setenv("PATH", "." if trouble == "git in the repository" else str(tmp_path))
    assert look_at(str(shop), 0.05 if trouble == "slow git" else 30) is None
