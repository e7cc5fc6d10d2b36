"""Jobs are found by text and condition, and shown with how they are doing and what is coming."""

import asyncio
import random
from collections import Counter

from sqlalchemy import update

from tests.node.shop import HOUR, ONCE, SECOND, in_sql, refused
from tests.waiting import wait_until
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.calls.charts import steps_over
from tickwell_scheduler.insight import coming_ticks
from tickwell_scheduler.insight.catalog import Entry
from tickwell_scheduler.jobs.definition import encode
from tickwell_scheduler.jobs.timing import schedule_of
from tickwell_scheduler.store import backlog, jobs, lanes
from tickwell_scheduler.store.tables import runs


def names(shop, *conditions, **fields):
    conditions = [f"JOB_CONDITION_{each}" for each in conditions]
    page = shop.api.SearchJobs(app=shop.app, conditions=conditions, **fields)
    return [each.job.name for each in page.jobs]


def test_jobs_are_found_by_text_and_by_condition(shop):
    daily = {"schedule": {"every_us": 24 * HOUR}, "description": "Große Sicherung, 100%"}
    puppet = shop.executor({"backup": daily, "job": ONCE, "mended": ONCE})
    shop.edit("script", program={"command": "echo secret"})
    for job, outcome in [("job", 1), ("job", 2), ("mended", 2), ("mended", 1)]:
        shop.submit(job)
        puppet.finish(puppet.take(), outcome)
    shop.cancel(shop.submit(delay_us=HOUR))
    shop.pause("backup")
    late = shop.submit("script", priority=3)
    back = update(runs).where(runs.c.id == late.run_id).values(ready_at=late.due_at_us - HOUR)
    in_sql(shop.node.db, lambda tx: tx.execute(back).close())

    assert names(shop, text=" GROSSE back ") == names(shop, text="0%") == ["backup"]
    assert names(shop, "NOT_PAUSED", "NOT_SCHEDULED", "FAILING") == ["job"]
    assert names(shop, "OVERDUE") == names(shop, "NO_EXECUTOR") == ["script"]
    every = shop.api.SearchJobs(app=shop.app).jobs
    for name, number in insight.JobCondition.items()[1:]:
        having = [each.job.name for each in every if number in each.conditions]
        assert names(shop, name.removeprefix("JOB_CONDITION_")) == having, name
    assert "secret" not in str(every)

    page = shop.api.SearchJobs(app=shop.app, limit=3)
    assert page.total == 4 and names(shop, cursor=page.next_cursor) == ["script"]
    shop.api.DeleteJob(app=shop.app, job="script", force=True)
    assert names(shop) == ["backup", "job", "mended"]
    with refused("INVALID_ARGUMENT", "1 to 200"):
        names(shop, limit=201)


def test_a_summary_has_the_latest_runs_and_the_backlog(shop):
    puppet = shop.executor({"job": ONCE | {"limit": 1}})
    made = shop.submit_many([{}, {}, {"key": "k"}, {}, {"priority": -1}, {"delay_us": HOUR}])
    puppet.finish(puppet.take(), started_at_us=SECOND, ended_at_us=3 * SECOND)
    puppet.finish(puppet.take(), pb.OUTCOME_FAILED, started_at_us=SECOND, ended_at_us=2 * SECOND)
    puppet.take()
    shop.submit(key="k", if_exists=2)
    summary = shop.api.GetJobSummary(app=shop.app, job="job").summary
    assert [(run.id, run.started_at_us) for run in summary.recent] == [
        *((made[1].run_id, SECOND), (made[0].run_id, SECOND))
    ]
    assert summary.backlog == insight.Backlog(
        waiting={"value": 4}, due={"value": 2}, running=1, first_ready_at_us=made[3].due_at_us
    )

    def count(tx):
        job = jobs.ids_by_name(tx, shop.app, ["job"])["job"]
        return backlog.by_job(tx, [lanes.lane_of(job)], backlog.EVER, budget=1)[job]

    assert in_sql(shop.node.db, count) == (1, True)


