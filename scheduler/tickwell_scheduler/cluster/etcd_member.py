"""Calls to one etcd member about one key. This is the only module that imports pyetcd.

It uses pyetcd's stubs and not its client, which has one deadline for all calls, never logs in
again, and shuns a member for five minutes after a failure.
"""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import grpc
from pyetcd import etcdrpc

from tickwell_scheduler.cluster.etcd_settings import Endpoint, EtcdSettings, read_if_named

# Seconds. A frozen member must leave time to renew the lease at another.
QUICK_DEADLINE = 0.5
SLOW_DEADLINE = 1.0  # For a call that has to connect first, or waits for etcd's disks.
LOGIN_DEADLINE = 1.5  # etcd hashes the password, slowly on purpose.
MIN_WATCH_GAP = 0.5

_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),  # Or a new channel inherits the last one's back-off.
    ("grpc.service_config_disable_resolution", 1),  # Saves a DNS query that can hang.
    ("grpc.enable_retries", 0),  # The next member gets the retry.
    ("grpc.http2.bdp_probe", 0),  # Or each reply draws a ping: a quarter of the idle CPU.
    ("SingleThreadedUnaryStream", 1),  # Spares the watch a second polling thread.
]
_GRPC_PREAMBLE = re.compile(r".*last error: (\w+: )?(ipv[46]:\S+: )?")


class EtcdError(Exception):
    """A call failed, and may still take effect. The message is short and holds no secret."""

    def __init__(self, reason: str, code: grpc.StatusCode = grpc.StatusCode.UNKNOWN) -> None:
        super().__init__(reason)
        self.code = code


@dataclass(frozen=True)
class Entry:
    value: bytes
    create_revision: int
    lease: int


