"""The hook's short cut loads bytecode only where Python's own import would."""

import os
import py_compile
from importlib.util import module_from_spec

import pytest

from vlk.hook import importing


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_ROOT", str(tmp_path))
    (path := tmp_path / "vlk/shop/__init__.py").parent.mkdir(parents=True)
    path.write_text("RATE = 1\n")
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    return path


def test_a_package_is_loaded_with_its_file_and_its_folder(source):
    spec = importing.Compiled().find_spec("vlk.shop")
    spec.loader.exec_module(module := module_from_spec(spec))
    assert (module.RATE, module.__file__, module.__path__) == (1, str(source), [str(source.parent)])


@pytest.mark.parametrize("change", ["same size", "same time", "no bytecode", "no source"])
def test_bytecode_that_may_be_stale_is_left_to_python(change, source):
    time = source.stat().st_mtime
    if change.startswith("same"):
        source.write_text("RATE = 2\n" if change == "same size" else "RATE = 22\n")
        os.utime(source, (0, time + 5 * (change == "same size")))
    else:
        (source if change == "no source" else next(source.parent.glob("__pycache__/*"))).unlink()
    assert importing.Compiled().find_spec("vlk.shop") is None
