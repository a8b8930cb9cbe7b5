"""`NamedTuple` that costs little to define.

The standard one compiles a constructor for each class, which came to a seventh of a hook's whole run. Type checkers
see the standard one. This one differs only in that `inspect` cannot tell a constructor's parameters.
"""

from operator import itemgetter

from vlk.lean import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _Slotted(type):
        @classmethod
        def __prepare__(cls, name: str, bases: tuple[type, ...]) -> dict[str, object]:
            return {"__slots__": ()}

    class NamedTuple(tuple, metaclass=_Slotted):
        def __init_subclass__(cls) -> None:
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for index, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(index)))

        def __new__(cls, /, *values: object, **named: object) -> "NamedTuple":
            if named or len(values) != len(cls._fields):
                known = cls._field_defaults
                rest = [name for name in cls._fields[len(values) :] if name in named or name in known]
                values += tuple([named.pop(name, known.get(name)) for name in rest])
                if named or len(values) != len(cls._fields):
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values: object) -> "NamedTuple":
            made = tuple.__new__(cls, values)
            return made if len(made) == len(cls._fields) else cls(*made)

        def _replace(self, /, **changes: object) -> "NamedTuple":
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"{type(self).__name__} has no {', '.join(changes)}")
            return changed

        def _asdict(self) -> dict[str, object]:
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self) -> tuple[object, ...]:
            return tuple(self)

        def __repr__(self) -> str:
            return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"
