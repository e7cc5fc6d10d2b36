"""Jobs, apps and calendars, managed through the client."""

from datetime import UTC, date, datetime

import pytest

from tickwell import (
    AsyncClient,
    Calendar,
    Client,
    Http,
    InvalidInput,
    JobSpec,
    KeyExists,
    NotFound,
    Script,
    Submission,
    WrongState,
)
from tickwell.v1 import scheduler_pb2 as api

NIGHTLY = {"cron": "0 2 * * *", "zone": "UTC"}


def test_a_job_made_through_the_api_runs_a_declared_handler(shop):
    made = shop.create_job("greet", handler="echo", arguments={"to": "you"})
    assert (made.declared, made.offered) == (None, True)
    assert shop.wait(shop.trigger("greet"), timeout=20).result == {"to": "you"}
    with pytest.raises(KeyExists):
        shop.create_job("greet", handler="echo")
    with pytest.raises(InvalidInput, match="Did you mean 'echo'"):
        shop.edit_job("greet", handler="ecko")
    shop.submit("greet", delay="1h")
    with pytest.raises(WrongState):
        shop.delete_job("greet")
    shop.delete_job("greet", force=True)
    with pytest.raises(NotFound):
        shop.job("greet")


def test_an_edit_changes_only_what_it_names(client):
    client.apply_jobs([JobSpec("work", declared={**NIGHTLY, "timeout": "1h", "limit": 1})])
    with pytest.raises(InvalidInput, match="every cannot be taken away.*It has a cron"):
        client.edit_job("work", every=None)
    with pytest.raises(InvalidInput, match="error_contains is empty"):
        client.retry_all(error_contains="")
    client.submit_many([Submission("work", delay="1d")], request_id="mine")
    with pytest.raises(InvalidInput, match="request_id 'mine'"):
        client.submit_many([Submission("work", {"n": 1})], request_id="mine")
    assert client.edit_job("work", zone="Asia/Tokyo").cron == "0 2 * * *"
    assert client.edit_job("work", every="1h", dry_run=True).cron is None
    job = client.edit_job("work", cron="0 3 * * *", timeout=None)
    assert job.overrides == {"cron": "0 3 * * *", "zone": "Asia/Tokyo", "timeout": None}
    assert job.options == {"cron": "0 3 * * *", "zone": "Asia/Tokyo", "limit": 1}
    assert client.edit_job("work", cron=None).next_tick_at is None
    assert client.reset_job("work").options == job.declared


def test_versions_and_rollback(client):
    client.create_job("tidy", script=Script("print(1)", "python"), note="first")
    assert client.edit_job("tidy", http=Http("http://127.0.0.1:1/", method="get")).script is None
    for _ in range(2):
        assert client.rollback("tidy", 1, request_id="once").script == Script("print(1)", "python")
    notes = [(each.number, each.note) for each in client.job_versions("tidy")]
    assert notes == [(3, "Back to version 1."), (2, None), (1, "first")]
    with pytest.raises(NotFound, match="It has 1 to 3"):
        client.rollback("tidy", 4)
    with pytest.raises(WrongState, match="nothing would be left"):
        client.reset_job("tidy")


def test_one_bad_job_applies_no_job_and_no_calendar(client):
    calendars = {"office": Calendar(days_off=date(2030, 1, 1))}
    good = JobSpec("good", {**NIGHTLY, "command": "true", "calendar": "office"})
    for bad in ({"cron": "0 25 * * *", "zone": "UTC"}, {"limit": "many"}):
        with pytest.raises(InvalidInput, match="Job 'bad'.*Nothing was stored") as refusal:
            client.apply_jobs([good, JobSpec("bad", bad)], calendars=calendars)
        assert refusal.value.item == 1
    for bad in ({"CN": calendars["office"]}, {"other": Calendar("Chna")}):
        with pytest.raises(InvalidInput, match="Calendar '.*Nothing was stored"):
            client.apply_jobs([good], calendars=calendars | bad)
    assert (client.calendars(), len(client.jobs())) == ({}, 1)
    changes = client.apply_jobs([good], calendars=calendars)
    assert (changes.jobs[0].before, changes.calendars[0].after) == (None, calendars["office"])
    assert not client.apply_jobs([good], calendars=calendars)


async def test_apps_and_calendars(node, app_name):
    async with AsyncClient(app_name, url=node.address, token=node.token) as client:
        await client.put_calendar("office", Calendar(days_off="2030-01-02..2030-01-04"))
        after = datetime(2030, 1, 1, tzinfo=UTC)
        ticks = await client.preview(**NIGHTLY, calendar="office", after=after, count=2)
        assert [tick.day for tick in ticks] == [1, 5]
        await client.delete_calendar("office")
        assert await client.calendars() == {}

        await client.pause_new_schedules()
        assert (await client.create_job("nightly", command="true", **NIGHTLY)).paused
        assert await client.pause_app() in await client.apps()
        assert (await client.resume("nightly")).app_paused
        await client.resume_app()
        assert (await client.job("nightly")).next_tick_at


def test_a_job_that_was_never_declared_can_be_taken_as_having_no_runs(client):
    with pytest.raises(NotFound):
        client.cancel("new", key="k")
    assert client.cancel("new", key="k", accept_undeclared=True) == "not_found"
    assert client.reschedule("new", key="k", delay=1, accept_undeclared=True) == "not_found"


def test_applying_reads_only_the_jobs_that_it_names(node, app_name):
    with Client(app_name, url=node.address, token=node.token) as client:
        client.apply_jobs([JobSpec(name, declared={}) for name in ("first", "other", "third")])
        client.apply_jobs([JobSpec("second", declared={}, was=["first"])])

        def listed(**fields):
            page = client.call(api.ListJobsRequest(**fields), api.ListJobsResponse)
            return [job.name for job in page.jobs]

        assert listed(app=app_name, names=["third", "first", "absent"]) == ["second", "third"]
        assert listed(app=app_name, names=["absent"]) == []
        for bad in ({"names": ["x"]}, {"app": app_name, "names": ["x"] * 1001}):
            with pytest.raises(InvalidInput):
                listed(**bad)
        with pytest.raises(InvalidInput, match="Did you mean 'other'"):
            client.apply_jobs([JobSpec("othre", {"limit": 1})])

        edit = api.JobEdit(job="other", paused=True)
        request = api.ApplyJobsRequest(request_id="once", app=app_name, edits=[edit])
        answers = [client.call(request, api.ApplyJobsResponse) for _ in range(2)]
        assert [answer.names_only for answer in answers] == [False, True]
