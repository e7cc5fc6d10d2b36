"""The client for code that blocks."""

import time
from collections.abc import Callable, Generator, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from tickwell.client import (
    app_calls,
    applying,
    bulk_changes,
    cluster_calls,
    insight_calls,
    job_calls,
    job_edits,
    run_changes,
    run_reads,
    submit_calls,
    user_calls,
)
from tickwell.client.base import BaseClient
from tickwell.client.channels import Channels
from tickwell.client.plan import Emit, Pause, Plan, Stream, Try
from tickwell.errors import TickwellError

P = ParamSpec("P")
T = TypeVar("T")


def _advance(plan: Generator[Any, Any, Any], channels: Channels) -> Any:
    """Runs a plan until it returns or emits something, and returns that."""
    resume: Callable[[Any], Any] = plan.send
    outcome: object = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            return end.value
        resume, outcome = plan.send, None
        if isinstance(step, Try):
            try:
                outcome = channels.send(step)
            except TickwellError as error:
                resume, outcome = plan.throw, error.with_traceback(None)
        elif isinstance(step, Pause):
            time.sleep(max(step.seconds, 0))
        else:
            return step


def _blocking(
    plan: Callable[Concatenate[BaseClient, P], Plan[T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(plan)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = _advance(plan(self, *args, **kwargs), self._channels)
        return result

    return method


def _iterated(
    plan: Callable[Concatenate[BaseClient, P], Stream[T]],
) -> Callable[Concatenate["Client", P], Iterator[T]]:
    @wraps(plan)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        stream = plan(self, *args, **kwargs)
        while isinstance(step := _advance(stream, self._channels), Emit):
            yield step.item

    return method


class Client(BaseClient):
    """Submits and manages runs. Make one and keep it: it is safe across threads and forks."""

    submit = _blocking(submit_calls.submit)
    submit_many = _blocking(submit_calls.submit_many)

    cancel = _blocking(run_changes.cancel)
    kill = _blocking(run_changes.kill)
    reschedule = _blocking(run_changes.reschedule)
    retry = _blocking(run_changes.retry)
    retry_all = _blocking(bulk_changes.retry_all)
    cancel_all = _blocking(bulk_changes.cancel_all)
    cancel_keys = _blocking(bulk_changes.cancel_keys)
    reschedule_all = _blocking(bulk_changes.reschedule_all)

    get = _blocking(run_reads.get)
    wait = _blocking(run_reads.wait)
    runs = _iterated(run_reads.runs)
    runs_page = _blocking(run_reads.runs_page)
    count_runs = _blocking(insight_calls.count_runs)
    error_groups = _blocking(insight_calls.error_groups)
    logs = _iterated(run_reads.logs)

    jobs = _blocking(job_calls.jobs)
    search_jobs = _blocking(insight_calls.search_jobs)
    job = _blocking(job_calls.get_job)
    pause = _blocking(job_calls.pause)
    resume = _blocking(job_calls.resume)
    trigger = _blocking(job_calls.trigger)
    backfill = _blocking(job_calls.backfill)
    preview = _blocking(job_calls.preview)

    create_job = _blocking(job_edits.create_job)
    edit_job = _blocking(job_edits.edit_job)
    reset_job = _blocking(job_edits.reset_job)
    job_versions = _blocking(job_edits.job_versions)
    rollback = _blocking(job_edits.rollback)
    delete_job = _blocking(job_edits.delete_job)
    apply_jobs = _blocking(applying.apply_jobs)

    apps = _blocking(app_calls.apps)
    pause_app = _blocking(app_calls.pause_app)
    resume_app = _blocking(app_calls.resume_app)
    pause_new_schedules = _blocking(app_calls.pause_new_schedules)
    calendars = _blocking(app_calls.calendars)
    put_calendar = _blocking(app_calls.put_calendar)
    delete_calendar = _blocking(app_calls.delete_calendar)

    call = _blocking(cluster_calls.call)
    status = _blocking(cluster_calls.status)
    handlers = _blocking(cluster_calls.handlers)
    drain = _blocking(cluster_calls.drain)
    retention = _blocking(cluster_calls.retention)
    set_retention = _blocking(cluster_calls.set_retention)
    tokens = _blocking(cluster_calls.tokens)
    create_token = _blocking(cluster_calls.create_token)
    revoke_token = _blocking(cluster_calls.revoke_token)

    users = _blocking(user_calls.users)
    create_user = _blocking(user_calls.create_user)
    update_user = _blocking(user_calls.update_user)
    delete_user = _blocking(user_calls.delete_user)
    create_link = _blocking(user_calls.create_link)
    audit_page = _blocking(user_calls.audit_page)

    def close(self) -> None:
        """Closes the connections. A later call would make new ones."""
        self._channels.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
