import pytest

from tests.engine.agent import Agent


@pytest.fixture
def agent(engine):
    return Agent(engine)


@pytest.fixture
def tomorrow(engine):
    """Another session of the same project."""
    return Agent(engine, session="tuesday")
