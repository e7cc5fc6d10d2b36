import pytest

from tests.outbox.shop import Shop


@pytest.fixture
def shop(node, app_name, sqlite_url):
    with Shop(app_name, sqlite_url, node) as shop:
        yield shop
