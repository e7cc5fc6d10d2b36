"""Stores the results that executors call back with, whichever bridge started their attempts."""

import asyncio

from tickwell.v1.executor_pb2 import Kept, RecallRequest
from tickwell_admin.xxl_job.bridge import outcomes
from tickwell_admin.xxl_job.bridge.attempt import Attempt
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Ticket
from tickwell_admin.xxl_job.bridge.messages import BadMessage, Callback

MOST_WAITING = 50_000
_SCHEMES = ("http://", "https://")  # Of the names of bridged executors, and of no others.


class Results:
    def __init__(self, context: Context) -> None:
        self._context = context
        # By token and attempt. pyxxl follows a success that is not acknowledged with a failure.
        self._storing: dict[tuple[str, int], asyncio.Task[list[int]]] = {}

    async def store(self, callbacks: list[Callback], token: str) -> None:
        """Returns once all are committed. They are, even if the caller stops waiting."""
        if len(self._storing) >= MOST_WAITING:
            raise BadMessage("Too many results are waiting for the cluster. Send these again.")
        firsts = {callback.log_id: callback for callback in reversed(callbacks)}
        if new := {key: each for key, each in firsts.items() if (token, key) not in self._storing}:
            task = self._context.chores.start(self._store(new, token), vital=True)
            self._storing |= {(token, log_id): task for log_id in new}
        tasks = {self._storing[token, log_id] for log_id in firsts}
        if refused := [each for task in tasks for each in await asyncio.shield(task)]:
            raise BadMessage(f"logId {refused[0]} belongs to an app with another access token.")

    async def _store(self, callbacks: dict[int, Callback], token: str) -> list[int]:
        """Gives the ids that the token may not report on. Those that have ended are repeats."""
        context, now = self._context, self._context.cluster.now()
        # One that has just been given up for lost is recalled too, so that its result still counts.
        known = (context.attempts.get(log_id) for log_id in callbacks)
        watched = [each for each in known if each and not each.is_over]
        found = [(each, each.ticket.target.app) for each in watched if each.ticket]
        if unknown := callbacks.keys() - {each.id for each in watched}:
            recalled = await context.cluster.recall(RecallRequest(attempt_ids=unknown))
            bridged = (each for each in recalled.attempts if each.executor.startswith(_SCHEMES))
            found += [(self._attempt(each.kept), each.app) for each in bridged]
        endings, refused = [], []
        for attempt, app in found:
            if context.settings.tokens.admits(token, app):
                result = outcomes.called_back(callbacks[attempt.id], attempt.ticket, now)
                endings.append(attempt.end(result))
            else:
                refused.append(attempt.id)
        for ending in endings:
            await ending
        for log_id in callbacks:
            del self._storing[token, log_id]
        return refused

    def _attempt(self, kept: Kept) -> Attempt:
        context, ticket = self._context, Ticket.decode(kept.memo)
        remote = (
            context.remote(ticket.target) if ticket and context.may_call(ticket.target) else None
        )
        return Attempt(context, kept.run_id, kept.attempt_id, remote, ticket)
