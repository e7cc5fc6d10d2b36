"""Follows an attempt that may be running: copies its log, stops it, and notices if it is lost."""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from msgspec.structs import replace

from tickwell.values.instants import SECOND
from tickwell_admin.xxl_job.bridge import outcomes
from tickwell_admin.xxl_job.bridge.attempt import Attempt
from tickwell_admin.xxl_job.bridge.chores import wait_for
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Ticket
from tickwell_admin.xxl_job.bridge.remote import NoAnswer, Remote

SHORTEST_PAUSE = 0.5
LONGEST_PAUSE = 5.0
# An executor's own timeout ends an attempt more gently, so it gets the first chance.
TIMEOUT_SLACK = SECOND
_FORGOTTEN = "its executor is not running it and sent no result, so it may have restarted"


async def watch(
    context: Context, remote: Remote, attempt: Attempt, is_connected: Callable[[], bool]
) -> bool:
    """Returns when the attempt is over. Says whether its job id is safe to use again at once."""
    cluster, lost_after = context.cluster, context.settings.lost_after
    confirmed_at = cluster.now()
    looked_at, unconfirmed_for = monotonic(), 0.0
    stopping = False
    while not attempt.is_over and (ticket := attempt.ticket):
        await wait_for(attempt.news, _pause(ticket, cluster.now(), lost_after))
        if attempt.is_over:
            break
        if attempt.must_stop and not ticket.killed:
            # Whichever bridge gets the callback must know why the attempt ended.
            await attempt.note(ticket := replace(ticket, killed=True), stopping=True)
            stopping = True
        elif not stopping and (ticket.killed or ticket.is_overdue(cluster.now() - TIMEOUT_SLACK)):
            context.chores.start(attempt.note(ticket, stopping=True))
            stopping = True

        try:
            busy, why = await remote.is_busy(ticket.job_id), _FORGOTTEN
        except NoAnswer as error:
            busy, why = False, f"its executor is gone ({error})"
        if busy and stopping and not attempt.is_over:
            with suppress(NoAnswer):
                await remote.kill(ticket.job_id)

        # Without a leader, another bridge may be holding the result. A stall here counts little.
        last_look, looked_at = looked_at, monotonic()
        unconfirmed_for += min(looked_at - last_look, LONGEST_PAUSE + context.settings.call_timeout)
        if busy or not is_connected():
            unconfirmed_for = 0.0
        if busy:
            confirmed_at = cluster.now()
        if unconfirmed_for > lost_after:
            attempt.end(outcomes.unheard_of(ticket, confirmed_at, why))
            return False
        if why is _FORGOTTEN and not attempt.is_over:
            attempt.copy_log_soon()
    return not stopping  # A kill may still be on its way.


def _pause(ticket: Ticket, now: int, lost_after: float) -> float:
    """An old attempt is looked at less often, since its executor reads the whole log each time."""
    age = now - ticket.sent_at
    pause = min(max(SHORTEST_PAUSE, age / SECOND / 20), LONGEST_PAUSE, lost_after / 3)
    until_kill = (ticket.timeout + TIMEOUT_SLACK - age) / SECOND
    return min(pause, until_kill) if ticket.timeout and until_kill > 0 else pause
