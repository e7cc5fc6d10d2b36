"""Turns schedules into runs, just before each tick, and advances them in the same commit."""

import logging

from tickwell.v1.types_pb2 import ORIGIN_SHARD, ORIGIN_TICK
from tickwell.values.instants import MILLISECOND
from tickwell_scheduler.jobs.timing import next_stop
from tickwell_scheduler.leader import overlap
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.claimer import CLAIM_AHEAD
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.overlap import Decision
from tickwell_scheduler.leader.skips import Skips
from tickwell_scheduler.leader.tick_book import TickBook
from tickwell_scheduler.leader.tick_plan import Planner
from tickwell_scheduler.leader.tick_runs import Tick, new_tick
from tickwell_scheduler.runs import skip_reasons
from tickwell_scheduler.runs.cancellation import WHY, Cancel, cancel
from tickwell_scheduler.schedule import ScheduleError, TickPlan
from tickwell_scheduler.store import claims, lanes, runs, ticks
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.runs import BYTES_OF_A_ROW
from tickwell_scheduler.store.ticks import Standing, new_standing
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.leader")

BATCH = 1000
# While an executor is on its way back, what looks to be running may have ended long since.
WHILE_INCOMPLETE = 200 * MILLISECOND


class Ticker:
    """One turn's ticks."""

    def __init__(self, tx: Tx, agenda: Agenda, book: TickBook, ids: TurnIds, now: int) -> None:
        self._tx, self._agenda, self._book, self._now = tx, agenda, book, now
        self._new: list[Tick] = []
        self._due = book.take(now + CLAIM_AHEAD, BATCH)
        open_records = [record for job, _ in self._due if (record := job.standing.skip_record_id)]
        self._skips = Skips(tx, ids, open_records, now)
        self._run_ids = ids.endless(tx)

    def make_ticks(self) -> list[Tick]:
        """Gives the ticks that get a run, which the caller must store in the same transaction."""
        tx, planner = self._tx, Planner(self._now, CLAIM_AHEAD)
        planned: list[tuple[Job, TickPlan]] = []
        standings, count = [], 0
        for job, look_at in self._due:
            if count >= BATCH:
                self._book.put(job, look_at)
                continue
            try:
                plan = planner.plan_for(job)
            except ScheduleError as error:
                log.error("Job %r of app %r cannot tick: %s", job.name, job.app, error)
                job.standing = job.standing._replace(problem=str(error))
                standings.append(job.standing)
                continue
            planned.append((job, plan))
            count += len(plan.ticks) * (1 + len(job.rules.arguments) // BYTES_OF_A_ROW)

        self._refresh_heads([job for job, plan in planned if job.heads and plan.ticks])
        # A schedule comes back over old ground when the clock is set back.
        revisited = {
            (job.id, tick)
            for job, plan in planned
            for tick in plan.ticks
            if tick <= job.standing.last_tick_at
        }
        done = ticks.with_runs(tx, revisited)
        standings += [self._carry_out(job, plan, done) for job, plan in planned]
        self._skips.write()
        ticks.advance(tx, standings)
        return self._new

    def _refresh_heads(self, ticking: list[Job]) -> None:
        """A head that looks due may be that of a run that has been cancelled."""
        until = self._now + CLAIM_AHEAD
        doubted = [head for job in ticking for head in job.heads.values() if head.ready_at <= until]
        self._agenda.move_heads(doubted, lanes.heads(self._tx, doubted))
        for job in ticking if doubted else ():
            self._agenda.put_back(job)

    def _carry_out(self, job: Job, plan: TickPlan, done: set[tuple[int, int]]) -> Standing:
        now, rules, standing = self._now, job.rules, job.standing
        if plan.missed:
            self._skips.add(job.id, *plan.missed, skip_reasons.MISSED)
        for first, last, why in plan.days_off:
            self._skips.add(job.id, first, last, why)
        record_id = None if plan.missed or plan.days_off else standing.skip_record_id
        offset = job.jitter_offset()
        next_tick, look_at, last_tick = plan.next_tick, None, standing.last_tick_at
        first_new = len(self._new)

        for position, tick in enumerate(plan.ticks):
            if done and (job.id, tick) in done:
                record_id = None
                continue
            made_up = position < plan.made_up and rules.misfire.policy == "all"
            decision = Decision.RUN if made_up else self._decide(job, tick + offset, first_new)
            if decision is not Decision.RUN:
                made = len(self._new) > first_new
                if look_at := self._reason_to_wait(job, tick + offset, made=made):
                    next_tick = tick
                    break
                if decision is not Decision.OVERTAKE:
                    record_id = self._skips.add(job.id, tick, tick, str(decision.value), record_id)
                    continue
                self._overtake(job, first_new)
            self._new.append(new_tick((job, tick, tick + offset, next(self._run_ids))))
            last_tick, record_id = max(last_tick, tick), None

        awaited, anchor = None, standing.scheduled_at
        if rules.fixed_delay and next_tick is None:
            if len(self._new) > first_new:
                awaited = self._new[-1].run_id
            elif plan.ticks or plan.missed:
                next_tick, anchor = next_stop(rules.definition, now, now), now
        if look_at is None and next_tick is not None:
            look_at = next_tick + offset
        self._book.put(job, look_at)
        fields = (job.id, next_tick, last_tick, now, anchor, awaited, record_id, None)
        job.standing = new_standing(fields)
        return job.standing

    def _decide(self, job: Job, at: int, first_new: int) -> Decision:
        rules, waiting = job.rules, len(self._new) - first_new
        if not (job.heads or job.running or job.wholes or waiting):
            return Decision.RUN
        due = [head for head in job.heads.values() if head.ready_at <= at]
        enough = overlap.waiting_that_matter(rules)
        waiting += claims.count_due(self._tx, due, at, enough) if due and enough > 1 else len(due)
        stale = any(head.ready_at < self._now - rules.misfire.grace for head in due)
        running = bool(job.running or job.wholes)
        return overlap.decide(
            rules, running=running, waiting=waiting, unattended=stale and not job.pool
        )

    def _reason_to_wait(self, job: Job, at: int, *, made: bool) -> int | None:
        """When to look again at a tick that is in another run's way, if it is too soon to tell."""
        if at > self._now:
            return at + CLAIM_AHEAD  # The ticker looks that far ahead.
        if job.running and not made and job.app in self._agenda.incomplete:
            return self._now + WHILE_INCOMPLETE
        return None

    def _overtake(self, job: Job, first_new: int) -> None:
        for tick in self._new[first_new:]:
            self._skips.add(job.id, tick.at, tick.at, WHY[Cancel.OVERTAKEN])
        del self._new[first_new:]
        running = runs.lock(
            self._tx, [*job.wholes, *(each.run_id for each in job.running.values())]
        )
        waiting = runs.lock_waiting(self._tx, job.id, BATCH, due_by=self._now)
        earlier = [run for run in running.values() if run.running and run.origin != ORIGIN_SHARD]
        earlier += [run for run in waiting if run.origin == ORIGIN_TICK]
        cancel(self._tx, earlier, Cancel.OVERTAKEN, self._now)
