"""Finds the job, run or runs that a request names, within what its token can reach."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.names import key_problem
from tickwell.values.text import quoted, storable, suggestion
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.grants import Access, Action
from tickwell_scheduler.refusal import Refusal, invalid, not_found, refuse_if
from tickwell_scheduler.store import jobs, search
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.places import STATES, RunQuery
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx


def unknown_job(tx: Tx, access: Access, app: str, name: str) -> Refusal:
    others = [each for each in jobs.names_around(tx, app, name) if access.allows("view", app, each)]
    advice = (
        suggestion(name, others) or " A job appears when an executor that declares it connects."
    )
    has = "has no job" if others else "has no jobs yet, so none named"
    return not_found("job", f"App {quoted(app)} {has} {quoted(name)}.{advice}")


def check_app(access: Access, action: Action, app: str) -> None:
    check_name("app", app)
    access.require(action, app)


def check_job(access: Access, action: Action, app: str, name: str) -> None:
    check_name("app", app)
    check_name("job", name)
    access.require(action, app, name)


def find_job(tx: Tx, access: Access, action: Action, app: str, name: str) -> JobRow:
    check_job(access, action, app, name)
    if job := jobs.by_name(tx, app, [name]).get(name):
        return job
    raise unknown_job(tx, access, app, name)


def check_selector(access: Access, action: Action, selector: api.RunSelector) -> None:
    if bool(selector.id) == bool(selector.key):
        raise invalid("run", "Name the run either by its id, or by its job and key.")
    if selector.key:
        check_job(access, action, selector.app, selector.job)
        refuse_if("key", key_problem(selector.key))
    elif selector.app:
        access.reach(action, selector.app)


def find_run(
    tx: Tx, access: Access, action: Action, selector: api.RunSelector, *, full: bool = False
) -> tuple[RunRow, JobRow] | None:
    """A key means its unfinished run, or else the latest that had it."""
    check_selector(access, action, selector)
    run_id = selector.id
    if selector.key:
        job = find_job(tx, access, action, selector.app, selector.job)
        if (found := search.latest_with_key(tx, job.id, selector.key)) is None:
            return None
        run_id = found
    if (run := search.by_id(tx, [run_id], full=full).get(run_id)) is None:
        return None
    job = jobs.by_id(tx, {run.job_id})[run.job_id]
    as_named = selector.app in ("", job.app) and selector.job in ("", *job.names)
    # A token for one job still reaches it after a rename.
    name = next((each for each in job.names if access.allows("view", job.app, each)), None)
    if not (as_named and name):
        return None
    access.require(action, job.app, name)
    return run, job


def require_run(
    tx: Tx, access: Access, action: Action, selector: api.RunSelector, *, full: bool = False
) -> tuple[RunRow, JobRow]:
    if found := find_run(tx, access, action, selector, full=full):
        return found
    name = f"with key {quoted(selector.key)}" if selector.key else selector.id
    where = f" in app {quoted(selector.app)}" if selector.app else ""
    raise not_found("run", f"There is no run {name}{where}. Retention may have deleted it.")


def run_query(tx: Tx, access: Access, action: Action, given: api.RunFilter) -> RunQuery:
    if given.app or given.job:
        check_name("app", given.app)
    if given.key:
        refuse_if("key", key_problem(given.key))
    if unknown := set(given.states) - STATES:
        raise invalid("states", f"{min(unknown)} is not the number of a run's state.")
    if len(given.ids) > limits.PAGE:
        raise invalid("ids", f"There are {len(given.ids):,} ids. Send {limits.PAGE:,} at a time.")
    return RunQuery(
        reach=access.reach(action, given.app),
        job_id=find_job(tx, access, action, given.app, given.job).id if given.job else None,
        states=frozenset(given.states),
        key=given.key,
        due_from=given.due_from_at_us,
        due_before=given.due_before_at_us,
        created_from=given.created_from_at_us,
        created_before=given.created_before_at_us,
        whole_id=given.whole_id,
        ids=tuple(given.ids),
        not_retried=given.not_retried,
        error_group=given.error_group,
        error_contains=storable(given.error_contains[:1000]),
    )
