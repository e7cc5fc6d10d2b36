"""Real, throwaway servers on free loopback ports, for tests, the benchmark and the fault test.

Each is a context manager, and none outlives the process that started it:

    with Postgres() as server:
        url = server.create_database()
"""

from .certificates import CertificateAuthority
from .database import DatabaseServer
from .etcd import Etcd, EtcdMember
from .mysql import MariaDB, MySQL
from .ports import free_port
from .postgres import Postgres
from .process import MissingServer, Process
from .proxy import TcpProxy

__all__ = [
    "CertificateAuthority",
    "DatabaseServer",
    "Etcd",
    "EtcdMember",
    "MariaDB",
    "MissingServer",
    "MySQL",
    "Postgres",
    "Process",
    "TcpProxy",
    "free_port",
]
