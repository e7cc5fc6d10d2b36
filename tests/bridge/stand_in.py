"""An XXL-JOB executor in the form of a given release, which does only what the test tells it to."""

import json
import secrets
import threading
import urllib.request
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers import free_port
from tests.waiting import wait_until

ACCESS_TOKEN = secrets.token_hex(16)
FORMS = ("2.2", "2.5", "3.3", "3.5", "go")
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url, body, token=ACCESS_TOKEN, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"XXL-JOB-ACCESS-TOKEN": token, **headers})
    with _direct.open(request, timeout=60) as response:
        assert response.headers.get_content_type() == "application/json"
        return json.load(response)


class StandIn:
    def __init__(self, app, form="2.5", token=ACCESS_TOKEN):
        self.app, self.form, self.token = app, form, token
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.orders = []  # Every one that it has accepted.
        self.running = {}  # By job id.
        self.kills = []
        self.logs = {}
        self.tokens_seen = set()
        self.answering_runs = threading.Event()
        self.answering_runs.set()
        self._new = deque()
        self._server = None

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.stand_in = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        """It forgets what it was running."""
        self.answering_runs.set()
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        self.running.clear()

    def register(self, bridge, call="registry"):
        address = self.url if self.form == "go" else f"{self.url}/"
        body = {"registryGroup": "EXECUTOR", "registryKey": self.app, "registryValue": address}
        return self._post(bridge, call, body)

    def take(self):
        wait_until(lambda: self._new, 40, what="an order")
        return self._new.popleft()

    def write(self, order, text):
        self.logs[order["logId"]] = self.logs.get(order["logId"], "") + text

    def finish(self, bridge, order, code=200, message=None):
        self.running.pop(order["jobId"], None)
        item = {"logId": order["logId"], self._time_field: order["logDateTime"]}
        if self.form != "2.2":
            item |= {"handleCode": code, "handleMsg": message}
        if self.form in ("2.2", "go"):
            item["executeResult"] = {"code": code, "msg": message}
        body = {"callbackList": [item]} if self.form == "3.5" else [item]
        return self._post(bridge, "callback", body)

    @property
    def _time_field(self):
        return "logDateTime" if self.form == "3.5" else "logDateTim"

    def _post(self, bridge, call, body):
        if self.form == "3.5":
            return post(
                f"{bridge.url}/api/{call}", body, self.token, **{"XXL-JOB-APPNAME": self.app}
            )
        return post(f"{bridge.url}/xxl-job-admin/api/{call}", body, self.token)

    def answer(self, path, body, headers):
        self.tokens_seen.add(token := headers["XXL-JOB-ACCESS-TOKEN"])
        if token != self.token or (self.form == "3.5" and headers["XXL-JOB-APPNAME"] != self.app):
            return {"code": 500, "msg": "The access token is wrong."}
        if path == ("/trigger" if self.form == "3.5" else "/run"):
            return self._run(body)
        if path == "/idleBeat":
            return {"code": 500 if body["jobId"] in self.running else 200}
        if path == "/kill":
            self.kills.append(self.running.pop(body["jobId"], None))
        elif path == "/log":
            return self._log(body)
        elif path != "/beat":
            return {"code": 500, "msg": f"invalid request, uri-mapping({path}) not found."}
        return {"code": 200}

    def _run(self, order):
        if order["executorHandler"] == "missing" or order["jobId"] in self.running:
            if self.form == "go":
                return [{"logId": order["logId"], "handleCode": 500, "handleMsg": "no such task"}]
            return {"code": 500, "msg": "no such task"}
        self.running[order["jobId"]] = order
        self.orders.append(order)
        self._new.append(order)
        self.answering_runs.wait()
        return {"code": 200}

    def _log(self, asked):
        assert any(order["logDateTime"] == asked[self._time_field] for order in self.orders)
        lines = self.logs.get(asked["logId"], "").splitlines()
        wanted = lines[asked["fromLineNum"] - 1 :]
        page = {
            "toLineNum": len(lines) if wanted else 0,
            "logContent": "".join(f"{line}\n" for line in wanted),
            "isEnd": False,
        }
        return {"code": 200, "data" if self.form in ("3.3", "3.5") else "content": page}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(stand_in.answer(self.path, body, self.headers)).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain" if stand_in.form == "go" else "text/html")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    def log_message(self, *_):
        pass
