"""The duty that opens and closes alerts, in a round every few seconds."""

import logging
import time
from collections.abc import Callable
from functools import partial

from tickwell.v1.alerts_pb2 import ALERT_KIND_FAILING
from tickwell.values.instants import SECOND
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.alerts import findings, lifecycle
from tickwell_scheduler.alerts.courier import Courier
from tickwell_scheduler.alerts.inspection import COMMIT_LAG, Inspection
from tickwell_scheduler.alerts.ledger import Change, Ledger, Outdated
from tickwell_scheduler.alerts.pacing import PAGE, gently, pages, rest_after
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import activity, alerts, symptoms
from tickwell_scheduler.store.alerts import AlertRow, Subject
from tickwell_scheduler.store.cluster import Fenced
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.alerts")

INTERVAL = 5.0  # Seconds. Less if a rule has a threshold that is not much longer.
FIRST_ROUND = 1.0
AFTER_A_BUG = 30.0
FAILURE_PAGES = 500
LATEST_OF_A_JOB = 3  # The runs in which a failing job's success is looked for.


class Watch:
    def __init__(
        self, mandate: Mandate, presence: Presence, agenda: Agenda, courier: Courier
    ) -> None:
        self._mandate, self._presence, self._agenda = mandate, presence, agenda
        self._courier = courier
        self._alarm = Alarm()
        self._doubts = lifecycle.Doubts()
        self._ledger: Ledger | None = None
        self._inspect_at = 0.0
        self._last_look = mandate.clock.now()

    def hurry(self) -> None:
        """A rule or a channel has changed. On another node, the next round finds that out."""
        self._alarm.ring()

    async def run(self, knows_all_jobs: Callable[[], bool]) -> None:
        rest = FIRST_ROUND
        while True:
            await self._alarm.wait(rest)
            rest = FIRST_ROUND
            try:
                if knows_all_jobs():
                    rest = await self._round()
            except Fenced:
                raise
            except Outdated:
                self._ledger = None
            except DatabaseDown as error:
                self._ledger, rest = None, INTERVAL
                log.warning("Alerts will be looked for again. %s", error)
            except Exception:  # Nothing about alerts may stop runs from starting.
                self._ledger, rest = None, AFTER_A_BUG
                log.exception("Looking for alerts failed.")

    async def _round(self) -> float:
        """Gives the seconds until the next."""
        database = self._mandate.database
        version, any_failure = await database.read(
            lambda tx: (alerts.version(tx), symptoms.any_failure(tx))
        )
        if self._ledger is None or self._ledger.version != version:
            self._ledger = await Ledger.read(self._mandate, self._agenda)
            self._inspect_at = 0.0
            self._courier.ring()
        ledger = self._ledger
        for _ in range(FAILURE_PAGES if any_failure else 0):
            if not await ledger.commit(partial(self._count_failures, ledger)):
                break
        self._send_news(ledger)
        shortest = min(ledger.rulebook.shortest.values()) / SECOND
        if time.monotonic() >= self._inspect_at:
            began = time.thread_time()
            await self._inspect(ledger)
            self._inspect_at = time.monotonic() + rest_after(time.thread_time() - began, shortest)
            self._send_news(ledger)
        return min(INTERVAL, shortest / 2)

    def _send_news(self, ledger: Ledger) -> None:
        if ledger.has_news:
            ledger.has_news = False
            self._courier.ring()

    async def _inspect(self, ledger: Ledger) -> None:
        now = self._mandate.clock.now()
        inspection = Inspection(
            self._mandate.database, self._agenda, ledger.rulebook, ledger.open, now
        )
        await self._mandate.database.read(
            partial(inspection.look_at_runs, last_look=self._last_look)
        )
        await inspection.look_at_lanes()
        inspection.add(findings.clock_off(self._presence.address, self._mandate.clock.offset()))
        for node in self._presence.others:
            inspection.add(findings.clock_off(node.address, node.clock_offset))
        async for changes in gently(pages(await self._review(ledger, inspection, now))):
            await ledger.commit(partial(_given, changes))
        self._last_look = now

    def _count_failures(self, ledger: Ledger, tx: Tx) -> list[Change]:
        now = self._mandate.clock.now()
        failing: dict[Subject, AlertRow] = {}
        for sign in tx.paced(symptoms.take_failures(tx, PAGE)):
            job = self._agenda.job(sign.job_id)
            if job.heir_id is None:
                more = findings.alert_for(ALERT_KIND_FAILING, job, sign)
                old = failing.get(more.subject) or ledger.open.get(more.subject)
                failing[more.subject] = lifecycle.failed(old, more, now)
        return [self._settled(ledger, alert, now) for alert in failing.values()]

    async def _review(self, ledger: Ledger, inspection: Inspection, now: int) -> list[Change]:
        """What is to change in the open alerts, and the new ones."""
        succeeded = await self._latest_successes(ledger)
        changes = []
        async for old in gently(ledger.open.values()):
            if finding := inspection.found.get(old.subject):
                alert = lifecycle.seen(old, finding.alert, now)
            elif old.kind != ALERT_KIND_FAILING:
                alert = lifecycle.well(old, now)
            elif succeeded.get(old.job_id, 0) > old.failed_at:
                alert = lifecycle.well(old, old.failed_at)
            else:
                alert = old
            if (change := self._settled(ledger, alert, now))[0] != old:
                changes.append(change)
        self._doubts.next_round()
        async for subject, finding in gently(inspection.found.items()):
            if subject not in ledger.open and self._doubts.are_over(finding, now):
                changes.append(self._settled(ledger, lifecycle.seen(None, finding.alert, now), now))
        return changes

    def _settled(self, ledger: Ledger, alert: AlertRow, now: int) -> Change:
        if alert.job_id and self._agenda.job(alert.job_id).heir_id is not None:
            return alert._replace(closed_at=now), False  # Its job has been deleted.
        return lifecycle.settled(alert, ledger.rulebook.terms(alert.app, alert.job_id), now)

    async def _latest_successes(self, ledger: Ledger) -> dict[int, int]:
        """By job id, for the jobs that are failing."""
        failing = [
            alert.job_id
            async for alert in gently(ledger.open.values())
            if alert.kind == ALERT_KIND_FAILING and not alert.well_since
        ]
        if not failing:
            return {}
        read = self._mandate.database.read
        latest = await read(partial(symptoms.latest_successes, since=self._last_look - COMMIT_LAG))
        for job_ids in pages(failing):
            successes = partial(activity.last_successes, job_ids=job_ids, among=LATEST_OF_A_JOB)
            for job_id, at in (await read(successes)).items():
                latest[job_id] = max(at, latest.get(job_id, 0))
        return latest


def _given(changes: list[Change], _: Tx) -> list[Change]:
    return changes
