"""One console and one browser for all these tests, on the shared node.

`web` asks for pages within this process, which is cheap. `page` is a real browser's.
"""

import secrets

import pytest

from tests.console.visitors import HOSTILE, Tab, Visitor, session_for
from tests.harness import TICKWELL, Processes, environment
from tests.servers import free_port
from tests.servers.chromium import Chromium
from tests.waiting import wait_until
from tickwell import Client
from tickwell.connection.settings import Settings
from tickwell_admin.console.app import create_app
from tickwell_admin.console.settings import ConsoleSettings


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.xdist_group("console"))


@pytest.fixture(scope="package")
def flask_app(_shared_node):
    app = create_app(ConsoleSettings(nodes=Settings((_shared_node.address,))))
    app.testing = True
    yield app
    app.extensions["cluster"].channels.close()


@pytest.fixture
def visitor(flask_app, node):
    """`visitor({"shop": "viewer"})` is a new user with those roles, signed in."""
    return lambda roles: Visitor(flask_app, session_for(node, f"u{secrets.token_hex(4)}", roles))


@pytest.fixture
def web(visitor):
    return visitor({"*": "admin"})


@pytest.fixture(scope="package")
def console_url(_shared_node, tmp_path_factory):
    address = f"127.0.0.1:{free_port()}"
    with Processes(tmp_path_factory.mktemp("console")) as started:
        env = environment(TICKWELL_URL=_shared_node.address)
        console = started.run([*TICKWELL, "console", "--console", address], env=env)
        wait_until(lambda: address in console.output or not console.running, 60)
        yield f"http://{address}"
        assert "Traceback" not in console.output, console.output


# Not for the session: while Playwright is open, no other event loop can run in this thread.
@pytest.fixture(scope="package")
def tab(console_url):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield Tab(Chromium.launch(playwright), console_url)


@pytest.fixture
def signed_out_page(tab):
    """`page.goto("/jobs")` works. Any error in the browser's console fails the test."""
    with tab.used() as page:
        yield page


@pytest.fixture
def page(signed_out_page, console_url, node):
    """An administrator's."""
    secret = session_for(node, f"u{secrets.token_hex(4)}", {"*": "admin"})
    cookie = {"name": "tickwell_session", "value": secret, "url": console_url}
    signed_out_page.context.add_cookies([cookie])
    return signed_out_page


@pytest.fixture(scope="package")
def showroom(_shared_node, tmp_path_factory):
    """A client for the app in shop.py, whose executor is running."""
    node = _shared_node
    with Processes(tmp_path_factory.mktemp("showroom")) as started:
        label = f"rack={HOSTILE.partition(chr(27))[0]}"
        started.executor(node, "tests.console.shop:app", "--allow-scripts", "--label", label)
        with Client("showroom", url=node.address, token=node.token) as client:
            yield client


@pytest.fixture
def client(node, app_name):
    """A client for an app of the test's own, which has no executor."""
    with Client(app_name, url=node.address, token=node.token) as made:
        yield made
