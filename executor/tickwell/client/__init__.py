"""`Client` and `AsyncClient`.

Each method is written once, as a plan: a generator that yields whatever it must wait for
(see `plan`). `methods` lists them. `Client` runs plans by blocking, and `AsyncClient` by awaiting.
"""

from tickwell.client.applying import JobSpec
from tickwell.client.asynchronous import AsyncClient
from tickwell.client.blocking import Client
from tickwell.client.bulk_changes import Cancelled, Rescheduled
from tickwell.client.cluster_results import (
    ExecutorInfo,
    NewToken,
    NodeInfo,
    Retention,
    Status,
    TokenInfo,
)
from tickwell.client.insight_results import (
    Count,
    ErrorGroup,
    ErrorGroups,
    JobCondition,
    JobSummary,
)
from tickwell.client.job_results import (
    AppInfo,
    Backfill,
    CalendarChange,
    Changes,
    JobChange,
    JobInfo,
    JobVersion,
    Preview,
    RetryInfo,
)
from tickwell.client.results import (
    Attempt,
    CancelEffect,
    Effect,
    LogChunk,
    Origin,
    Outcome,
    Progress,
    RescheduleEffect,
    Run,
    RunPage,
    RunState,
    SubmittedRun,
    Wait,
)
from tickwell.client.selectors import RunFilter
from tickwell.client.submission import IfExists, Submission, SubmitOptions
from tickwell.client.user_results import AuditEntry, AuditPage, Role, UserInfo, UserLink

__all__ = [
    "AppInfo",
    "AsyncClient",
    "Attempt",
    "AuditEntry",
    "AuditPage",
    "Backfill",
    "CalendarChange",
    "CancelEffect",
    "Cancelled",
    "Changes",
    "Client",
    "Count",
    "Effect",
    "ErrorGroup",
    "ErrorGroups",
    "ExecutorInfo",
    "IfExists",
    "JobChange",
    "JobCondition",
    "JobInfo",
    "JobSpec",
    "JobSummary",
    "JobVersion",
    "LogChunk",
    "NewToken",
    "NodeInfo",
    "Origin",
    "Outcome",
    "Preview",
    "Progress",
    "RescheduleEffect",
    "Rescheduled",
    "Retention",
    "RetryInfo",
    "Role",
    "Run",
    "RunFilter",
    "RunPage",
    "RunState",
    "Status",
    "Submission",
    "SubmitOptions",
    "SubmittedRun",
    "TokenInfo",
    "UserInfo",
    "UserLink",
    "Wait",
]
