"""An HTTP job calls only what its executor allows, and carries no credential of Tickwell's."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.executor.helpers import ended, kill, log_of, outcomes
from tests.servers import free_port
from tests.waiting import wait_until


class Answer(BaseHTTPRequestHandler):
    """Answers as the query says: ?status=302&to=URL, or ?hang=1."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append((self.command, self.path, dict(self.headers), body))
        query = dict(parse_qsl(urlsplit(self.path).query))
        if "hang" in query:
            self.rfile.read()
            self.server.hung_up.set()
            return
        self.send_response(int(query.get("status", 200)))
        self.send_header("Location", query.get("to", self.path))
        self.send_header("Content-Length", query.get("length", 12))
        self.end_headers()
        self.wfile.write(b'{"ok": true}')

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def servers(app):
    """Two of them. The executor may call /hooks on each, and one port that nothing listens on."""
    started = [ThreadingHTTPServer(("127.0.0.1", 0), Answer) for _ in range(2)]
    closed = f"http://127.0.0.1:{free_port()}"
    for server in started:
        server.calls, server.hung_up, server.closed = [], threading.Event(), closed
        server.url = f"http://127.0.0.1:{server.server_port}/hooks"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
    with app.executor(allow_http=[closed, *(server.url for server in started)]):
        yield started
    for server in started:
        server.shutdown()
        server.server_close()


def test_a_call_carries_the_run_and_its_answer_decides(node, servers, program):
    server = servers[0]
    run = ended(node, program({"id": 7}, key="订单\r\nA: b", http={"url": f"{server.url}/é x"}))
    assert json.loads(run.result_json) == {"status": 200, "body": {"ok": True}}
    method, path, headers, body = server.calls.pop()
    assert (method, path, json.loads(body)) == ("POST", "/hooks/%C3%A9%20x", {"id": 7})
    assert (headers["Tickwell-Run-Id"], headers["Content-Type"]) == (
        str(run.id),
        "application/json",
    )
    assert node.token not in str(headers) and not {"A", "Authorization"} & headers.keys()

    url = server.url.replace("//", "//me:pw@") + "/s3cret?status=503"
    call = {"url": url, "method": "put", "body": "7", "headers": {"content-type": "text/plain"}}
    run = ended(node, program(http=call))
    assert run.error == 'HTTP 503 Service Unavailable: {"ok": true}'
    assert '{"ok": true}' in log_of(node, run)
    assert "s3cret" not in log_of(node, run) and "pw" not in log_of(node, run)
    method, _, headers, body = server.calls.pop()
    assert (method, body, headers["Content-Type"]) == ("PUT", b"7", "text/plain")
    assert headers["Authorization"] == "Basic bWU6cHc="

    assert "refused" in ended(node, program(http={"url": server.closed})).error
    assert "broke off" in ended(node, program(http={"url": f"{server.url}?length=99"})).error


def test_redirects_stay_on_the_allow_list(node, servers, program):
    here, there = servers

    def redirected(query):
        return ended(node, program(http={"url": f"{here.url}?{query}", "headers": {"X-Key": "k"}}))

    assert outcomes(redirected("status=307&to=/hooks/b")) == ["succeeded"]
    method, path, headers, body = here.calls[-1]
    assert (method, path, headers["X-Key"], body) == ("POST", "/hooks/b", "k", b"{}")
    assert outcomes(redirected(f"status=303&to={there.url}")) == ["succeeded"]
    method, _, headers, _ = there.calls[-1]
    assert method == "GET" and "X-Key" not in headers
    for place in ("/admin", "/hooks/%252e%252e/admin", "/hooksadmin"):
        assert "--allow-http" in redirected(f"status=302&to={place}").error
        assert here.calls[-1][1].startswith("/hooks?")
    assert "more than 5 times" in redirected("status=307").error


def test_a_kill_hangs_up(node, servers, program):
    run = program(http={"url": f"{servers[0].url}?hang=1"})
    wait_until(lambda: servers[0].calls)
    kill(node, run)
    assert outcomes(ended(node, run)) == ["killed"]
    assert servers[0].hung_up.wait(20)
