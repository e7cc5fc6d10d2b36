"""Sends a request again, node after node, until one answers or the deadline passes.

That is safe because a request that changes something carries a request id.
"""

import random
from collections.abc import Callable
from time import monotonic

from google.protobuf.message import Message

from tickwell.client.channels import Channels, CutOff
from tickwell.client.plan import Pause, Plan, Try
from tickwell.errors import PermissionDenied, TickwellError, Unauthenticated, Unavailable
from tickwell.values.durations import format_duration
from tickwell.values.instants import SECOND

# One frozen node must not use up the deadline, yet a slow answer must get through in the end.
_FIRST_TRY = 2.5
_TRY_GROWTH = 1.5
# A try with less time than this would only turn "nothing was stored" into "unknown".
_SHORTEST_RESEND = 0.25
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.2


class Nodes:
    def __init__(
        self,
        addresses: tuple[str, ...],
        deadline: float,
        connect_deadline: float,
        channels: Channels,
    ) -> None:
        self._addresses = addresses
        self._deadline = deadline
        self._connect_deadline = min(connect_deadline, deadline)
        self._channels = channels
        self._first_limit = min(_FIRST_TRY, deadline / len(addresses))
        self.preferred = addresses[0]  # The one that last answered.

    def head_start(self, request: Message) -> Try:
        """Sends a request now. Pass the result to `call` when its answer is wanted."""
        step = Try(self.preferred, request, self._first_limit)
        self._channels.start(step)
        return step

    def call[Response: Message](
        self,
        request: Message,
        response_type: type[Response],
        *,
        mergeable: bool = False,
        started: Try | None = None,
        hold: Callable[[], float] | None = None,
    ) -> Plan[Response]:
        """The response to a request.

        `hold` is called before each try, and says how long the node may sit on it. That time does
        not count against the deadline.
        """
        began = now = monotonic()
        address = started.address if started else self.preferred
        limit, pause = self._first_limit, _FIRST_PAUSE
        timeout = limit
        maybe_applied = False
        troubles: dict[str, str] = {}
        tries = 0
        while True:
            held = hold() if hold else 0
            try:
                response: Response = yield (
                    started or Try(address, request, timeout + held, held > 0, mergeable)
                )
            except Unavailable as error:
                if held and isinstance(error, CutOff):  # A fork must not end a wait.
                    began = now = monotonic()
                    continue
                troubles[address] = str(error).rstrip(".")
                maybe_applied |= error.outcome_unknown
            except TickwellError as error:
                # Any other refusal shows that no earlier try left a receipt. These come too early.
                early = isinstance(error, Unauthenticated | PermissionDenied)
                error.outcome_unknown = _changes(request) and (
                    error.outcome_unknown or (early and maybe_applied)
                )
                raise
            else:
                self.preferred = address
                return response

            started, tries, took = None, tries + 1, monotonic() - now
            began += min(took, held)
            if took >= timeout + held:
                limit *= _TRY_GROWTH
            allowed = self._deadline if maybe_applied else self._connect_deadline
            if tries % len(self._addresses) == 0:
                yield Pause(min(pause * random.uniform(0.5, 1), began + allowed - monotonic()))
                pause = min(2 * pause, _LONGEST_PAUSE)
            now = monotonic()
            if now >= began + allowed:
                raise _gave_up(allowed, troubles, maybe_applied and _changes(request))
            timeout = max(min(limit, began + self._deadline - now), _SHORTEST_RESEND)
            address = self._addresses[(self._addresses.index(address) + 1) % len(self._addresses)]


def _changes(request: Message) -> bool:
    return hasattr(request, "request_id")


def _gave_up(allowed: float, troubles: dict[str, str], outcome_unknown: bool) -> Unavailable:
    each = "; ".join(f"{address}: {trouble}" for address, trouble in troubles.items())
    return Unavailable(
        f"No node served the call within {format_duration(round(allowed * SECOND))} ({each}).",
        outcome_unknown=outcome_unknown,
    )
