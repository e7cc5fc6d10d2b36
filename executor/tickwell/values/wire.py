"""What both ends of a gRPC connection must agree on."""

from tickwell.values import limits

DEFAULT_PORT = 7470
DEFAULT_ADDRESS = f"127.0.0.1:{DEFAULT_PORT}"
ERROR_DETAIL_KEY = "tickwell-error-bin"

# With these a frozen peer is noticed within 3.5 s. gRPC answers pings without the GIL.
CONNECTION_OPTIONS: tuple[tuple[str, int], ...] = (
    ("grpc.keepalive_time_ms", 1500),
    ("grpc.keepalive_timeout_ms", 2000),
    ("grpc.http2.ping_timeout_ms", 2000),
    ("grpc.http2.max_pings_without_data", 0),
    # A fixed window. To size one, gRPC would follow every heartbeat with a ping.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 4 * limits.MIB),
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
)

CHANNEL_OPTIONS: tuple[tuple[str, int | str], ...] = (
    *CONNECTION_OPTIONS,
    ("grpc.enable_http_proxy", 0),  # Otherwise `http_proxy` applies even to loopback.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),  # A new channel gets a new connection.
    # And a name with several addresses does not always lead to the first.
    ("grpc.service_config", '{"loadBalancingConfig":[{"pick_first":{"shuffleAddressList":true}}]}'),
    # By default, a name that has moved with its node is not looked up again for 30 s.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
)


def target_of(address: str) -> str:
    """Spelt out, or a host named "unix" or "dns" would be taken for one of gRPC's own schemes."""
    return f"dns:///{address}"


def bearer_in(authorization: str) -> str:
    """The secret of "Bearer SECRET"; empty for anything else."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
