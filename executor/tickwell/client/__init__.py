"""`Client` and `AsyncClient`.

Each method is written once, as a plan: a generator that yields whatever it must wait for
(see `plan`). `Client` runs plans by blocking, and `AsyncClient` by awaiting.
"""

from tickwell.client.asynchronous import AsyncClient
from tickwell.client.blocking import Client
from tickwell.client.cluster_results import (
    ExecutorInfo,
    JobInfo,
    NewToken,
    NodeInfo,
    Preview,
    RetryInfo,
    Status,
    TokenInfo,
)
from tickwell.client.results import (
    Attempt,
    CancelEffect,
    Effect,
    LogChunk,
    Origin,
    Outcome,
    RescheduleEffect,
    Run,
    RunPage,
    RunState,
    SubmittedRun,
)
from tickwell.client.selectors import RunFilter
from tickwell.client.submission import IfExists, Submission, SubmitOptions

__all__ = [
    "AsyncClient",
    "Attempt",
    "CancelEffect",
    "Client",
    "Effect",
    "ExecutorInfo",
    "IfExists",
    "JobInfo",
    "LogChunk",
    "NewToken",
    "NodeInfo",
    "Origin",
    "Outcome",
    "Preview",
    "RescheduleEffect",
    "RetryInfo",
    "Run",
    "RunFilter",
    "RunPage",
    "RunState",
    "Status",
    "Submission",
    "SubmitOptions",
    "SubmittedRun",
    "TokenInfo",
]
