"""A hook imports Vlk's modules its own way, and with stand-ins for two standard ones. Neither may change a result."""

import os
import py_compile
import subprocess
import sys
from importlib.util import module_from_spec
from pathlib import Path

import pytest

from vlk.hook import importing

# Imports every module that uses the stand-ins, and prints all that Vlk does with each enum.
ENUMS = """
import json, sqlite3, sys
if sys.argv[1] == "hook":
    import vlk.hook.importing
from vlk import lean
print(lean.Enum.__module__)
for module in sys.argv[2:]:
    for kind in vars(__import__(module, fromlist=["*"])).values():
        if isinstance(kind, type) and issubclass(kind, lean.Enum) and kind.__module__ == module:
            for each in kind:
                assert kind(each.value) is each is kind(each) is getattr(kind, each.name) and each in kind
                print(each.name, each.value, each == each.value)
                if isinstance(each, str | int):
                    stored = sqlite3.connect("").execute("SELECT ?", (each,)).fetchone()
                    print(each, f"{each}", json.dumps({each: each}), stored, {each.value: 1}[each], each < max(kind))
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_ROOT", str(tmp_path))
    monkeypatch.setattr(sys, "modules", dict(sys.modules))
    (path := tmp_path / "vlk/shop/rates.py").parent.mkdir(parents=True)
    path.write_text("print('run')\nRATE = 1\n")
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    return path


def imported():
    spec = importing.Importer().find_spec("vlk.shop")
    spec.loader.exec_module(module := module_from_spec(spec))
    assert sys.modules["vlk.shop.rates"] is module.rates
    return module.rates


def test_a_module_runs_once_when_a_name_is_first_used(source, capsys):
    module = imported()
    assert (module.__file__, capsys.readouterr().out) == (str(source), "")
    assert (module.RATE, hasattr(module, "TAX"), capsys.readouterr().out) == (1, False, "run\n")


@pytest.mark.parametrize(("rate", "later"), [(2, 5), (22, 0)], ids=["same size", "same time"])
def test_stale_bytecode_is_not_run(rate, later, source):
    time = source.stat().st_mtime
    source.write_text(f"print('run')\nRATE = {rate}\n")
    os.utime(source, (0, time + later))
    assert rate == imported().RATE


def test_the_stand_ins_for_enums_behave_as_the_real_ones():
    root = Path(importing._ROOT)
    users = [path for path in root.glob("vlk/**/*.py") if "from vlk.lean import" in path.read_text(encoding="utf-8")]
    names = sorted(".".join(path.relative_to(root).with_suffix("").parts) for path in users)
    real, lean = (
        subprocess.check_output([sys.executable, "-c", ENUMS, where, *names], text=True).splitlines()
        for where in ("elsewhere", "hook")
    )
    assert (real[0], lean[0]) == ("enum", "vlk.lean")
    assert real[1:] == lean[1:] and len(real) > 100
