"""Reads a call's credential, and ends a call with the status that an error stands for."""

import logging
import time
from functools import lru_cache
from typing import Any, NoReturn

import grpc

from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.text import cut
from tickwell.values.wire import ERROR_DETAIL_KEY, bearer_in
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.store.database import DatabaseDown, DataRefused

log = logging.getLogger("tickwell.node")

Context = grpc.aio.ServicerContext[Any, Any]
_MESSAGE_BYTES = 2000  # It travels escaped in a header, of which clients take 8 KiB.


def bearer_secret(context: Context) -> str:
    for name, value in context.invocation_metadata() or ():
        if name == "authorization":
            return bearer_in(str(value))
    return ""


async def abort(context: Context, error: Exception) -> NoReturn:
    if isinstance(error, Refusal):
        code, message, detail = error.code, str(error), error.detail
    elif isinstance(error, DatabaseDown) and not isinstance(error, DataRefused):
        # Why is in the node's log. The caller may not even have been identified yet.
        _log_once_a_minute(str(error), int(time.monotonic() // 60))
        code, message = grpc.StatusCode.UNAVAILABLE, "The node cannot use its database."
        detail = ErrorDetail(outcome_unknown=error.outcome_unknown)
    else:
        log.error("A call failed.", exc_info=error)
        code, message = grpc.StatusCode.INTERNAL, "The node has a bug; see its log."
        detail = ErrorDetail(
            outcome_unknown=error.outcome_unknown if isinstance(error, DataRefused) else True
        )
    trailer = ((ERROR_DETAIL_KEY, detail.SerializeToString()),)
    await context.abort(code, cut(message, _MESSAGE_BYTES), trailer)


@lru_cache(maxsize=64)
def _log_once_a_minute(message: str, _minute: int) -> None:
    log.warning("A call failed. %s", message)
