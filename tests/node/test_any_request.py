"""Whatever a client or an executor sends, it gets an answer or a clear refusal, and the leader
leads on. For a longer search, set FUZZ_ROUNDS and FUZZ_SEED."""

import os
from contextlib import closing

import grpc
import pytest

from tests.harness import METHODS
from tests.node.odd_messages import JOBS, OddMessages
from tests.node.shop import Shop, refused
from tickwell.v1 import executor_pb2 as work
from tickwell.v1.executor_pb2_grpc import ExecutorServiceStub

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "3")), int(os.environ.get("FUZZ_SEED", "1"))
REFUSALS = {"INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION"}
REFUSALS |= {"UNAUTHENTICATED", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED"}
# Each hashes a password or starts a process, so only a longer search has them.
COSTLY = {"SignIn", "RedeemLink", "PutAlertChannel"} if ROUNDS < 10 else set()
RICHEST = ["ApplyJobs", "Submit", "PreviewSchedule"]


@pytest.fixture
def own_shop(processes, database_url):
    with Shop(node := processes.node(database_url)) as shop:
        shop.wait_until_led()
        epoch = node.status().epoch
        yield shop
        assert node.status().epoch == epoch
    assert "Traceback" not in node.output


class Caller:
    def __init__(self, shop):
        self.odd, self.faults = OddMessages(SEED), []
        self._api, self._work = shop.api, ExecutorServiceStub(shop.api.channel)

    def call(self, name):
        request = self.odd.make(METHODS[name].input_type)
        if name == "WaitRun":
            request.timeout_us = min(request.timeout_us or 1, 1000)
        answer = self._try(getattr(self._api._stub, name), request)
        if answer and name == "Submit":
            self.odd.ids += [run.run_id for run in answer.runs]

    def greet(self):
        def welcome(hello, **options):
            stream = self._work.Work(iter([work.WorkRequest(hello=hello)]), **options)
            with closing(each for each in stream) as responses:
                any(each.HasField("welcome") for each in responses)
            stream.cancel()

        self._try(welcome, self.odd.make(work.Hello.DESCRIPTOR))
        self._try(self._work.Deliver, self.odd.make(work.DeliverRequest.DESCRIPTOR))
        self._try(self._work.Recall, self.odd.make(work.RecallRequest.DESCRIPTOR))

    def report(self, puppet):
        while puppet.starts:
            self.odd.ids += [puppet.starts.popleft().attempt_id] * 10
            said = self.odd.make(work.Report.DESCRIPTOR)
            puppet.report(results=said.results, logs=said.logs, progress=said.progress)
            del self.odd.ids[-10:]

    def _try(self, send, request):
        try:
            return send(request, metadata=self._api.metadata, timeout=30)
        except grpc.RpcError as error:
            if error.code().name not in REFUSALS:
                self.faults.append(f"{error.code().name} {type(request).__name__} {request}"[:900])


def test_any_request_gets_an_answer_or_a_clear_refusal(own_shop):
    caller = Caller(own_shop)
    puppet = own_shop.executor({job: {} for job in JOBS[:3]}, allow_scripts=True, slots=10_000)
    for _ in range(ROUNDS):
        for name in RICHEST * 8 + sorted(set(METHODS) - COSTLY):
            caller.call(name)
        own_shop.api.UpdateApp(app=own_shop.app, paused=False)
        caller.greet()
        caller.report(puppet)
    puppet.wait_for_commit(puppet.report(logs=[{}]))
    assert not caller.faults, "\n".join(caller.faults)


def test_text_that_is_not_utf8_is_refused(node):
    get_job = node.api.channel.unary_unary("/tickwell.v1.SchedulerService/GetJob")
    with refused("INVALID_ARGUMENT", "not a valid GetJobRequest"):
        get_job(b"\x0a\x03\xed\xa0\x80", metadata=node.api.metadata)  # A lone surrogate as its app.
