"""Jobs are made, overridden, renamed, paused and deleted without a deploy."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Api
from tests.node.puppet import Puppet
from tests.node.shop import HOUR, SECOND, Shop, quick_retries, refused
from tests.node.test_schedules import FAST, NIGHTLY
from tests.waiting import wait_until
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb

SCRIPT = {"script": {"language": pb.LANGUAGE_SHELL, "source": "echo s3cret"}}


def test_an_override_outlasts_a_deploy_and_can_be_reset(shop):
    old = shop.executor({"job": {**NIGHTLY, "timeout_us": HOUR}})
    shop.apply(
        {"job": "job", "values": {"timeout_us": SECOND}, "set_fields": ["timeout_us", "schedule"]}
    )
    old.leave()
    new = shop.executor({"job": {**NIGHTLY, "timeout_us": 2 * HOUR, "description": "new"}})
    job = shop.job()
    assert job.definition == pb.JobDefinition(timeout_us=SECOND, description="new")
    assert (list(job.overridden), job.declared.timeout_us) == (["schedule", "timeout_us"], 2 * HOUR)
    shop.submit()
    assert new.take().timeout_us == SECOND

    (change,) = shop.apply({"job": "job", "reset_others": True})
    assert (change.before, change.after.definition) == (job, job.declared)
    assert shop.job().next_tick_at_us and not shop.job().overridden


def test_a_job_made_through_the_api_runs_another_jobs_handler(shop):
    executor = shop.executor({"report": {}}, threaded=["report"], threads=1)
    with refused("INVALID_ARGUMENT", "Did you mean 'report'?"):
        shop.edit("eu", handler="reprot")
    made = {"job": "eu", "mode": api.EDIT_MODE_CREATE}
    made["values"] = {"handler": "report", "arguments_json": '{"region":"eu"}', **FAST}
    assert not shop.apply(made)[0].HasField("before")
    start = executor.take()
    assert (start.job, start.handler, start.arguments_json) == ("eu", "report", '{"region":"eu"}')
    assert shop.job("eu").offered
    with refused("ALREADY_EXISTS", "'eu'"):
        shop.apply(made)
    with refused("NOT_FOUND", "Did you mean 'eu'?"):
        shop.apply({"job": "eux", "mode": api.EDIT_MODE_UPDATE})


def test_a_dry_run_and_a_refused_file_change_nothing_and_a_repeat_reports_no_change(shop):
    edits = [{"job": f"job{n}", "values": NIGHTLY} for n in range(3)]
    assert len(shop.apply(*edits, dry_run=True, request_id="a")) == 3
    with refused("INVALID_ARGUMENT", "Job 'bad'", "limit") as refusal:
        shop.apply(*edits, {"job": "bad", "values": {"limit": -1}})
    assert refusal.detail.item == 3
    assert not shop.api.ListJobs(app=shop.app).jobs
    assert len(shop.apply(*edits, request_id="a")) == len(shop.apply(*edits, request_id="a")) == 3
    assert not shop.apply(*edits)


def test_a_declaration_applied_ahead_of_its_deploy_is_no_override(lite):
    lite.apply({"job": "job", "declared": NIGHTLY})
    assert lite.job().next_tick_at_us
    lite.executor({"job": {"description": "deployed"}})
    assert lite.job().definition == pb.JobDefinition(description="deployed")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"jitter_us": SECOND}, "jitter has no effect without a schedule"),
        ({**FAST, "jitter_us": SECOND}, "less than every"),
        ({**NIGHTLY, "start_at_us": 9, "end_at_us": 8}, "end is before start"),
        ({"schedule": {"fixed_delay_us": 1}}, "fixed_delay is"),
        ({**NIGHTLY, "misfire": {"cap": 5}}, "only 'all'"),
        ({**NIGHTLY, "calendar": {"days": {"days_off": ["1/2/2027"]}}}, "YYYY-MM-DD"),
        ({**NIGHTLY, "calendar": {"name": "a\0b", "days": {}}}, "not a valid name"),
        ({**FAST, "calendar": {"name": "CN"}}, "zone"),
        ({"overlap": {"policy": pb.OVERLAP_POLICY_SKIP}, "limit": 2}, "only one run"),
        ({"shards": {"count": 1}}, "shards is 1"),
        ({"shards": {"broadcast": True}, "route": pb.ROUTE_FIRST}, "no effect on a broadcast"),
        ({"rate": {"count": 1}}, "rate"),
        ({"program": SCRIPT, "handler": "a"}, "Keep one"),
        ({"program": {"command": " "}}, "command is empty"),
        ({"program": {"http": {"url": "file:///etc/passwd"}}}, "http://"),
        ({"program": {"http": {"url": "http://a", "headers": {"A": "b\r\nC: d"}}}}, "one line"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_contradiction_is_refused(lite, values, words):
    with refused("INVALID_ARGUMENT", words):
        lite.edit(**values)


def test_only_an_administrator_writes_or_reads_a_program_and_only_a_willing_executor_gets_it(shop):
    operator = Api(shop.node.address, shop.node.token_for(f"{shop.app}:operate"))
    with refused("PERMISSION_DENIED", "admin"):
        shop.apply({"job": "job", "values": {"program": SCRIPT}}, api=operator)
    with refused("INVALID_ARGUMENT", "its own handler"):
        Puppet(shop.app, {"job": {"program": SCRIPT}}).connect(shop.node)
    shop.edit(program=SCRIPT)
    shop.edit("call", program={"http": {"url": "http://127.0.0.1:9/hooks/a"}})
    shop.apply({"job": "job", "values": {"timeout_us": HOUR}}, api=operator)
    with refused("PERMISSION_DENIED"):
        shop.apply({"job": "job", "reset_others": True}, api=operator)
    named = {"app": shop.app, "job": "job"}
    seen = (operator.GetJob(**named), operator.ListJobVersions(**named), operator.ListJobs())
    assert "s3cret" not in str(seen) and "s3cret" in str(shop.job())

    unwilling = shop.executor(
        {"job": {}}, allow_http=["http://127.0.0.1:9/hook", "http://127.0.0.1"]
    )
    shop.submit_many([{}, {"job": "call"}])
    shop.let_turns_pass()
    assert not unwilling.starts and not shop.job().offered
    willing = shop.executor({}, allow_scripts=True, allow_http=["http://127.0.0.1:9/hooks"])
    willing.take(2)
    assert willing.programs["job"] == pb.Program(**SCRIPT)


def test_versions_are_kept_newest_first_and_one_can_be_applied_again(shop):
    for number in range(52):
        shop.apply({"job": "job", "values": {"program": {"command": f"v{number + 1}"}}}, note="why")
    versions = shop.api.ListJobVersions(app=shop.app, job="job").versions
    assert [each.number for each in versions] == list(range(52, 2, -1))
    old = versions[-1]
    assert (old.note, old.author) == ("why", "TICKWELL_ADMIN_TOKEN")
    shop.apply(
        {"job": "job", "values": old.values, "set_fields": old.set_fields, "reset_others": True}
    )
    assert shop.job().definition.program.command == "v3"


def test_a_renamed_job_keeps_its_runs_and_settings_through_a_rolling_deploy(shop):
    old = shop.executor({"old": NIGHTLY})
    shop.edit("old", timeout_us=HOUR, overlap={"policy": pb.OVERLAP_POLICY_ALLOW})
    before = shop.submit("old", key="a", delay_us=HOUR)
    early, clash = shop.submit_many([{"key": key, "delay_us": HOUR} for key in "ba"])
    new = shop.executor({"job": NIGHTLY}, was={"job": ["old"]})
    old.connect(shop.node)

    (job,) = shop.api.ListJobs(app=shop.app).jobs
    assert (job.name, list(job.former_names), job.definition.timeout_us) == ("job", ["old"], HOUR)
    assert [shop.get(key).id for key in "ab"] == [before.run_id, early.run_id]
    assert "merged" in shop.get(clash).error
    assert not shop.submit("old", key="b").created
    shop.submit_many([{"job": "old"}, {}])
    assert (old.take().handler, new.take().handler) == ("old", "")


def test_a_former_name_that_is_dropped_can_be_used_again(lite):
    lite.executor({"job": {}}, was={"job": ["old"]}).leave()
    lite.executor({"job": {}, "old": {}})
    assert [job.name for job in lite.api.ListJobs(app=lite.app).jobs] == ["job", "old"]


def test_deleting_needs_force_for_unfinished_runs_and_discards_none_silently(shop):
    executor = shop.executor({"handler": {}}, slots=1)
    shop.edit(handler="handler", **quick_retries(3))
    shop.edit("child", after={"jobs": ["job"]})
    runs = shop.submit_many([{}] * 1200)
    start = executor.take()
    for job, words in (("handler", "live executor"), ("job", "'child'")):
        with refused("FAILED_PRECONDITION", words):
            shop.api.DeleteJob(app=shop.app, job=job, force=True)
    shop.api.DeleteJob(app=shop.app, job="child")
    with refused("FAILED_PRECONDITION", "force"):
        shop.api.DeleteJob(app=shop.app, job="job")
    shop.api.DeleteJob(app=shop.app, job="job", force=True)
    executor.finish(start, pb.OUTCOME_FAILED)

    assert {shop.wait(run).error for run in (runs[0], runs[-1])} == {"Its job was deleted."}
    assert [job.name for job in shop.api.ListJobs(app=shop.app).jobs] == ["handler"]
    shop.edit(handler="handler")
    assert not shop.runs(job="job") and not executor.starts


def test_a_paused_app_starts_nothing_and_resuming_it_leaves_single_pauses(shop):
    executor = shop.executor({"job": {}, "held": {}})
    shop.pause("held")
    shop.api.UpdateApp(app=shop.app, paused=True)
    late = shop.executor({"late": FAST})
    shop.submit_many([{}, {"job": "held"}])
    shop.let_turns_pass()
    assert not executor.starts and not late.starts and shop.job("late").app_paused
    shop.api.UpdateApp(app=shop.app, paused=False)
    late.take()
    assert [start.job for start in wait_until(lambda: list(executor.starts))] == ["job"]


def test_in_staging_new_schedules_start_paused_and_stay_as_they_are_then_set(lite):
    lite.api.UpdateApp(app=lite.app, pause_new_schedules=True)
    lite.executor({"job": NIGHTLY, "plain": {}}).leave()
    assert (lite.job().paused, lite.job("plain").paused) == (True, False)
    lite.resume()
    lite.executor({"job": FAST}).take()
    assert api.App(name=lite.app, pause_new_schedules=True) in lite.api.ListApps().apps


def test_a_kill_reaches_an_executor_that_was_away_and_progress_shows_meanwhile(shop):
    executor = shop.executor({"job": quick_retries(3)})
    run = shop.submit()
    start = executor.take()
    progress = {"fraction": 0.5, "message": "half"}
    executor.report(progress=[{"attempt_id": start.attempt_id, "progress": progress}])
    wait_until(lambda: shop.get(run).progress == pb.Progress(**progress))
    executor.finish(start, pb.OUTCOME_FAILED)
    start = executor.take()
    assert not shop.get(run).HasField("progress")

    executor.disconnect()
    shop.cancel(run, kill=True)
    assert list(executor.connect(shop.node).stop_attempt_ids) == [start.attempt_id]
    assert (shop.state(run), shop.get(run).progress.stopping) == ("running", True)
    executor.finish(start, pb.OUTCOME_KILLED)
    assert (shop.state(run), shop.get(run).error) == ("cancelled", "It was killed.")


def test_a_token_for_a_former_name_still_reaches_the_jobs_runs(lite):
    caller = Api(lite.node.address, lite.node.token_for(f"{lite.app}:submit:old"))
    run = lite.submit("old", delay_us=HOUR)
    lite.executor({"job": {}}, was={"job": ["old"]})
    assert [each.id for each in caller.ListRuns().runs] == [run.run_id]
    assert caller.CancelRun(run={"id": run.run_id, "job": "old"}).effect == api.EFFECT_CANCELLED


def test_a_program_cannot_be_renamed_away_by_others_than_an_administrator(lite):
    lite.edit("backup", program=SCRIPT)
    operator = Api(lite.node.address, lite.node.token_for(f"{lite.app}:operate"))
    with refused("INVALID_ARGUMENT", "only an admin"):
        lite.apply({"job": "job", "declared": {}, "was": ["backup"]}, api=operator)
    with refused("INVALID_ARGUMENT", "only an admin"):
        Puppet(lite.app, {"job": {}}, was={"job": ["backup"]}).connect(lite.node)


def test_many_jobs_are_renamed_at_once_and_renaming_again_changes_nothing(lite):
    lite.executor({f"old{n}": {} for n in range(45)}).leave()
    lite.executor(
        {f"new{n}": {} for n in range(45)}, was={f"new{n}": [f"old{n}"] for n in range(45)}
    )
    assert {job.name[:3] for job in lite.api.ListJobs(app=lite.app).jobs} == {"new"}
    again = {"job": "newer", "declared": {}, "was": ["new0"]}
    assert (len(lite.apply(again)), len(lite.apply(again))) == (1, 0)


def test_a_tick_keeps_its_due_time_and_arguments_when_it_is_moved_or_made_up(lite):
    lite.edit(schedule={"every_us": 100_000}, arguments_json='{"a":1}')
    record = wait_until(lambda: lite.runs(states=[pb.RUN_STATE_SKIPPED]))[0]
    tick = lite.runs()[0]
    lite.reschedule(tick.id, delay_us=HOUR)
    assert lite.get(tick.id).due_at_us == tick.due_at_us
    retry = lite.api.RetryRun(run=lite.selector(record.id)).run
    assert lite.get(retry).arguments_json == '{"a":1}'
    lite.api.DeleteJob(app=lite.app, job="job", force=True)
    with refused("FAILED_PRECONDITION", "deleted"):
        lite.api.RetryRun(run=lite.selector(tick.id))


def test_edits_that_race_keep_each_others_overrides_whatever_other_apps_do(shop):
    shop.edit(description="first")
    with Shop(shop.node, f"{shop.app}-other") as other, ThreadPoolExecutor(4) as threads:
        for number in range(1, 8):
            calls = [
                threads.submit(shop.edit, limit=number),
                threads.submit(other.edit, limit=number),
                threads.submit(shop.edit, timeout_us=number * HOUR),
            ]
            for call in calls:
                call.result()
            definition = shop.job().definition
            assert (definition.limit, definition.timeout_us) == (number, number * HOUR)
