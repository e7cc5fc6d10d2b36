"""Fixtures for real servers. Each starts when first asked for, once per test process."""

import contextlib
import gc
import os
import signal

import pytest

from tests.servers import Etcd, MariaDB, MissingServer, MySQL, Postgres

pytest_plugins = ["tests.harness"]

SERVERS = ["postgresql", "mariadb", "mysql"]
# Each of their tests starts a cluster or a framework of its own.
HEAVY = {
    "chaos/test_trial.py",
    "cluster/test_clocks.py",
    "cluster/test_cut_offs.py",
    "cluster/test_doubtful_commits.py",
    "cluster/test_security.py",
    "cluster/test_takeover.py",
    "django_app/test_django.py",
    "examples/test_frameworks.py",
}
ON_MARIADB_TOO = {"test_batches.py", "test_fence.py", "test_migration.py", "test_cancel.py"}
IN_CI = os.environ.get("CI", "").lower() in ("true", "1")


@pytest.fixture(params=["sqlite", *SERVERS])
def database_url(request):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield request.getfixturevalue("sqlite_url")
    else:
        yield from _fresh_database(request.getfixturevalue(f"{request.param}_server"))


@pytest.fixture
def server_database_url(database_server):
    """An empty database of each kind that several nodes can share."""
    yield from _fresh_database(database_server)


@pytest.fixture(params=SERVERS)
def database_server(request):
    """The server behind `server_database_url`. A test may stop it; the next one starts it."""
    server = request.getfixturevalue(f"{request.param}_server")
    server.start()
    return server


@pytest.fixture
def postgres_url(postgresql_server):
    yield from _fresh_database(postgresql_server)


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/tickwell.db"


@pytest.fixture
def etcd(_etcd_server):
    """A running etcd of one member, without Tickwell's keys. A test may stop it."""
    _etcd_server.start()
    with _etcd_server.client() as client:
        client.delete_prefix("/tickwell/")
    return _etcd_server


@pytest.fixture(scope="session")
def postgresql_server():
    with Postgres(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with MariaDB(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with MySQL(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def _etcd_server():
    with Etcd(durable=False) as server:
        yield server


def _fresh_database(server):
    url = server.create_database()
    yield url
    if server.running:
        server.drop_database(url)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test`, and run by `make test-slow`")
    # Under `make test &` it would be ignored, here and in every child that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(50_000)  # Or collecting would go through every module again and again.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each costly server to one worker, and starts the tests that wait longest first.

    What `make test` has no time for is marked as slow: most repeats of a test on MariaDB and MySQL,
    the browser's tests beyond the main journeys, and the heavy files.
    """
    for item in items:
        parameters = getattr(item, "callspec", None) and item.callspec.params.values()
        for server in ("mariadb", "mysql"):
            if any(isinstance(each, str) and each == server for each in parameters or ()):
                item.add_marker(pytest.mark.xdist_group(server))
                if server == "mysql" or item.path.name not in ON_MARIADB_TOO:
                    item.add_marker(pytest.mark.slow)
        in_browser = "tab" in item.fixturenames and item.path.name != "test_journeys.py"
        if in_browser or f"{item.path.parent.name}/{item.path.name}" in HEAVY:
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.parent.name not in ("chaos", "cluster", "examples"))


@contextlib.contextmanager
def _skip_if_server_is_missing():
    try:
        yield
    except MissingServer as missing:
        pytest.skip(str(missing))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with _skip_if_server_is_missing():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with _skip_if_server_is_missing():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))


def _fail_skip_in_ci(report):
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"With CI=true a skip is a failure. {report.longrepr[2]}"
    return report
