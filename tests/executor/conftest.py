import pytest

from tests.executor.helpers import Shop
from tickwell import App


@pytest.fixture
def app(node, app_name):
    return App(app_name, url=node.address, token=node.token)


@pytest.fixture
def shop(processes, app_name, tmp_path):
    return Shop(processes, app_name, tmp_path)
