"""Puts the start of an attempt in XXL-JOB's terms. Pure."""

import hashlib
import zlib
from collections.abc import Iterator
from itertools import count
from typing import Any

from tickwell.executor.programs.inputs import one_string
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Start
from tickwell.values.instants import SECOND
from tickwell_admin.xxl_job.bridge.memos import Ticket
from tickwell_admin.xxl_job.names import GLUE_TYPES

FIRST_JOB_ID = 2**30  # Far above those of an XXL-JOB admin that may still be using the executor.
_MOST = 2**31 - 1


def job_ids(job: str) -> Iterator[int]:
    """The ids under which a job's attempts may run, to be taken in this order.

    An executor kills, queues and discards by job id, so no two running attempts may share one. But
    for each id a Java executor keeps a thread, a handler and a script, so ids must also be reused.
    """
    return (FIRST_JOB_ID + each % FIRST_JOB_ID for each in count(zlib.crc32(job.encode())))


def order_for(start: Start, script: pb.Script | None, ticket: Ticket) -> dict[str, Any]:
    """The body of `/run`, with exactly the fields that every client knows."""
    source = script.source.removeprefix("\ufeff").replace("\r\n", "\n") if script else ""
    return {
        "jobId": ticket.job_id,
        "executorHandler": ticket.handler,
        "executorParams": parameter_of(start),
        # Overlap is the leader's business. Should the id be in use after all, nothing is harmed.
        "executorBlockStrategy": "DISCARD_LATER",
        "executorTimeout": min(-(-ticket.timeout // SECOND), _MOST),
        "logId": start.attempt_id,
        "logDateTime": ticket.log_time,
        "glueType": GLUE_TYPES[script.language] if script else "BEAN",
        "glueSource": source,
        "glueUpdatetime": _version(script) if script else 0,
        "broadcastIndex": start.shard,
        "broadcastTotal": start.shards or 1,
    }


def parameter_of(start: Start) -> str:
    """XXL-JOB's handlers take an empty parameter to mean that there is none."""
    return "" if start.arguments_json in ("", "{}") else one_string(start.arguments_json)


def _version(script: pb.Script) -> int:
    """An executor keeps the script that it has until this number is another."""
    return int.from_bytes(hashlib.sha256(script.SerializeToString()).digest()[:6])
