"""What Tickwell assumes of gRPC: who gives which status, sizes, and names that move."""

import socket
import socketserver
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import grpc
import pytest

from tests.servers import TcpProxy, free_port
from tests.waiting import wait_until
from tickwell import App, Client, InvalidInput, Unavailable
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.wire import CHANNEL_OPTIONS

NOT_A_NODES = ["UNIMPLEMENTED", "UNAUTHENTICATED", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED"]


@contextmanager
def stranger(code, address=None):
    """A gRPC server that is no node, as a proxy is. It fails each call, and gives its address."""
    address = address or f"127.0.0.1:{free_port()}"

    class Refuser(grpc.GenericRpcHandler):
        def service(self, _details):
            return grpc.stream_stream_rpc_method_handler(
                lambda _, context: context.abort(grpc.StatusCode[code], address)
            )

    with ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads, [Refuser()])
        server.add_insecure_port(address)
        server.start()
        try:
            yield address
        finally:
            server.stop(0).wait()


@pytest.mark.parametrize("code", NOT_A_NODES)
def test_clients_and_executors_move_past_a_refusal_that_is_not_a_nodes(client, node, code):
    with stranger(code) as address:
        app = App(client.app, url=[address, node.address], token=node.token)
        app.job(lambda: None, name="greet")
        with app.executor() as executor, app.client:
            executor.wait_connected(30)
            assert app.client.submit("greet").created


def test_such_a_refusal_does_not_hide_that_an_earlier_try_may_have_had_its_effect(client, node):
    with stranger("UNIMPLEMENTED") as address, TcpProxy(node.address) as silent:
        silent.cut()
        for url, unknown in ([address], False), ([silent.address, address], True):
            with (
                Client(client.app, url=url, token=node.token, deadline=1) as hasty,
                pytest.raises(Unavailable) as caught,
            ):
                hasty.submit("work")
            assert caught.value.outcome_unknown is unknown
            assert "not a Tickwell node" in str(caught.value)


def test_a_request_over_the_limit_is_refused_unsent(client):
    request = api.ApplyJobsRequest(request_id="large", note="x" * limits.MESSAGE_BYTES)
    with pytest.raises(InvalidInput, match="over 64 MiB") as caught:
        client.call(request, api.ApplyJobsResponse)
    assert not caught.value.outcome_unknown


class NameServer(socketserver.UDPServer):
    """Gives `hosts`, in order, as the IPv4 addresses of any name."""

    hosts = ()

    def finish_request(self, request, sender):
        query, line = request
        question = query[12 : query.index(b"\0", 12) + 5]
        hosts = self.hosts if question[-4:-2] == b"\0\1" else ()
        answer = query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0) + question
        for host in hosts:
            answer += struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host)
        line.sendto(answer, sender)


@pytest.fixture
def names():
    """With a server on each of 127.0.0.1 and 127.0.0.2, which `target` may come to stand for."""
    port = free_port()
    with NameServer(("127.0.0.1", 0), None) as server, ExitStack() as stack:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        for host in ("127.0.0.1", "127.0.0.2"):
            stack.enter_context(stranger("ABORTED", f"{host}:{port}"))
        server.target = f"dns://127.0.0.1:{server.server_address[1]}/nodes.test:{port}"
        yield server


def host_reached(channel):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary("/any/Method")(b"", timeout=20)
    if caught.value.code() is grpc.StatusCode.ABORTED:
        return caught.value.details().partition(":")[0]
    return None


linux_loopback = pytest.mark.skipif(sys.platform != "linux", reason="It needs 127.0.0.2.")


@linux_loopback
def test_new_connections_spread_over_the_addresses_of_a_name(names):
    names.hosts = ["127.0.0.1", "127.0.0.2"]
    reached = set()
    for _ in range(40):
        with grpc.insecure_channel(names.target, CHANNEL_OPTIONS) as channel:
            reached.add(host_reached(channel))
    assert reached == {*names.hosts}


@linux_loopback
def test_a_channel_that_is_kept_soon_follows_a_name_to_its_new_address(names):
    """As a follower's does, when the leader's pod is replaced. By default it takes 30 s."""
    with grpc.insecure_channel(names.target, CHANNEL_OPTIONS) as channel:
        names.hosts = ["127.0.0.3"]
        assert host_reached(channel) is None
        names.hosts = ["127.0.0.2"]
        wait_until(lambda: host_reached(channel) == "127.0.0.2", 15)
