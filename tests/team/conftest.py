import importlib.util
import os

import pytest

from tests.team.cluster import Cluster, binaries
from tests.team.relay import Relay
from tests.team.stores import Member


@pytest.fixture(scope="session")
def shared_cluster():
    missing = "PostgreSQL's server (apt-get install postgresql)" if not binaries() else ""
    missing = missing or ("" if importlib.util.find_spec("psycopg") else "psycopg (the extra `team`)")
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"sharing is tested against {missing}, which is missing")
    cluster = Cluster()
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    shared_cluster.start()


@pytest.fixture
def url(cluster):
    return cluster.new_database()


@pytest.fixture
def member(url, tmp_path, clock):
    """Makes a machine that has joined the team's project."""
    made = []

    def make(name, url=url):
        made.append(Member(tmp_path / f"{name}.db", clock, team_url=url))
        made[-1].join(name)
        return made[-1]

    yield make
    for store in made:
        store.close()


@pytest.fixture
def ann(member):
    return member("ann")


@pytest.fixture
def bob(member):
    return member("bob")


@pytest.fixture
def flaky(cluster, url):
    relay = Relay(url, cluster.port)
    yield relay
    relay.close()
