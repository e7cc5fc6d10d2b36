"""The client for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from functools import cached_property, wraps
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
from tickwell.client.coalescer import Coalescer
from tickwell.client.plan import Emit, Pause, Plan, Stream, Try
from tickwell.errors import TickwellError

P = ParamSpec("P")
T = TypeVar("T")


async def _advance(plan: Generator[Any, Any, Any], coalescer: Coalescer) -> Any:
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
                outcome = await coalescer.send(step)
            except TickwellError as error:
                resume, outcome = plan.throw, error.with_traceback(None)
        elif isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
        else:
            return step


def _awaited(
    plan: Callable[Concatenate[BaseClient, P], Plan[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(plan)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await _advance(plan(self, *args, **kwargs), self._coalescer)
        return result

    return method


def _iterated(
    plan: Callable[Concatenate[BaseClient, P], Stream[T]],
) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[T]]:
    @wraps(plan)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        stream = plan(self, *args, **kwargs)
        while isinstance(step := await _advance(stream, self._coalescer), Emit):
            yield step.item

    return method


class AsyncClient(BaseClient):
    """`Client` for asyncio. It belongs to no one loop, and concurrent `submit`s share a request."""

    submit = _awaited(submit_calls.submit)
    submit_many = _awaited(submit_calls.submit_many)

    cancel = _awaited(run_changes.cancel)
    kill = _awaited(run_changes.kill)
    reschedule = _awaited(run_changes.reschedule)
    retry = _awaited(run_changes.retry)
    retry_all = _awaited(bulk_changes.retry_all)
    cancel_all = _awaited(bulk_changes.cancel_all)
    cancel_keys = _awaited(bulk_changes.cancel_keys)
    reschedule_all = _awaited(bulk_changes.reschedule_all)

    get = _awaited(run_reads.get)
    wait = _awaited(run_reads.wait)
    runs = _iterated(run_reads.runs)
    runs_page = _awaited(run_reads.runs_page)
    count_runs = _awaited(insight_calls.count_runs)
    error_groups = _awaited(insight_calls.error_groups)
    logs = _iterated(run_reads.logs)

    jobs = _awaited(job_calls.jobs)
    search_jobs = _awaited(insight_calls.search_jobs)
    job = _awaited(job_calls.get_job)
    pause = _awaited(job_calls.pause)
    resume = _awaited(job_calls.resume)
    trigger = _awaited(job_calls.trigger)
    backfill = _awaited(job_calls.backfill)
    preview = _awaited(job_calls.preview)

    create_job = _awaited(job_edits.create_job)
    edit_job = _awaited(job_edits.edit_job)
    reset_job = _awaited(job_edits.reset_job)
    job_versions = _awaited(job_edits.job_versions)
    rollback = _awaited(job_edits.rollback)
    delete_job = _awaited(job_edits.delete_job)
    apply_jobs = _awaited(applying.apply_jobs)

    apps = _awaited(app_calls.apps)
    pause_app = _awaited(app_calls.pause_app)
    resume_app = _awaited(app_calls.resume_app)
    pause_new_schedules = _awaited(app_calls.pause_new_schedules)
    calendars = _awaited(app_calls.calendars)
    put_calendar = _awaited(app_calls.put_calendar)
    delete_calendar = _awaited(app_calls.delete_calendar)

    call = _awaited(cluster_calls.call)
    status = _awaited(cluster_calls.status)
    handlers = _awaited(cluster_calls.handlers)
    drain = _awaited(cluster_calls.drain)
    retention = _awaited(cluster_calls.retention)
    set_retention = _awaited(cluster_calls.set_retention)
    tokens = _awaited(cluster_calls.tokens)
    create_token = _awaited(cluster_calls.create_token)
    revoke_token = _awaited(cluster_calls.revoke_token)

    users = _awaited(user_calls.users)
    create_user = _awaited(user_calls.create_user)
    update_user = _awaited(user_calls.update_user)
    delete_user = _awaited(user_calls.delete_user)
    create_link = _awaited(user_calls.create_link)
    audit_page = _awaited(user_calls.audit_page)

    async def close(self) -> None:
        """Closes the connections. A later call would make new ones."""
        self._channels.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @cached_property
    def _coalescer(self) -> Coalescer:
        return Coalescer(self._channels)
