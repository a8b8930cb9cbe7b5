"""The names from `typing` and `enum` that a hook's modules use.

They are the standard ones, except in a hook. There, importing `typing` and making real enums would take a tenth of the
run, and nothing inspects a type, so plain stand-ins take their place.
"""

import sys

__all__ = ["IO", "TYPE_CHECKING", "Any", "Enum", "IntEnum", "Literal", "StrEnum", "TypeVar", "cast"]

TYPE_CHECKING = False
_IN_A_HOOK = "vlk.hook.importing" in sys.modules and "typing" not in sys.modules

if TYPE_CHECKING or not _IN_A_HOOK:
    from enum import Enum, IntEnum, StrEnum
    from typing import IO, Any, Literal, TypeVar, cast
else:

    class Any:
        def __class_getitem__(cls, parameters):
            return cls

    IO = Literal = Any

    def TypeVar(name, *constraints, **options):
        return Any

    def cast(kind, value):
        return value

    class _Members(type):
        def __init__(cls, name, bases, namespace):
            cls._by_value = {}
            for name, value in namespace.items():
                if name.isupper():
                    member = cls.__new__(cls, value) if issubclass(cls, str | int) else object.__new__(cls)
                    member.name, member.value = name, value
                    setattr(cls, name, cls._by_value.setdefault(value, member))

        def __call__(cls, value):
            if isinstance(value, cls):
                return value
            if value not in cls._by_value:
                raise ValueError(f"{value!r} is not a valid {cls.__name__}")
            return cls._by_value[value]

        def __iter__(cls):
            return iter(cls._by_value.values())

    class Enum(metaclass=_Members):
        pass

    class StrEnum(str, Enum):
        pass

    class IntEnum(int, Enum):
        pass
