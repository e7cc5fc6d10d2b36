"""Stores several calls' submissions in one transaction. Each call is stored whole or refused."""

from collections import defaultdict

from grpc import StatusCode

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import ORIGIN_SUBMISSION, RUN_STATE_WAITING, ErrorDetail
from tickwell.values.text import quoted
from tickwell_scheduler.api.finding import unknown_job
from tickwell_scheduler.api.known_jobs import JobIds, KnownJobs, Names
from tickwell_scheduler.api.submissions import Order
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.rows import Columns, maker
from tickwell_scheduler.runs.intake import Intake
from tickwell_scheduler.store import cluster, jobs, receipts
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.receipts import Receipt
from tickwell_scheduler.store.tx import Collision, Tx

Outcome = api.SubmitResponse | Exception

_receipt = maker(Receipt)
_NOT_SUBMITTED = NewRun._fields[NewRun._fields.index("context") + 1 :]
_ONE_CREATED = api.SubmitResponse(
    runs=[api.Submitted(created=True, state=RUN_STATE_WAITING)]
).SerializeToString()


def store_group(
    tx: Tx, orders: list[Order], ids: range, now: int, known: KnownJobs, *, hopeful: bool = False
) -> list[Outcome]:
    """If `hopeful`, it takes it that no call is a resend and that no job has changed, and spares
    the looks at those. Otherwise the write fails, and the next try must not be hopeful."""
    answered = {} if hopeful else _receipts_of(tx, orders)
    named, version = _names_in(orders), known.version
    recalled = known.recall(named) if hopeful else None
    job_ids = recalled or _with_undeclared(tx, orders, known.look_up(tx, named), now)
    group = _Group(tx, orders, job_ids, answered, ids, now)
    outcomes: list[Outcome] = []
    for order in orders:
        try:
            outcomes.append(group.fill(order))
        except Refusal as refusal:
            if hopeful:
                raise Collision from None  # It may have been accepted before.
            outcomes.append(refusal)
    if recalled:
        cluster.insist_on_jobs_version(tx, version)
    group.write()
    return outcomes


def _receipts_of(tx: Tx, orders: list[Order]) -> dict[str, Receipt]:
    request_ids = [order.request_id for order in orders if order.request_id]
    request_ids += [own for order in orders for own, _ in order.own_ids.values()]
    return receipts.find(tx, [each.receipt_id for each in request_ids])


