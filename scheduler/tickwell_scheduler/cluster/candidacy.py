"""Follows, takes the lead when it should, leads for a term, and follows again."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from functools import partial

from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.alerts.post import Post
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.cluster.etcd import Candidate, Election, ElectionView, EtcdSettings, Winner
from tickwell_scheduler.cluster.leader_link import LeaderLink
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.cluster.succession import STALLED_AFTER, should_evict, should_take
from tickwell_scheduler.leader.mandate import ClockWentBack, GiveWay, Mandate
from tickwell_scheduler.leader.term import Term
from tickwell_scheduler.settings import NodeSettings, StartupError
from tickwell_scheduler.store import cluster
from tickwell_scheduler.store.cluster import Fenced, Lead
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.node")

LOOK_EVERY = 0.5
LOOK_PATIENCE = 1.5
ETCD_FIRST_ANSWER = 2.0
REST = 2.0  # Out of the running, after giving way.
QUICK_FAILURE = 0.5  # After a term that fails this soon, another node gets a chance.


class Candidacy:
    def __init__(
        self,
        settings: NodeSettings,
        cluster_name: str,
        database: Database,
        clock: Clock,
        presence: Presence,
        link: LeaderLink,
        post: Post,
    ) -> None:
        self.term: Term | None = None
        self._settings = settings
        self._database = database
        self._clock = clock
        self._presence = presence
        self._link = link
        self._post = post
        self._me = Candidate(secrets.token_hex(8), presence.address)
        self._alarm = Alarm()
        self._election = self._make_election(cluster_name) if settings.etcd else None
        self._epoch = 0  # The last that this node held.
        self._rest_until = 0.0
        self._watched: tuple[Winner | None, float] = (None, 0.0)  # And since when.
        self._followed: tuple[str, int] | None = None
        presence.etcd_problem = self._etcd_problem
        link.on_refused = self._evict_if_winner

    @property
    def leader_address(self) -> str:
        """Where an executor should go instead, as far as this node knows."""
        return self._link.address

    def on_commit(self, tx: Tx) -> None:
        if self.term is not None:
            self.term.nudge(tx.arrivals, tx.stopped, look=tx.needs_look)
        else:
            self._link.nudge(tx.arrivals, look=tx.needs_look)

    def hurry_alerts(self) -> None:
        if self.term is not None:
            self.term.watch.hurry()

    async def run(self) -> None:
        try:
            if self._election is not None:
                self._election.is_fit = lambda: self._presence.silence() < STALLED_AFTER
                self._election.start()
                await self._alarm.wait(ETCD_FIRST_ANSWER)
            while True:
                lead = await self._look()
                fit = not (self._clock.stands_aside() or time.monotonic() < self._rest_until)
                self._stand(lead is not None and fit)
                has_led = self._epoch > 0
                if lead and fit and should_take(lead, self._view(), self._me, has_led=has_led):
                    await self._serve_term(lead)
                else:
                    self._follow(lead)
                    await self._alarm.wait(LOOK_EVERY)
        finally:
            await self._retire()

    async def _look(self) -> Lead | None:
        if self._election is not None and not self._election.alive:
            raise StartupError("The etcd election has stopped; see the log above.")
        try:
            return await self._database.duty(cluster.lead, patience=LOOK_PATIENCE)
        except DatabaseDown:
            return None

    async def _serve_term(self, lead: Lead) -> None:
        began = time.monotonic()
        self._link.address, self._followed = "", None
        try:
            take = partial(
                cluster.take, seen=lead, holder=self._me.node_id, address=self._me.address
            )
            self._epoch = await self._database.duty(take)
            log.info("This node leads, in epoch %d.", self._epoch)
            mandate = Mandate(self._epoch, self._database, self._clock)
            self.term = Term(mandate, self._presence, self._settings, self._post)
            await self.term.run()
        except Fenced:
            log.warning("Another node has taken the lead.")
            self._stand(False)
        except ClockWentBack:
            log.warning("The clock has gone back. Schedules are worked out afresh.")
        except GiveWay as why:
            log.warning("This node gives up the lead: %s.", why)
            self.term = None
            await self._step_aside()
        except DatabaseDown as error:
            log.warning("The lead was interrupted. %s", error)
            if time.monotonic() - began < QUICK_FAILURE:
                self._rest_until = time.monotonic() + QUICK_FAILURE
        finally:
            self.term = None

    def _follow(self, lead: Lead | None) -> None:
        view = self._view()
        winner = view.winner if view else None
        if lead is None or winner != self._watched[0]:
            self._watched = (winner, time.monotonic())
        if lead and winner and self._election:
            watched_for = time.monotonic() - self._watched[1]
            if should_evict(lead, winner.candidate, self._me, watched_for=watched_for):
                self._election.evict(winner)

        address = winner.candidate.address if winner else (lead and lead.address) or ""
        self._link.address = "" if address == self._me.address else address
        if lead and lead.address and lead.holder != self._me.node_id:
            if (lead.address, lead.epoch) != self._followed:
                log.info(
                    "This node follows: %s holds the lead, in epoch %d.", lead.address, lead.epoch
                )
            self._followed = (lead.address, lead.epoch)

    def _evict_if_winner(self, address: str) -> None:
        view = self._view()
        if self._election and view and view.winner and view.winner.candidate.address == address:
            self._election.evict(view.winner)

    async def _step_aside(self) -> None:
        self._rest_until = time.monotonic() + REST
        self._stand(False)
        with suppress(DatabaseDown):  # The heartbeat then goes stale instead.
            vacate = partial(cluster.vacate, holder=self._me.node_id)
            await self._database.duty(vacate, patience=LOOK_PATIENCE)

    async def _retire(self) -> None:
        await self._step_aside()
        if self._election is not None:
            await asyncio.to_thread(self._election.close)

    def _stand(self, standing: bool) -> None:
        if self._election is not None:
            self._election.set_standing(standing)

    def _view(self) -> ElectionView | None:
        return self._election.view if self._election else None

    def _etcd_problem(self) -> str:
        view = self._view()
        return f"etcd is out of reach: {view.problem}" if view and not view.reachable else ""

    def _make_election(self, cluster_name: str) -> Election:
        given = self._settings
        settings = EtcdSettings(
            endpoints=given.etcd,
            user=given.etcd_user,
            password=given.etcd_password,
            ca_file=given.etcd_ca,
            cert_file=given.etcd_cert,
            key_file=given.etcd_key,
        )
        loop = asyncio.get_running_loop()

        def wake() -> None:
            loop.call_soon_threadsafe(self._alarm.ring)

        try:
            return Election(settings, cluster_name, self._me, wake)
        except ValueError as error:
            raise StartupError(str(error)) from None
