"""One look at everything that lasts: what runs, waits and is skipped, and the nodes' clocks."""

from collections import defaultdict
from collections.abc import Container
from functools import partial

from tickwell.values.instants import SECOND
from tickwell_scheduler.alerts import findings
from tickwell_scheduler.alerts.findings import Finding
from tickwell_scheduler.alerts.pacing import PAGE, gently, pages
from tickwell_scheduler.alerts.rulebook import Rulebook
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.runs.skip_reasons import MISSED
from tickwell_scheduler.store import lanes, symptoms
from tickwell_scheduler.store.alerts import Subject
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.symptoms import Sign
from tickwell_scheduler.store.tx import Tx

COMMIT_LAG = 15 * SECOND  # A row may be committed this long after the time that it bears.


class Inspection:
    def __init__(
        self,
        database: Database,
        agenda: Agenda,
        rulebook: Rulebook,
        opened: Container[Subject],
        now: int,
    ) -> None:
        self._opened = opened
        self.found: dict[Subject, Finding] = {}
        self._database, self._agenda, self._rulebook, self._now = database, agenda, rulebook, now

    def add(self, finding: Finding | None) -> None:
        if finding and (finding.doubt is not None or finding.alert.subject in self._opened):
            self.found[finding.alert.subject] = finding

    def look_at_runs(self, tx: Tx, last_look: int) -> None:
        job_of, terms, now = self._agenda.job, self._rulebook.terms, self._now
        shortest = self._rulebook.shortest

        attempts: dict[Job, list[Sign]] = defaultdict(list)
        for sign in tx.paced(symptoms.started_before(tx, now - shortest["running_long_us"])):
            attempts[job_of(sign.job_id)].append(sign)
        for job, signs in tx.paced(attempts.items()):
            self.add(findings.running_long(job, signs, terms(job.app, job.id), now))

        ticks = symptoms.ticked_before(tx, now - shortest["succeed_within_us"])
        skipping, broken = symptoms.troubled_schedules(tx)
        for rule, signs in ((findings.overdue, ticks), (findings.skipping, skipping)):
            for sign in tx.paced(signs):
                job = job_of(sign.job_id)
                self.add(rule(job, sign, terms(job.app, job.id), now))

        missed = symptoms.skipped_since(tx, last_look - COMMIT_LAG, MISSED)
        for plain_rule, signs in ((findings.missed, missed), (findings.bad_schedule, broken)):
            for sign in tx.paced(signs):
                self.add(plain_rule(job_of(sign.job_id), sign))

    async def look_at_lanes(self) -> None:
        """The agenda has every lane's head, so SQL is asked only about those that look late."""
        suspects: list[Job] = []
        now = self._now
        async for some in gently(pages(self._agenda.jobs(), 5 * PAGE)):
            due = {job for job in some for head in job.heads.values() if head.ready_at <= now}
            suspects += filter(self._looks_late, due)
        if not suspects:
            return
        paused, attended = await self._database.read(
            lambda tx: (symptoms.paused_apps(tx), symptoms.apps_with_executors(tx))
        )
        for some in pages(suspects):
            oldest = await self._database.read(partial(_oldest_runs, jobs=some))
            async for job in gently(job for job in some if job.id in oldest):
                terms = self._rulebook.terms(job.app, job.id)
                for rule, whole_app in (
                    (findings.behind, job.app in paused),
                    (findings.no_executor, job.app not in attended),
                ):
                    if (found := rule(job, oldest[job.id], terms, self._now)) is None:
                        continue
                    if whole_app and not terms.mutes(found.alert.kind, self._now):
                        so_far = self.found.get(Subject(found.alert.kind, job.app))
                        self.add(findings.for_whole_app(so_far, found))
                        found = found._replace(doubt=None)
                    self.add(found)

    def _looks_late(self, job: Job) -> bool:
        unoffered = job.pool is None and not job.paused
        late = self._now - (0 if unoffered else self._rulebook.shortest["behind_us"])
        present = bool(job.app) and job.heir_id is None
        return present and any(head.ready_at <= late for head in job.heads.values())


def _oldest_runs(tx: Tx, jobs: list[Job]) -> dict[int, Sign]:
    """A head in the agenda may be that of a run that has since been cancelled or moved."""
    heads = lanes.heads(tx, [head for job in jobs for head in job.heads.values()])
    heads.sort(key=lambda head: -head.ready_at)
    signs = (Sign(lanes.job_of(head.lane), head.run_id, head.ready_at) for head in heads)
    return {sign.job_id: sign for sign in signs}