def test_a_graph_has_ancestors_and_descendants_but_no_cousins(lite):
    after = {"a": [], "b": ["a"], "cousin": ["a"], "job": ["a", "b"], "z": ["job"], "alone": []}
    lite.executor({job: {"after": {"jobs": each}} if each else {} for job, each in after.items()})
    graph = lite.api.GetJobGraph(app=lite.app, job="job").jobs
    assert [(each.name, each.depth, each.parents) for each in graph] == [
        *(("a", 0, []), ("b", 1, ["a"]), ("job", 2, ["a", "b"]), ("z", 3, ["job"]))
    ]


def test_the_coming_load_has_waiting_runs_and_ticks(shop):
    shop.edit("hourly", schedule={"cron": "0 * * * *", "zone": "UTC"}, start_at_us=1)
    shop.edit("paused", schedule={"every_us": HOUR})
    shop.pause("paused")
    made = shop.submit_many([{"delay_us": 3 * HOUR}, {"delay_us": 3 * HOUR, "priority": 2}, {}])
    shop.submit_many([{"delay_us": 99 * HOUR}, {"job": "paused", "delay_us": HOUR}])
    load = shop.api.GetComingLoad(app=shop.app, ahead_us=6 * HOUR, points=6)
    assert (load.step_us, load.due.value, load.partial_from_at_us) == (HOUR, 1, 0)
    assert [point.ticks for point in load.points] == [0] + [1] * 6
    hour = made[0].due_at_us // HOUR * HOUR
    assert {each.at_us: each.waiting for each in load.points if each.waiting} == {hour: 2}

    hasty = {"app": shop.app, "patience_us": 1}
    assert shop.api.GetComingLoad(**hasty).pending
    wait_until(lambda: shop.api.GetComingLoad(**hasty).points)


def test_counting_a_fixed_delays_ticks_leaves_it_a_fixed_delay(shop):
    """A job with nothing but a schedule shares its decoded definition with the count."""
    shop.edit("poll", schedule={"fixed_delay_us": HOUR})
    load = shop.api.GetComingLoad(app=shop.app, ahead_us=6 * HOUR, points=6)
    assert sum(point.ticks for point in load.points) > 1
    schedule = shop.api.GetJob(app=shop.app, job="poll").job.definition.schedule
    assert (schedule.fixed_delay_us, schedule.every_us) == (HOUR, 0)


def test_coming_ticks_are_those_that_the_schedules_give(monkeypatch):
    chance = random.Random(3)
    schedules = [{"every_us": seconds * SECOND} for seconds in (7, 60, 601, 7200)]
    schedules += [
        {"cron": cron, "zone": "Asia/Kathmandu"} for cron in ("*/20 3 * * * ?", "5 * * * *")
    ]
    for _ in range(10):
        now = 1_700_000_000 * SECOND + chance.randrange(24 * HOUR)
        steps = steps_over(now, now + chance.randint(1, 3) * HOUR, chance.choice([5, 60]))
        entries, wanted = [], Counter()
        for schedule in chance.choices(schedules, k=5):
            end = chance.choice([0, now + HOUR])
            definition = pb.JobDefinition(schedule=schedule, end_at_us=end)
            anchor, tick = now - chance.randrange(HOUR), now
            entries.append(Entry(0, "", "", (), False, anchor, "", None, encode(definition)))
            ticks = schedule_of(definition, anchor)
            while (tick := ticks.next_after(tick)) and tick < steps.stop:
                wanted[(tick - steps.start) // steps.step] += 1
        asyncio.run((coming := coming_ticks.ComingTicks(now, steps)).count(entries))
        assert coming.counts == [wanted[number] for number in range(len(steps))]

    monkeypatch.setattr(coming_ticks, "MOST_TICKS_WALKED", 5)
    minutely = encode(pb.JobDefinition(schedule={"cron": "* * * * *"}))
    asyncio.run(coming.count([entries[0]._replace(timing=minutely)]))
    assert now < coming.partial_from < now + HOUR // 10
