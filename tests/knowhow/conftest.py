import subprocess

import pytest

from tests.knowhow.shop import Shop


@pytest.fixture
def shop(engine, tmp_path):
    return Shop(engine, tmp_path / "shop")


@pytest.fixture
def repository(shop):
    """The shop as a git repository with one commit."""
    subprocess.run(["git", "init", "-q", shop.root], check=True)
    shop.put("tests/test_shop.py", "app.py")
    shop.commit()
    return shop