class Member:
    """One connection. After any EtcdError, close it and make another."""

    def __init__(self, settings: EtcdSettings, endpoint: Endpoint, key: bytes) -> None:
        self._settings = settings
        self._key = key
        self._channel = _open_channel(settings, endpoint)
        self._kv = etcdrpc.KVStub(self._channel)
        self._leases = etcdrpc.LeaseStub(self._channel)
        # These are two-way streams. Sending one request and no more needs no thread to do it.
        self._keep_alive: Callable[..., bytes] = self._channel.unary_unary(
            "/etcdserverpb.Lease/LeaseKeepAlive", etcdrpc.LeaseKeepAliveRequest.SerializeToString
        )
        self._watch = self._channel.unary_stream(
            "/etcdserverpb.Watch/Watch",
            etcdrpc.WatchRequest.SerializeToString,
            etcdrpc.WatchResponse.FromString,
        )
        # A member without a quorum then fails at once, instead of making us wait.
        self._metadata: tuple[tuple[str, str], ...] = (("hasleader", "true"),)
        self._answered = False
        self._watching = False
        self._next_watch_at = 0.0

    def close(self) -> None:
        self._channel.close()

    def log_in(self) -> None:
        if not self._settings.user:
            return
        user, password = self._settings.user, self._settings.password
        request = etcdrpc.AuthenticateRequest(name=user, password=password)
        try:
            reply = self._call(
                etcdrpc.AuthStub(self._channel).Authenticate, request, LOGIN_DEADLINE
            )
        except EtcdError as error:
            if error.code != grpc.StatusCode.FAILED_PRECONDITION:  # Login is not switched on.
                raise
        else:
            self._metadata += (("token", reply.token),)

    def read(self) -> Entry | None:
        """The key as a quorum has it."""
        request = etcdrpc.RangeRequest(key=self._key)
        return _entry(self._call(self._kv.Range, request, QUICK_DEADLINE))

    def create(self, value: bytes, lease: int) -> Entry | None:
        """Puts the key unless it exists, and returns it either way."""
        put = etcdrpc.PutRequest(key=self._key, value=value, lease=lease)
        return self._change_if([self._compare("CREATE", create_revision=0)], request_put=put)

    def delete(self, entry: Entry) -> Entry | None:
        """Deletes the key if it is still `entry`, and returns what is there afterwards."""
        unchanged = [
            self._compare("CREATE", create_revision=entry.create_revision),
            self._compare("VALUE", value=entry.value),  # Revisions repeat after a restore.
        ]
        delete = etcdrpc.DeleteRangeRequest(key=self._key)
        return self._change_if(unchanged, request_delete_range=delete)

    def grant(self, ttl: int) -> tuple[int, int]:
        """A new lease, and the seconds it lasts: etcd may raise `ttl`."""
        request = etcdrpc.LeaseGrantRequest(TTL=ttl)
        reply = self._call(self._leases.LeaseGrant, request, SLOW_DEADLINE)
        return reply.ID, reply.TTL

    def renew(self, lease: int) -> None:
        self._call(self._keep_alive, etcdrpc.LeaseKeepAliveRequest(ID=lease), QUICK_DEADLINE)

    def revoke(self, lease: int) -> None:
        request = etcdrpc.LeaseRevokeRequest(ID=lease)
        try:
            self._call(self._leases.LeaseRevoke, request, SLOW_DEADLINE)
        except EtcdError as error:
            if error.code != grpc.StatusCode.NOT_FOUND:
                raise

    def keep_watching(self, wake: Callable[[], None]) -> None:
        """Has `wake` called, from another thread, when the key may have changed."""
        if self._watching or time.monotonic() < self._next_watch_at:
            return
        self._watching = True
        self._next_watch_at = time.monotonic() + MIN_WATCH_GAP
        request = etcdrpc.WatchRequest(create_request=etcdrpc.WatchCreateRequest(key=self._key))
        replies = self._watch(request, metadata=self._metadata)
        threading.Thread(
            target=self._relay, args=(replies, wake), name="etcd-watch", daemon=True
        ).start()

    def _relay(self, replies: Any, wake: Callable[[], None]) -> None:
        # The first reply only says that the watch exists. Waking for it too covers the gap before.
        with suppress(grpc.RpcError, ValueError):  # ValueError: the channel was closed.
            for reply in replies:
                if reply.canceled:
                    replies.cancel()
                wake()
        self._watching = False
        wake()

    def _compare(self, target: str, **expected: object) -> Any:
        return etcdrpc.Compare(key=self._key, target=target, result="EQUAL", **expected)

    def _change_if(self, conditions: list[Any], **change: object) -> Entry | None:
        read = etcdrpc.RequestOp(request_range=etcdrpc.RangeRequest(key=self._key))
        request = etcdrpc.TxnRequest(
            compare=conditions, success=[etcdrpc.RequestOp(**change), read], failure=[read]
        )
        return _entry(self._call(self._kv.Txn, request, SLOW_DEADLINE).responses[-1].response_range)

    def _call(self, method: Callable[..., Any], request: object, deadline: float) -> Any:
        timeout = deadline if self._answered else max(deadline, SLOW_DEADLINE)
        try:
            reply = method(request, timeout=timeout, metadata=self._metadata)
        except grpc.RpcError as error:
            raise EtcdError(_reason(error), error.code()) from None
        self._answered = True
        return reply


def _open_channel(settings: EtcdSettings, endpoint: Endpoint) -> grpc.Channel:
    target = f"dns:///{endpoint.address}"
    if not endpoint.tls:
        return grpc.insecure_channel(target, _CHANNEL_OPTIONS)
    try:  # Read for each connection, so that renewed certificates are picked up.
        files = [
            read_if_named(p) for p in (settings.ca_file, settings.key_file, settings.cert_file)
        ]
    except OSError as error:
        raise EtcdError(f"cannot read {error.filename}: {error.strerror}") from None
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(*files), _CHANNEL_OPTIONS)


def _entry(found: Any) -> Entry | None:
    if not found.kvs:
        return None
    pair = found.kvs[0]
    return Entry(pair.value, pair.create_revision, pair.lease)


def _reason(error: grpc.RpcError) -> str:
    if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
        return "no answer in time"
    details = " ".join((error.details() or error.code().name).split())
    return _GRPC_PREAMBLE.sub("", details).removeprefix("etcdserver: ")
