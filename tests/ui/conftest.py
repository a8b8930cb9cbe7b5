"""A worker has one server and one browser. Tests keep apart by each having a project of its own."""

import os
import uuid

import pytest

from tests.ui.browser import CHROMIUM, NO_CHROMIUM, Served, chromium, environment
from tests.ui.reader import Memory, Reader
from vlk.db.engine import plain_engine
from vlk.settings import Location, Settings


@pytest.fixture(scope="package")
def shared_database(tmp_path_factory):
    return tmp_path_factory.mktemp("page") / "vlk.db"


@pytest.fixture(scope="package")
def served(shared_database):
    env = environment(shared_database.parent)  # the `home` fixture comes too late for one of this scope
    with Served("ui", "--no-browser", "--project", "start", "--database", shared_database, env=env) as server:
        yield server


@pytest.fixture
def memory(shared_database):
    with plain_engine(Location(str(shared_database)), Settings()) as engine:
        yield Memory(engine, f"example.test/{uuid.uuid4().hex[:8]}")


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if "CI" in os.environ else pytest.skip)(NO_CHROMIUM)
    with chromium(tmp_path_factory.mktemp("browser")) as launched:
        yield launched


@pytest.fixture
def reader(browser, served, memory):
    """Every test also checks that the page asked only its own server, and that the browser had no complaint."""
    page = browser.new_page(viewport={"width": 1280, "height": 700})
    reader = Reader(page, served, memory.project)
    yield reader
    page.close()
    assert reader.hosts <= {reader.served.host}
    assert not reader.complaints
