"""A short cut for importing Vlk's own modules, which is most of what a hook does.

Python's finder lists each package's folder and tries each kind of file. This one knows where a module's bytecode is,
and leaves it to Python's whenever that is missing or out of date.
"""

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib` itself would load `warnings`
from _frozen_importlib_external import MAGIC_NUMBER
from types import ModuleType

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_SUFFIX = f".{sys.implementation.cache_tag}.pyc"
_HEADER = 16  # bytes: the magic number, flags, and the source's time and size (PEP 552)


class Compiled:
    """Both the finder and the loader."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("vlk."):
            return None
        stem = _ROOT + os.sep + name.replace(".", os.sep)
        for source, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if bytecode := _bytecode_of(source):
                spec = ModuleSpec(name, self, origin=source, loader_state=bytecode)  # type: ignore[arg-type]
                spec.submodule_search_locations = folders
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None
        module.__file__, bytecode, spec.loader_state = spec.origin, spec.loader_state, None
        exec(marshal.loads(memoryview(bytecode)[_HEADER:]), vars(module))


def take_short_cut() -> None:
    if not sys.pycache_prefix and not sys.flags.optimize:  # either would put the bytecode elsewhere
        sys.meta_path.insert(0, Compiled())


def _bytecode_of(source: str) -> bytes:
    """Empty unless it was compiled from the source as that is now."""
    folder, _, name = source.rpartition(os.sep)
    try:
        status = os.stat(source)
        with open(f"{folder}{os.sep}__pycache__{os.sep}{name[:-3]}{_SUFFIX}", "rb", buffering=0) as file:
            data = file.readall()
    except OSError:
        return b""
    stamp = (int(status.st_mtime) & 0xFFFFFFFF).to_bytes(4, "little") + status.st_size.to_bytes(4, "little")
    return data if data[:_HEADER] == MAGIC_NUMBER + bytes(4) + stamp else b""
