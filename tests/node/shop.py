"""One app on a node, driven through the raw API."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import grpc
import pytest

from tests.node.puppet import Puppet
from tests.waiting import wait_until
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.wire import ERROR_DETAIL_KEY
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.url import parse_url

MS = 1000
SECOND = 1_000_000
HOUR = 3600 * SECOND
ONCE = {"retry": {"attempts": 1}}


def quick_retries(attempts):
    return {"retry": {"attempts": attempts, "delays_us": [MS]}}


def in_sql(url, work):
    """Runs a store function in a transaction of its own."""

    async def run():
        database = Database(parse_url(url))
        try:
            return await database.write(work, patience=100)
        finally:
            await database.close()

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one.
        return thread.submit(asyncio.run, run()).result()


@contextmanager
def refused(code, *words):
    """Expects a status whose message has all the words. Yields an object that gets its `detail`."""
    caught = SimpleNamespace()
    with pytest.raises(grpc.RpcError) as raised:
        yield caught
    error = raised.value
    assert error.code().name == code, error.details()
    assert all(word in error.details() for word in words), error.details()
    caught.detail = pb.ErrorDetail.FromString(dict(error.trailing_metadata())[ERROR_DETAIL_KEY])
    caught.message = error.details()


class Shop:
    def __init__(self, node, app="shop"):
        self.node, self.api, self.app = node, node.api, app
        self._puppets = []
        self._marker = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for puppet in self._puppets:
            puppet.disconnect()
        with suppress(grpc.RpcError):  # Its schedules would go on ticking under later tests.
            self.api.UpdateApp(app=self.app, paused=True, wait_for_ready=False, timeout=5)

    def let_turns_pass(self):
        """Waits until the leader has claimed whatever it was going to."""
        app = f"{self.app}-marker"
        if self._marker is None:
            self._puppets.append(marker := Puppet(app, {"marker": {}}))
            self._marker = marker
            marker.connect(self.node)
        self.submit_many([{"job": "marker", "delay_us": 60 * MS}], app=app)
        self._marker.finish(self._marker.take())

    def restart_node(self):
        """`kill -9`. Executors that were connected come back, holding what they held."""
        self.node.restart()
        for puppet in self._puppets:
            if puppet.connected:
                puppet.connect(self.node)

    def wait_until_led(self):
        def led():
            with suppress(grpc.RpcError):
                return self.node.status().leader

        wait_until(led, 60)

    def executor(self, jobs=None, **options):
        self._puppets.append(
            puppet := Puppet(self.app, {"job": {}} if jobs is None else jobs, **options)
        )
        puppet.connect(self.node)
        return puppet

    def submit(self, job="job", *, from_run_id=0, **fields):
        return self.submit_many([{"job": job, **fields}], from_run_id=from_run_id)[0]

    def submit_many(self, submissions, **fields):
        fields = {"app": self.app, "accept_undeclared": True, **fields}
        submissions = [{"job": "job", **each} for each in submissions]
        return self.api.Submit(submissions=submissions, **fields).runs

    def selector(self, run):
        """A run's id, anything that has a `run_id`, or a key of the job named "job"."""
        if isinstance(run, str):
            return {"app": self.app, "job": "job", "key": run}
        return {"id": getattr(run, "run_id", run)}

    def get(self, run):
        return self.api.GetRun(run=self.selector(run)).run

    def wait(self, run):
        return self.api.WaitRun(run=self.selector(run), timeout_us=25 * SECOND).run

    def state(self, run):
        return pb.RunState.Name(self.get(run).state).removeprefix("RUN_STATE_").lower()

    def cancel(self, run, **fields):
        return _effect(self.api.CancelRun(run=self.selector(run), **fields))

    def reschedule(self, run, **fields):
        return _effect(self.api.RescheduleRun(run=self.selector(run), **fields))

    def runs(self, **matching):
        """Oldest first."""
        found, cursor = [], ""
        while True:
            page = self.api.ListRuns(
                filter={"app": self.app, **matching}, limit=1000, cursor=cursor
            )
            found += page.runs
            if not (cursor := page.next_cursor):
                return found[::-1]

    def job(self, job="job"):
        return self.api.GetJob(app=self.app, job=job).job

    def edit(self, job="job", *, reset=(), **values):
        """Overrides fields of a job's definition, making the job if need be."""
        return self.apply({"job": job, "values": values, "reset_fields": reset})

    def apply(self, *edits, api=None, **fields):
        edits = [
            edit if "set_fields" in edit else {**edit, "set_fields": list(edit.get("values", ()))}
            for edit in edits
        ]
        return (api or self.api).ApplyJobs(app=self.app, edits=edits, **fields).changes

    def pause(self, job="job"):
        return self.api.PauseJob(app=self.app, job=job).job

    def resume(self, job="job"):
        return self.api.ResumeJob(app=self.app, job=job).job


def _effect(response):
    return api.Effect.Name(response.effect).removeprefix("EFFECT_").lower()
