"""A job's route, block strategy, timeout and retries, with the meaning that XXL-JOB gives them."""

from tickwell.v1 import types_pb2 as pb
from tickwell.values import limits
from tickwell.values.instants import SECOND
from tickwell.values.text import quoted
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.source import Job

BROADCAST = "SHARDING_BROADCAST"

_ROUTES = {
    "FIRST": pb.ROUTE_FIRST,
    "LAST": pb.ROUTE_LAST,
    "ROUND": pb.ROUTE_ROUND_ROBIN,
    "RANDOM": pb.ROUTE_RANDOM,
    "CONSISTENT_HASH": pb.ROUTE_HASH,
    "LEAST_FREQUENTLY_USED": pb.ROUTE_LFU,
    "LEAST_RECENTLY_USED": pb.ROUTE_LRU,
    "FAILOVER": pb.ROUTE_FAILOVER,
    "BUSYOVER": pb.ROUTE_BUSY_OVER,
}
_SPREADING = (pb.ROUTE_ROUND_ROBIN, pb.ROUTE_RANDOM, pb.ROUTE_LFU, pb.ROUTE_LRU)
# XXL-JOB's queue has no bound, and it takes an unknown strategy as this one.
_SERIAL = pb.Overlap(policy=pb.OVERLAP_POLICY_QUEUE, cap=10_000)
_OVERLAPS = {
    "DISCARD_LATER": pb.Overlap(policy=pb.OVERLAP_POLICY_SKIP),
    "COVER_EARLY": pb.Overlap(policy=pb.OVERLAP_POLICY_REPLACE),
}
_RETRY_SCAN = 10 * SECOND

_NO_ROUTE = Remark(
    Kind.CHANGED, "These have no known route, and now take the least loaded executor."
)
_HASH = Remark(Kind.CHANGED, "CONSISTENT_HASH keeps a job on one executor, but maybe another one.")
_BUSY = Remark(Kind.CHANGED, "With BUSYOVER and every executor busy, a run now waits. It failed.")
_ONE_AT_A_TIME = Remark(
    Kind.CHANGED,
    "The block strategy now holds across executors, so two of them never run these at once. "
    "`tickwell jobs edit JOB --overlap allow` lets them.",
)
_DISCARD = Remark(
    Kind.CHANGED, "A tick that DISCARD_LATER turns away is now skipped. It failed, and was retried."
)
_RETRIES = Remark(Kind.CHANGED, f"A run gets {limits.ATTEMPTS:,} attempts at most.")


def set_policies(definition: pb.JobDefinition, job: Job, report: Report) -> None:
    route = job.executor_route_strategy
    if route == BROADCAST:
        definition.shards.broadcast = True
    elif route in _ROUTES:
        definition.route = _ROUTES[route]
    else:
        report.add(_NO_ROUTE, job.place, quoted(route))

    if definition.route == pb.ROUTE_BUSY_OVER:
        # It never reaches a busy executor, so its block strategy never applied.
        definition.overlap.policy = pb.OVERLAP_POLICY_ALLOW
        report.add(_BUSY, job.place)
    else:
        definition.overlap.CopyFrom(_OVERLAPS.get(job.executor_block_strategy, _SERIAL))
    if definition.overlap.policy == pb.OVERLAP_POLICY_SKIP:
        report.add(_DISCARD, job.place)
    if definition.route in _SPREADING:
        report.add(_ONE_AT_A_TIME, job.place)
    elif definition.route == pb.ROUTE_HASH:
        report.add(_HASH, job.place)

    definition.timeout_us = max(job.executor_timeout, 0) * SECOND
    attempts = max(job.executor_fail_retry_count, 0) + 1
    definition.retry.attempts = min(attempts, limits.ATTEMPTS)
    if attempts > 1:
        definition.retry.delays_us.append(_RETRY_SCAN)
    if attempts > limits.ATTEMPTS:
        report.add(_RETRIES, job.place)
