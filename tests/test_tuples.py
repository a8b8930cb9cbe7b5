import pickle
import typing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlk import tuples
from vlk.model import Edit


def point(base):
    class Point(base):
        x: int
        y: int
        z: int = 7

    return Point


STANDARD, OURS = point(typing.NamedTuple), point(tuples.NamedTuple)
names = st.dictionaries(st.sampled_from("xyzw"), st.integers(0, 9))


def outcome(kind, values, named, changes):
    try:
        made = kind(*values, **named)._replace(**changes)
    except (TypeError, ValueError):
        return "refused"
    return tuple(made), made._asdict(), repr(made), made.z, hash(made), kind._make(made) == made


@given(st.lists(st.integers(0, 9), max_size=4), names, names)
def test_it_behaves_as_the_standard_one(values, named, changes):
    assert outcome(OURS, values, named, changes) == outcome(STANDARD, values, named, changes)


def test_it_is_immutable_and_can_be_pickled():
    edit = Edit("a.py")
    assert pickle.loads(pickle.dumps(edit)) == edit
    for name in ("path", "other"):
        with pytest.raises(AttributeError):
            setattr(edit, name, "b.py")
