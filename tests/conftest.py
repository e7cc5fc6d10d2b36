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
# Groups and folders that take long, so that the workers end together, on quick ones.
FIRST = ["console", *SERVERS, "chaos", "cluster", "examples", "alerts", "store", "executor", "node"]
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


def pytest_ignore_collect(collection_path, config):
    """Or every worker would import the frameworks of tests that it then leaves out."""
    return (config.option.markexpr == "not slow" and _is_heavy(collection_path)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the slow tests, says which tests share a worker, and starts the longest first."""
    for item in items:
        if _is_slow(item):
            item.add_marker(pytest.mark.slow)
        if group := _group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=_turn_of)


def pytest_collection_finish():
    gc.freeze()


def _is_slow(item):
    """Most repeats on MariaDB and MySQL, the browser beyond the main journeys, and heavy files."""
    server = _server_of(item)
    repeat = server == "mysql" or (server == "mariadb" and item.path.name not in ON_MARIADB_TOO)
    in_browser = "tab" in item.fixturenames and item.path.name != "test_journeys.py"
    return repeat or in_browser or _is_heavy(item.path)


def _group_of(item):
    """Each worker pays again for a server, a shared node, a module's fixtures and a cold cache."""
    server = _server_of(item)
    if server in ("mariadb", "mysql") or (server and "_nodes" in item.fixturenames):
        return server
    if item.get_closest_marker("xdist_group") or item.get_closest_marker("slow"):
        return None
    return f"{item.path.parent.name}-{item.path.stem}"


def _turn_of(item):
    groups = [marker.args[0] for marker in item.iter_markers("xdist_group")]
    names = {*groups, item.path.parent.name}
    return next((turn for turn, name in enumerate(FIRST) if name in names), len(FIRST))


def _server_of(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return next((each for each in parameters if isinstance(each, str) and each in SERVERS), None)


def _is_heavy(path):
    return f"{path.parent.name}/{path.name}" in HEAVY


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
