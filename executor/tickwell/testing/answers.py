"""The calls of the API that the kit answers."""

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from tickwell.errors import InvalidInput, KeyExists, NotFound, WrongState
from tickwell.testing.cluster import Cluster
from tickwell.testing.record import Record
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.instants import DAY
from tickwell.values.text import quoted, suggestion


class Answers:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        # By scope and request id: when it was first answered, what it asked, and the answer.
        self._receipts: dict[tuple[str, ...], tuple[int, object, Any]] = {}

    def to(self, request: Message) -> Any:
        with self._cluster.lock:
            self._use_current_names(request)
            match request:
                case api.SubmitRequest():
                    gists = list(map(_gist, request.submissions))
                    return self._once(request, request.app, gists, self._submit)
                case api.CancelRunRequest() | api.RescheduleRunRequest():
                    return self._once(request, request.run.app, request, self._change)
                case api.GetRunRequest():
                    return api.GetRunResponse(run=self._found(request.run).run)
                case api.WaitRunRequest():
                    record = self._found(request.run)
                    if record.waiting or record.running:
                        raise WrongState(
                            f"Run {record.run.id} has not ended. Call run_due() first."
                        )
                    return api.WaitRunResponse(run=record.run)
        call = type(request).__name__.removesuffix("Request")
        raise WrongState(
            f"The test kit does not answer {call}, only submit, cancel, reschedule, get and wait. "
            "Use its own runs() and tick(), or test against a node."
        )

    def _use_current_names(self, request: Message) -> None:
        """A job answers to its former names too."""
        if isinstance(request, api.SubmitRequest):
            for asked in request.submissions:
                asked.job = self._current_name(request.app, asked.job)
        elif isinstance(run := getattr(request, "run", None), api.RunSelector) and run.job:
            run.job = self._current_name(run.app, run.job)

    def _current_name(self, app: str, name: str) -> str:
        jobs = self._cluster.apps[app].jobs.values()
        return next((job.name for job in jobs if name in job.was), name)

    def _once(self, request: Any, app: str, asked: object, work: Callable[[Any], Message]) -> Any:
        scope = (type(request).__name__, app, request.request_id)
        return self._receipt(scope, asked) or self._keep(scope, asked, work(request))

    def _submit(self, request: api.SubmitRequest) -> api.SubmitResponse:
        keys_so_far: set[tuple[str, str]] = set()
        for index, asked in enumerate(request.submissions):
            try:
                if not self._receipt(_scope(request, asked), _gist(asked)):
                    self._check(request, asked, (asked.job, asked.key) in keys_so_far)
                    keys_so_far.add((asked.job, asked.key))
            except (InvalidInput, KeyExists, NotFound) as refusal:
                refusal.item = index
                raise
        response = api.SubmitResponse()
        for asked in request.submissions:
            scope, gist = _scope(request, asked), _gist(asked)
            response.runs.append(
                self._receipt(scope, gist)
                or self._keep(
                    scope, gist, self._cluster.submit(request.app, asked, request.from_run_id)
                )
            )
        return response

    def _check(self, request: api.SubmitRequest, asked: api.Submission, repeats_key: bool) -> None:
        cluster = self._cluster
        if not request.accept_undeclared:
            self._check_job(request.app, asked.job)
        if cluster.now_us < asked.expires_at_us <= cluster.asked_time(asked):
            raise InvalidInput(
                "expires is not after the due time, so the run could never start.", field="expires"
            )
        if asked.if_exists == api.IF_EXISTS_ERROR:
            holder = cluster.holder(request.app, asked.job, asked.key, request.from_run_id)
            if holder or repeats_key:
                by = f"run {holder.run.id}" if holder else "an earlier submission of this call"
                raise KeyExists(
                    f"key {quoted(asked.key)} of job {asked.job!r} is held by {by}. "
                    "Use another key, or if_exists 'keep' or 'replace'.",
                    field="key",
                    run_id=holder.run.id if holder else None,
                )

    def _change(self, request: api.CancelRunRequest | api.RescheduleRunRequest) -> Message:
        cluster = self._cluster
        if request.run.key and not request.accept_undeclared:
            self._check_job(request.run.app, request.run.job)
        named = self._named(request.run)
        live = cluster.live(named)
        otherwise = api.EFFECT_ALREADY_ENDED if named else api.EFFECT_NOT_FOUND
        if isinstance(request, api.CancelRunRequest):
            return api.CancelRunResponse(effect=cluster.cancel(live) if live else otherwise)
        effect = cluster.reschedule(live[-1], cluster.asked_time(request)) if live else otherwise
        return api.RescheduleRunResponse(effect=effect)

    def _check_job(self, app: str, job: str) -> None:
        if job not in (jobs := self._cluster.apps[app].jobs):
            fix = suggestion(job, jobs) or " Import the module that declares it."
            raise NotFound(f"App {quoted(app)} has no job {quoted(job)}.{fix}", field="job")

    def _named(self, selector: api.RunSelector) -> list[Record]:
        if selector.key:
            return self._cluster.with_key(selector.app, selector.job, selector.key)
        record = self._cluster.records.get(selector.id)
        return [record] if record and record.run.app == selector.app else []

    def _found(self, selector: api.RunSelector) -> Record:
        if not (named := self._named(selector)):
            name = f"with key {quoted(selector.key)}" if selector.key else selector.id
            raise NotFound(f"There is no run {name}.", field="run")
        return (self._cluster.live(named) or named)[-1]

    def _receipt(self, scope: tuple[str, ...], asked: object) -> Any:
        if scope not in self._receipts:
            return None
        answered_at_us, first_asked, answer = self._receipts[scope]
        if self._cluster.now_us - answered_at_us > DAY:
            return None
        if asked != first_asked:
            raise InvalidInput(
                f"request_id {quoted(scope[-1])} was used in the last day for a call that asked "
                "for something else. Give each call its own.",
                field="request_id",
            )
        return answer

    def _keep(self, scope: tuple[str, ...], asked: object, answer: Any) -> Any:
        if scope[-1]:
            self._receipts[scope] = (self._cluster.now_us, asked, answer)
        return answer


def _scope(request: api.SubmitRequest, asked: api.Submission) -> tuple[str, ...]:
    return ("Submission", request.app, asked.job, asked.request_id)


def _gist(asked: api.Submission) -> tuple[str, str, str]:
    """What a resend must repeat. Not its times, which a caller may well work out afresh."""
    return asked.job, asked.key, asked.arguments_json or "{}"
