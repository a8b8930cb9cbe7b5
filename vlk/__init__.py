"""Vlk, a memory for coding agents. The names in `__all__` are the public Python API; the rest is internal."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vlk.api import Memory, open_memory
    from vlk.capture.record import Recorded
    from vlk.model import Edit, Entry, Fact, State, Step, VlkError
    from vlk.recall.stages import Recalled

__version__ = "0.1.0"
__all__ = ["Edit", "Entry", "Fact", "Memory", "Recalled", "Recorded", "State", "Step", "VlkError", "open_memory"]


def __getattr__(name: str) -> object:
    # Loaded on first use, because every hook imports this package.
    if name in __all__:
        from vlk import api, model

        return getattr(model, name, None) or getattr(api, name)
    raise AttributeError(f"module 'vlk' has no attribute {name!r}")
