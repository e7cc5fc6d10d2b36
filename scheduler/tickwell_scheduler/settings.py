"""How a node is set up."""

from dataclasses import dataclass, field

from tickwell.values import limits
from tickwell.values.instants import DAY
from tickwell.values.wire import DEFAULT_ADDRESS


class StartupError(Exception):
    """The node cannot start, or cannot go on. The message is one line, and holds no secret."""


@dataclass(frozen=True, kw_only=True)
class NodeSettings:
    db: str = field(repr=False)
    listen: str = DEFAULT_ADDRESS
    advertise: str = ""  # Empty: the listening address, or this host's name if that is a wildcard.
    metrics: str = ""  # Where to serve Prometheus's metrics; empty for nowhere.
    admin_token: str = field(default="", repr=False)
    console_url: str = ""  # Where people reach the console, for links. Empty if that is not known.
    migrate: bool = True
    cluster: str = ""  # Empty: the name that the database has, or "default" in a new one.

    retention_us: int = 7 * DAY
    failed_retention_us: int = 30 * DAY
    audit_retention_us: int = 365 * DAY
    log_limit: int = limits.MIB

    tls_cert: str = ""
    tls_key: str = ""
    tls_ca: str = ""  # Signs the other nodes' certificates, and with `mutual_tls` the clients'.
    mutual_tls: bool = False
    plaintext: bool = False

    etcd: tuple[str, ...] = ()
    etcd_user: str = ""
    etcd_password: str = field(default="", repr=False)
    etcd_ca: str = ""
    etcd_cert: str = ""
    etcd_key: str = ""