class _Group:
    def __init__(
        self,
        tx: Tx,
        orders: list[Order],
        job_ids: JobIds,
        answered: dict[str, Receipt],
        ids: range,
        now: int,
    ) -> None:
        self._tx, self._ids, self._now = tx, ids, now
        self._job_ids = job_ids
        self._receipts = answered
        self._new_receipts: dict[str, Receipt] = {}
        keys = (
            (self._job_ids[order.app][job], key)
            for order in orders
            if any(order.keys)
            for job, key in zip(order.jobs, order.keys, strict=True)
            if key and job in self._job_ids[order.app]
        )
        self._intake = Intake(tx, keys, now)

    def fill(self, order: Order) -> api.SubmitResponse:
        """Raises a refusal before it has changed anything."""
        request_id = order.request_id
        if request_id and (earlier := self._receipts.get(request_id.receipt_id)):
            return api.SubmitResponse.FromString(request_id.answer_in(earlier, order.fingerprint))
        job_ids = self._job_ids[order.app]
        for job, index in order.first_use.items():
            if job not in job_ids:
                raise unknown_job(self._tx, order.access, order.app, job).at(index)
        self._refuse_clashes(order, resent := self._resent(order))

        new = self._new_runs(order)
        opposed = self._intake.add_all(new, order.if_exists, order.from_run_id, skip=resent)
        response = api.SubmitResponse.FromString(_ONE_CREATED * len(order.jobs))
        answers = list(response.runs)
        for answer, run_id, due_at in zip(answers, new["id"], order.due, strict=True):
            answer.run_id, answer.due_at_us = run_id, due_at
        for index, fields in opposed.items():
            answer = answers[index]
            answer.run_id, answer.created, answer.state, answer.due_at_us = fields
        for index, (own_id, fingerprint) in order.own_ids.items():
            if index in resent:
                answers[index].ParseFromString(self._receipts[own_id.receipt_id].answer)
            else:
                receipt = _receipt((fingerprint, answers[index].SerializeToString()))
                self._keep(own_id.receipt_id, receipt)
        if request_id:
            self._keep(
                request_id.receipt_id, Receipt(order.fingerprint, response.SerializeToString())
            )
        return response

    def write(self) -> None:
        receipts.insert(self._tx, self._new_receipts, self._now)
        self._intake.write()

    def _new_runs(self, order: Order) -> Columns:
        count = len(order.jobs)
        ids, self._ids = self._ids[:count], self._ids[count:]
        job_ids = list(map(self._job_ids[order.app].__getitem__, order.jobs))
        sizes = list(map(len, order.arguments))
        if any(order.contexts):
            sizes = [size + len(it or "") for size, it in zip(sizes, order.contexts, strict=True)]
        return {
            "lane": list(map(lane_of, job_ids, order.priorities, strict=True)),
            "ready_at": order.due,
            "id": list(ids),
            "job_id": job_ids,
            "created_at": [self._now] * count,
            "due_at": order.due,
            "origin": [ORIGIN_SUBMISSION] * count,
            "arguments": order.arguments,
            "size": sizes,
            "priority": order.priorities,
            "key": order.keys,
            "expires_at": order.expires_at,
            "expires_after": order.expires_after,
            "unique_for": order.unique_for,
            "context": order.contexts,
            **{name: [NewRun._field_defaults[name]] * count for name in _NOT_SUBMITTED},
        }

    def _keep(self, receipt_id: str, receipt: Receipt) -> None:
        self._receipts[receipt_id] = self._new_receipts[receipt_id] = receipt

    def _resent(self, order: Order) -> set[int]:
        """The submissions whose own request id is answered already, or earlier in the call."""
        resent: set[int] = set()
        distinct = {own_id.receipt_id for own_id, _ in order.own_ids.values()}
        if len(distinct) == len(order.own_ids) and self._receipts.keys().isdisjoint(distinct):
            return resent
        seen: dict[str, Receipt] = {}
        for index, (own_id, fingerprint) in order.own_ids.items():
            if earlier := self._receipts.get(own_id.receipt_id) or seen.get(own_id.receipt_id):
                try:
                    own_id.answer_in(earlier, fingerprint)
                except Refusal as refusal:
                    raise refusal.at(index) from None
                resent.add(index)
            seen[own_id.receipt_id] = _receipt((fingerprint, b""))
        return resent

    def _refuse_clashes(self, order: Order, resent: set[int]) -> None:
        if api.IF_EXISTS_ERROR not in order.if_exists:
            return
        earlier = set()
        for index, (job, key) in enumerate(zip(order.jobs, order.keys, strict=True)):
            if key is None or index in resent:
                continue
            if order.if_exists[index] == api.IF_EXISTS_ERROR:
                holder = self._intake.holder(self._job_ids[order.app][job], key, order.from_run_id)
                if holder or (job, key) in earlier:
                    by = f"run {holder.run_id}" if holder else "an earlier submission of this call"
                    raise Refusal(
                        StatusCode.ALREADY_EXISTS,
                        f"key {quoted(key)} of job {job!r} is held by {by}. "
                        "Use another key, or if_exists 'keep' or 'replace'.",
                        ErrorDetail(field="key", item=index, run_id=holder.run_id if holder else 0),
                    )
            earlier.add((job, key))


def _names_in(orders: list[Order]) -> Names:
    named: dict[str, set[str]] = defaultdict(set)
    for order in orders:
        named[order.app].update(order.first_use)
    return named


def _with_undeclared(tx: Tx, orders: list[Order], job_ids: JobIds, now: int) -> JobIds:
    """Makes the jobs that a caller will wait for an executor to declare."""
    for order in orders:
        missing = [name for name in order.first_use if name not in job_ids[order.app]]
        if missing and order.accept_undeclared:
            jobs.create_missing(tx, order.app, missing, now)
            job_ids[order.app] |= jobs.ids_by_name(tx, order.app, missing)
    return job_ids
