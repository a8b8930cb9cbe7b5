"""A cheaper way to import Vlk's own modules, since importing is most of what a hook does.

A module runs when one of its names is first used, so a hook pays for the features that its event reaches and no others.
None may therefore count on being run by its import. Its bytecode is read from where it must be, with no search.
"""

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib` itself would load `warnings`
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader
from types import CodeType, ModuleType

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_SUFFIX = f".{sys.implementation.cache_tag}.pyc"
_HEADER = 16  # bytes: the magic number, flags, and the source's time and size (PEP 552)


class Deferred(ModuleType):
    def __getattr__(self, name: str) -> object:
        self.__class__ = ModuleType  # type: ignore[assignment]
        exec(_code_of(self.__name__, str(self.__file__)), vars(self))
        return getattr(self, name)


class Importer:
    """Both the finder and the loader of Vlk's packages."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = _ROOT + os.sep + name.replace(".", os.sep)
        if not name.startswith("vlk.") or not os.path.isdir(folder):
            return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        spec.submodule_search_locations = [folder]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, package: ModuleType) -> None:
        """The package's modules are put in place with it, so that importing one of them is a mere look-up."""
        [folder] = package.__path__
        for file_name in os.listdir(folder):
            stem, _, suffix = file_name.partition(".")
            if suffix == "py" and stem != "__init__":
                module = Deferred(f"{package.__name__}.{stem}")
                module.__file__ = f"{folder}{os.sep}{file_name}"
                setattr(package, stem, sys.modules.setdefault(module.__name__, module))
        package.__file__, package.__class__ = f"{folder}{os.sep}__init__.py", Deferred


def economise() -> None:
    sys.meta_path.insert(0, Importer())
    if sys.version_info < (3, 12):
        # `sqlite3` imports `datetime`, which there builds every class in Python and then replaces it with this one's.
        sys.modules.setdefault("datetime", __import__("_datetime"))


def _code_of(name: str, source: str) -> CodeType:
    """Python's own loader takes over unless there is bytecode that was compiled from the source as it is now."""
    folder, _, file_name = source.rpartition(os.sep)
    try:
        with open(f"{folder}{os.sep}__pycache__{os.sep}{file_name[:-3]}{_SUFFIX}", "rb", buffering=0) as file:
            data, status = file.readall(), os.stat(source)
    except OSError:
        pass
    else:
        stamp = (int(status.st_mtime) & 0xFFFFFFFF).to_bytes(4, "little") + status.st_size.to_bytes(4, "little")
        if data[:_HEADER] == MAGIC_NUMBER + bytes(4) + stamp:
            return marshal.loads(memoryview(data)[_HEADER:])  # type: ignore[no-any-return]
    code = SourceFileLoader(name, source).get_code(name)
    assert code is not None
    return code
