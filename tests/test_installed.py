"""The package as users get it, and the Python API."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import vlk

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(source, tmp_path):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    for folder in ("vlk", "migrations"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    # The dependencies are borrowed from this environment, so that the test needs no network.
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-build-isolation", "--no-index")
    if source == "wheel":
        run(*pip, "wheel", *offline, ".", cwd=copy)
        (package,) = copy.glob("*.whl")
    else:
        run("git", "init", cwd=copy)
        run("git", "add", ".", cwd=copy)
        run("git", "-c", "user.name=dev", "-c", "user.email=dev@example.test", "commit", "-m", "copy", cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(venv / "bin/python", "-m", "pip", "install", *offline, "--ignore-installed", package, cwd=tmp_path)
    shutil.rmtree(copy)

    assert run(venv / "bin/python", "-c", "import vlk; print(vlk.__file__)", cwd=tmp_path).startswith(str(site))
    shipped = {path.relative_to(site) for path in (site / "vlk").rglob("*")}
    assert {p.relative_to(ROOT) for p in (ROOT / "vlk").rglob("*.*") if p.suffix != ".pyc"} <= shipped
    shown = run(venv / "bin" / ("vlk-core" if source == "wheel" else "vlk2"), "demo", cwd=tmp_path)
    assert shown.count("`python check.py` fails; `SHOP_DB=memory python check.py` works") == 2
    assert "Vlk: this failure has now come 3 times." in shown
    assert not list(Path.home().rglob("*.db"))


async def test_the_python_api_breaks_a_loop_and_brings_the_fix_to_the_next_session(database, tmp_path):
    crash = vlk.Step("python app.py", "KeyError: 'price'", 1)
    async with vlk.open_memory(database, session_id="one", folder=tmp_path) as memory:
        done = [await memory.record_step(crash) for _ in range(3)]
        assert [bool(each.notice) for each in done] == [False, False, True]
        assert "[SYSTEM ANCHOR]" in await memory.fetch_context()
        await memory.record_step(vlk.Step("edit", "", 0, "edit", edits=(vlk.Edit("app.py", "+price = 0"),)))
        assert (await memory.record("12", command="python app.py", exit_code=0)).resolved == 1
        await memory.time_travel("Give every item a price.")
        await memory.consolidate()
    async with vlk.open_memory(database, session_id="two", folder=tmp_path) as memory:
        assert "> + price = 0" in (await memory.record_step(crash)).notice
        assert "Give every item a price." in await memory.fetch_context()
        assert {entry.temporal_state for entry in await memory.search("KeyError")} == {"PAST", "PRESENT"}


async def test_the_python_api_reports_a_bad_file_when_it_opens(database):
    database.write_text("not a database " * 100)
    with pytest.raises(vlk.VlkError, match="damaged"):
        async with vlk.open_memory(database):
            pass
