"""The methods of both `Client` and `AsyncClient`. A new one needs a plan, and a line here."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, overload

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
from tickwell.client.plan import Plan, Stream
lazy from tickwell.client.asynchronous import AsyncClient
lazy from tickwell.client.blocking import Client

type Method = Callable[..., Any]


class _Call[**P, T]:
    """Holds the place of a method, and tells type checkers what it is on each client."""

    def __init__(self, plan: Callable[Concatenate[BaseClient, P], Plan[T]]) -> None:
        self.plan = plan

    if TYPE_CHECKING:

        @overload
        def __get__(self, client: Client, owner: type) -> Callable[P, T]: ...
        @overload
        def __get__(
            self, client: AsyncClient, owner: type
        ) -> Callable[P, Coroutine[Any, Any, T]]: ...
        @overload
        def __get__(self, client: None, owner: type) -> Method: ...
        def __get__(self, client: object, owner: type) -> Method: ...


class _Iteration[**P, T]:
    """The same, for a method that is looped over."""

    def __init__(self, plan: Callable[Concatenate[BaseClient, P], Stream[T]]) -> None:
        self.plan = plan

    if TYPE_CHECKING:

        @overload
        def __get__(self, client: Client, owner: type) -> Callable[P, Iterator[T]]: ...
        @overload
        def __get__(self, client: AsyncClient, owner: type) -> Callable[P, AsyncIterator[T]]: ...
        @overload
        def __get__(self, client: None, owner: type) -> Method: ...
        def __get__(self, client: object, owner: type) -> Method: ...


class Methods(BaseClient):
    submit = _Call(submit_calls.submit)
    submit_many = _Call(submit_calls.submit_many)

    cancel = _Call(run_changes.cancel)
    kill = _Call(run_changes.kill)
    reschedule = _Call(run_changes.reschedule)
    retry = _Call(run_changes.retry)
    retry_all = _Call(bulk_changes.retry_all)
    cancel_all = _Call(bulk_changes.cancel_all)
    cancel_keys = _Call(bulk_changes.cancel_keys)
    reschedule_all = _Call(bulk_changes.reschedule_all)

    get = _Call(run_reads.get)
    wait = _Call(run_reads.wait)
    runs = _Iteration(run_reads.runs)
    runs_page = _Call(run_reads.runs_page)
    count_runs = _Call(insight_calls.count_runs)
    error_groups = _Call(insight_calls.error_groups)
    logs = _Iteration(run_reads.logs)

    jobs = _Call(job_calls.jobs)
    search_jobs = _Call(insight_calls.search_jobs)
    job = _Call(job_calls.get_job)
    pause = _Call(job_calls.pause)
    resume = _Call(job_calls.resume)
    trigger = _Call(job_calls.trigger)
    backfill = _Call(job_calls.backfill)
    preview = _Call(job_calls.preview)

    create_job = _Call(job_edits.create_job)
    edit_job = _Call(job_edits.edit_job)
    reset_job = _Call(job_edits.reset_job)
    job_versions = _Call(job_edits.job_versions)
    rollback = _Call(job_edits.rollback)
    delete_job = _Call(job_edits.delete_job)
    apply_jobs = _Call(applying.apply_jobs)

    apps = _Call(app_calls.apps)
    pause_app = _Call(app_calls.pause_app)
    resume_app = _Call(app_calls.resume_app)
    pause_new_schedules = _Call(app_calls.pause_new_schedules)
    calendars = _Call(app_calls.calendars)
    put_calendar = _Call(app_calls.put_calendar)
    delete_calendar = _Call(app_calls.delete_calendar)

    call = _Call(cluster_calls.call)
    status = _Call(cluster_calls.status)
    handlers = _Call(cluster_calls.handlers)
    drain = _Call(cluster_calls.drain)
    retention = _Call(cluster_calls.retention)
    set_retention = _Call(cluster_calls.set_retention)
    tokens = _Call(cluster_calls.tokens)
    create_token = _Call(cluster_calls.create_token)
    revoke_token = _Call(cluster_calls.revoke_token)

    users = _Call(user_calls.users)
    create_user = _Call(user_calls.create_user)
    update_user = _Call(user_calls.update_user)
    delete_user = _Call(user_calls.delete_user)
    create_link = _Call(user_calls.create_link)
    audit_page = _Call(user_calls.audit_page)


def give_methods(
    client: type[Methods], call: Callable[[Method], Method], iterate: Callable[[Method], Method]
) -> None:
    """`call` and `iterate` each make a method that runs a plan in this client's way."""
    for name, place in vars(Methods).items():
        if isinstance(place, _Call | _Iteration):
            make = call if isinstance(place, _Call) else iterate
            setattr(client, name, wraps(place.plan)(make(place.plan)))
