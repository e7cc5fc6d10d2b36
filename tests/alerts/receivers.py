"""A webhook and an SMTP server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.servers import free_port
from tests.waiting import wait_until

_REFUSALS = {
    "gone": "550 No such user",
    "busy": "450 Try again later",
    "far": "554 5.7.1 Relay access denied",
}


class Webhook:
    """While `status` is not 200 it refuses, and while `answering` is clear it hangs."""

    def __init__(self):
        self.messages, self.requests, self.status, self.reply = [], [], 200, ""
        self.answering = threading.Event()
        self.answering.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                hook.requests.append(f"{self.path}\n{self.headers}{body.decode()}")
                hook.answering.wait()
                if (status := hook.status) == 200:
                    hook.messages.append(json.loads(body))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(hook.reply.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A sender that has given up.
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"json://{self.address}/hook/s3cret-path"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_for(self, words):
        """The first message that has the words."""

        def found():
            return [each for each in self.messages if words in each["title"] + each["message"]]

        return wait_until(found, 40, what=f"a message with {words!r}")[0]


class Mailbox:
    def __init__(self):
        self.letters, self._asked, self.asked_twice = [], set(), set()
        self._controller = Controller(self, "127.0.0.1", free_port(), ready_timeout=30)
        self.url = f"mailto://127.0.0.1:{self._controller.port}?from=tickwell@example.com"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        (self.asked_twice if address in self._asked else self._asked).add(address)
        if refusal := _REFUSALS.get(address.partition("@")[0]):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return "250 OK"

    def wait_for(self, address):
        return wait_until(lambda: [each for to, each in self.letters if to == [address]], 40)[0]
