"""An executor that speaks the real protocol, and does only what the test tells it to."""

import queue
import secrets
import threading
import time
from collections import deque

import grpc

from tests.waiting import wait_until
from tickwell.v1 import executor_pb2 as work
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2_grpc import ExecutorServiceStub
from tickwell.values.instants import now_us
from tickwell.values.wire import CHANNEL_OPTIONS


class Puppet:
    """`jobs` maps each name to the fields of its JobDefinition. It acknowledges starts itself."""

    def __init__(
        self, app, jobs, *, slots=100, threads=10, threaded=(), was=None, name="", **hello
    ):
        self.name = name or f"puppet-{secrets.token_hex(4)}"
        self.stops = set()
        self.programs = {}
        self.held = {}
        self.starts = deque()
        self.received_at = {}
        self.planned = {}  # When each was told to start, by the leader's clock.
        self.answering = True
        self.error = None
        self._hello = {"app": app, "name": self.name, "slots": slots, "threads": threads, **hello}
        self._hello["declarations"] = [
            {
                "job": job,
                "definition": definition,
                "threaded": job in threaded,
                "was": (was or {}).get(job),
            }
            for job, definition in jobs.items()
        ]
        self._channel = None
        self._lock = threading.Lock()

    def connect(self, node, token=None):
        """Tries until the node leads. Gives the Welcome."""
        deadline = time.monotonic() + 30
        while True:
            try:
                return self.connect_once(node.address, token or node.token)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def connect_once(self, address, token):
        self.disconnect()
        self._outgoing = queue.SimpleQueue()
        self._sequence = self._read = self.committed = 0
        self.error, self.draining = None, False
        held = [{"attempt_id": attempt, "run_id": run} for attempt, run in self.held.items()]
        self._outgoing.put(work.WorkRequest(hello=work.Hello(**self._hello, held=held)))
        self._channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)
        self._stream = ExecutorServiceStub(self._channel).Work(
            iter(self._outgoing.get, None), metadata=[("authorization", f"Bearer {token}")]
        )
        self.welcome = next(each.welcome for each in self._stream if each.HasField("welcome"))
        self._ended = threading.Event()
        self._threads = [
            threading.Thread(target=target, daemon=True) for target in (self._listen, self._beat)
        ]
        for thread in self._threads:
            thread.start()
        return self.welcome

    @property
    def connected(self):
        return self._channel is not None and not self.draining

    def disconnect(self):
        if self._channel is not None:
            self._outgoing.put(None)
            self._channel.close()
            self._channel = None
            for thread in getattr(self, "_threads", ()):
                thread.join()

    def leave(self):
        """Drains, as an executor that holds nothing does."""
        self.draining = True
        self.report()
        self._outgoing.put(None)
        assert self._ended.wait(20)

    def take(self, count=None):
        """The next start, or a list of the next `count`."""
        wait_until(lambda: len(self.starts) >= (count or 1), interval=0.002, what="a start")
        return (
            self.starts.popleft()
            if count is None
            else [self.starts.popleft() for _ in range(count)]
        )

    def finish(self, starts, outcome=pb.OUTCOME_SUCCEEDED, *, log=None, **fields):
        """Reports, and waits for the commit."""
        starts = starts if isinstance(starts, list) else [starts]
        results = [{"attempt_id": each.attempt_id, "outcome": outcome, **fields} for each in starts]
        logs = [{"attempt_id": each.attempt_id, "text": log} for each in starts if log]
        self.wait_for_commit(self.report(results=results, logs=logs))
        for each in starts:
            self.held.pop(each.attempt_id, None)

    def report(self, **fields):
        with self._lock:
            self._sequence += 1
            fields |= {"sequence": self._sequence, "starts_read": self._read}
            self._outgoing.put(work.WorkRequest(report={**fields, "draining": self.draining}))
            return self._sequence

    def wait_for_commit(self, sequence):
        wait_until(lambda: self.committed >= sequence, interval=0.002, what="a commit")

    def _listen(self):
        try:
            for response in self._stream:
                dispatch = response.dispatch
                self.committed = dispatch.committed
                for start in dispatch.starts:
                    self.held[start.attempt_id] = start.run_id
                    self.received_at[start.attempt_id] = now_us()
                    self.planned[start.attempt_id] = dispatch.sent_at_us + start.start_in_us
                self.stops.update(dispatch.stop_attempt_ids)
                self.programs.update(dispatch.programs)
                self.starts.extend(dispatch.starts)
                self._read += len(dispatch.starts)
                if dispatch.starts and self.answering:
                    self.report()
        except grpc.RpcError as error:
            self.error = error
        finally:
            self._ended.set()

    def _beat(self):
        while not self._ended.wait(0.5):
            if self.answering:
                self.report()
