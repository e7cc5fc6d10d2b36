"""Other tests trust these faults to be real."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.pool import NullPool

from tests.servers import TcpProxy, free_port
from tests.servers.database import REPOSITORY
from tests.waiting import wait_until

DRIVERS = {"postgresql": "postgresql+asyncpg", "mysql": "mysql+asyncmy"}


def engine_for(url):
    url = make_url(url)
    options = {"allow_public_key_retrieval": True} if url.drivername == "mysql" else {}
    url = url.set(drivername=DRIVERS[url.drivername])
    return create_async_engine(url, poolclass=NullPool, connect_args=options)


def refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


async def test_commits_survive_a_crash_and_a_restart(database_server, server_database_url):
    async with engine_for(server_database_url).begin() as connection:
        await connection.execute(text("CREATE TABLE notes (number INTEGER)"))
        await connection.execute(text("INSERT INTO notes VALUES (7)"))

    database_server.kill()
    assert refuses(database_server.port)
    database_server.start()
    database_server.restart()

    assert database_server.execute("SELECT * FROM notes", url=server_database_url) == [(7,)]


async def test_dropped_connections_fail(database_server, server_database_url):
    async with engine_for(server_database_url).connect() as connection:
        database_server.drop_connections()
        with pytest.raises(DBAPIError):
            await connection.execute(text("SELECT 1"))


async def test_the_account_is_no_superuser(server_database_url):
    async with engine_for(server_database_url).connect() as connection:
        with pytest.raises(DBAPIError, match="denied"):
            await connection.execute(text("CREATE USER another"))


def test_a_server_and_its_files_go_when_its_owner_is_killed(postgresql_server):
    script = (
        "from tests.servers import Postgres\n"
        "server = Postgres(durable=False); server.start()\n"
        "print(server.port, server.directory, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=REPOSITORY, **pipes) as owner:
        port, directory = owner.stdout.readline().split()
        owner.kill()
    wait_until(lambda: not Path(directory).exists() and refuses(int(port)))


@pytest.fixture
def proxied():
    """A proxy, and the client's and the server's end of a connection through it."""
    with socket.create_server(("127.0.0.1", free_port())) as listener:
        port = listener.getsockname()[1]
        with (
            TcpProxy(port) as proxy,
            socket.create_connection(("127.0.0.1", proxy.port)) as client,
            listener.accept()[0] as server,
        ):
            client.sendall(b"?")
            assert server.recv(1) == b"?"
            yield proxy, client, server


def test_a_cut_holds_bytes_and_closes_until_healed(proxied):
    proxy, client, server = proxied
    proxy.cut()
    client.sendall(b"late")
    client.close()
    server.settimeout(0.1)
    with pytest.raises(TimeoutError):
        server.recv(4)

    proxy.heal()
    server.settimeout(None)
    assert [server.recv(4), server.recv(4)] == [b"late", b""]


def test_a_reset_reaches_both_ends(proxied):
    proxy, *ends = proxied
    proxy.reset()
    for end in ends:
        with pytest.raises(ConnectionResetError):
            end.recv(1)


def test_a_refusing_proxy_comes_back_on_its_port(proxied):
    proxy, *_ = proxied
    proxy.refuse()
    assert refuses(proxy.port)
    proxy.heal()
    assert not refuses(proxy.port)
