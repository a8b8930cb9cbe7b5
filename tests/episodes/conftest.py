import pytest

from tests.episodes.helpers import Memory


@pytest.fixture
def memory(engine):
    return Memory(engine)
