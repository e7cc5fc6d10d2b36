"""The commands that find out why something has not run, and that act on many runs."""

from tests.node.shop import ONCE, Shop
from tests.waiting import wait_until
from tickwell import Client
from tickwell.v1 import types_pb2 as pb


def test_from_a_stuck_run_to_its_cause_and_back(tickwell, node, app_name):
    with Shop(node, app_name) as shop:
        puppet, app = shop.executor({"job": ONCE}), f"--app {app_name}"
        shop.submit_many([{}, {}])
        for start in puppet.take(2):
            puppet.finish(start, pb.OUTCOME_FAILED, error=f"No order {start.run_id}")
        assert "failing  0 of 2" in tickwell(f"jobs search JOB --only failing {app}").out
        assert tickwell(f"jobs search --only faling {app}").failed_with("'failing'", 2)
        assert "No order *" in tickwell(f"runs errors {app}").out
        (group,) = tickwell(f"runs errors {app} --json").json["groups"]

        assert "holds 0 attempts" in tickwell(f"executors drain {puppet.name} --wait").out
        assert tickwell(f"executors show {puppet.name}").out.endswith("\njob\n")
        wait_until(lambda: "drained" in tickwell(f"executors {app}").out)
        assert "2 runs" in tickwell(f"runs retry --all --error-group {group['id']} {app}").out
        assert "No failed run" in tickwell(f"runs errors {app}").err
        shown = tickwell(f"runs show {shop.runs()[-1].id}").out
        assert "is drained" in shown and "1 due run of its job will go first" in shown
        assert tickwell(f"executors resume {puppet.name}").code == 0
        puppet.take(2)
        assert tickwell(f"executors drain {puppet.name}x").failed_with("Did you mean")

        shop.submit_many([{"delay_us": 10**10}] * 3)
        assert "3 runs" in tickwell(f"runs reschedule --all --delay 1d {app}").out
        assert tickwell("runs cancel --all --state waiting").failed_with("every app", 2)
        assert tickwell(f"runs cancel 7 --all {app}").failed_with("either", 2)
        assert tickwell(f"runs cancel --all --created-before '1h ago' {app}").out == (
            "Cancelled 0 runs.\n"
        )
        killed = tickwell(f"runs kill --all --job {app_name}/job --json").json
        assert killed == {"cancelled": 3, "already_started": 2}
        counts = tickwell(f"runs count {app} --state failed,cancelled --json").json
        assert {state: each["value"] for state, each in counts.items()} == {
            "failed": 2,
            "cancelled": 3,
        }


def test_any_number_of_keys_are_cancelled_once(node, app_name):
    with Client(app_name, url=node.address, token=node.token) as client:
        client.submit("job", key="1000", accept_undeclared=True)
        for _ in range(2):
            effects = client.cancel_keys("job", map(str, range(1001)), request_id="once")
            assert effects == ["not_found"] * 1000 + ["cancelled"]


def test_retention_is_shown_set_and_reset(tickwell):
    assert tickwell("retention set --failed 0s").failed_with("at least an hour", 2)
    assert tickwell("retention set --failed 5m").failed_with("between an hour", 2)
    assert tickwell("retention set --failed 90d --json").json["stored"] == ["failed"]
    assert tickwell("retention").out.count("the leader's flag") == 1
    assert tickwell("retention reset --json").json["failed"] == 30 * 86400
