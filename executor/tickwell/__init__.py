"""Tickwell's SDK: declare jobs with `App`, and submit runs through them or with `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING

from tickwell.values.version import VERSION

__version__ = VERSION
__all__ = [
    "AnyOf",
    "App",
    "AppInfo",
    "AsyncClient",
    "Attempt",
    "AuditEntry",
    "AuditPage",
    "Backfill",
    "Calendar",
    "CalendarChange",
    "CancelEffect",
    "Changes",
    "Client",
    "CurrentRun",
    "Duration",
    "Effect",
    "ExecutorInfo",
    "GiveUp",
    "Http",
    "IfExists",
    "InvalidInput",
    "Job",
    "JobChange",
    "JobInfo",
    "JobSpec",
    "JobVersion",
    "KeyExists",
    "LogChunk",
    "Misfire",
    "NewToken",
    "NodeInfo",
    "NotFound",
    "Origin",
    "Outcome",
    "Overlap",
    "PermissionDenied",
    "Preview",
    "Progress",
    "RescheduleEffect",
    "Retry",
    "RetryInfo",
    "Run",
    "RunFilter",
    "RunPage",
    "RunState",
    "Script",
    "Snooze",
    "Status",
    "Submission",
    "SubmitOptions",
    "SubmittedRun",
    "Submitter",
    "Throttled",
    "TickwellError",
    "Tls",
    "TokenInfo",
    "Unauthenticated",
    "Unavailable",
    "UserInfo",
    "UserLink",
    "WaitTimeout",
    "WrongState",
    "current_run",
]

if TYPE_CHECKING:
    from tickwell.app import App
    from tickwell.client import (
        AppInfo,
        AsyncClient,
        Attempt,
        AuditEntry,
        AuditPage,
        Backfill,
        CalendarChange,
        CancelEffect,
        Changes,
        Client,
        Effect,
        ExecutorInfo,
        IfExists,
        JobChange,
        JobInfo,
        JobSpec,
        JobVersion,
        LogChunk,
        NewToken,
        NodeInfo,
        Origin,
        Outcome,
        Preview,
        Progress,
        RescheduleEffect,
        RetryInfo,
        Run,
        RunFilter,
        RunPage,
        RunState,
        Status,
        Submission,
        SubmitOptions,
        SubmittedRun,
        TokenInfo,
        UserInfo,
        UserLink,
    )
    from tickwell.connection.tls import Tls
    from tickwell.context import CurrentRun, GiveUp, Snooze, current_run
    from tickwell.errors import (
        InvalidInput,
        KeyExists,
        NotFound,
        PermissionDenied,
        Throttled,
        TickwellError,
        Unauthenticated,
        Unavailable,
        WaitTimeout,
        WrongState,
    )
    from tickwell.job import Job, Submitter
    from tickwell.options.parts import AnyOf, Calendar, Http, Misfire, Overlap, Script
    from tickwell.retry import Retry
    from tickwell.values.durations import Duration
else:
    # Names load when first used, since gRPC takes over 0.1 s to import. The lightest come first.
    _MODULES = "errors values.durations context retry options.parts connection.tls client job app"

    def __getattr__(name: str) -> object:
        if name in __all__:
            for each in _MODULES.split():
                if value := getattr(import_module(f"tickwell.{each}"), name, None):
                    globals()[name] = value
                    return value
        raise AttributeError(f"module 'tickwell' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
