"""What Tickwell raises."""

from collections.abc import Sequence

lazy from tickwell.client.results import SubmittedRun


class TickwellError(Exception):
    """A call failed. If it was to change something, the message says whether it may have.

    Attributes:
        field: The input at fault, if one is.
        item: The index of the submission at fault, in the list given to `submit_many`.
        outcome_unknown: The call may have taken effect. Otherwise it did not, apart from `stored`.
        request_id: With an unknown outcome: repeat the call with this, and it takes effect once.
        stored: From `submit_many`: the runs of the first submissions, which were stored.
        run_id: The run that holds the key (`KeyExists`), or was waited for (`WaitTimeout`).
    """

    # Everything but the message lives in `__dict__`, which is what makes these picklable.
    def __init__(
        self,
        message: str,
        *,
        field: str | None = None,
        item: int | None = None,
        outcome_unknown: bool = False,
        request_id: str | None = None,
        stored: Sequence[SubmittedRun] = (),
        run_id: int | None = None,
    ) -> None:
        super().__init__(message)
        self.field = field
        self.item = item
        self.outcome_unknown = outcome_unknown
        self.request_id = request_id
        self.stored = stored
        self.run_id = run_id


class InvalidInput(TickwellError, ValueError):
    """A value is wrong. The message names it and the fix."""


class NotFound(TickwellError):
    """There is no such job, run or token within the token's reach."""


class KeyExists(TickwellError):
    """The key is held by another run and `if_exists` is "error", or a token's name is taken."""


class Unauthenticated(TickwellError):
    """The token is missing, unknown or revoked."""


class PermissionDenied(TickwellError):
    """The token has no grant for this."""


class WrongState(TickwellError):
    """The run or job is not in a state that allows the call."""


class Throttled(TickwellError):
    """There have been too many sign-ins. The message says how long to wait."""


class Unavailable(TickwellError):
    """No node served the call before its deadline."""


class WaitTimeout(TickwellError, TimeoutError):
    """The run had not ended when the time to wait for it was up."""
