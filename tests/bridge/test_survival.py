"""No result is lost and no run repeated, whatever is killed. Each run may be tried three times."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bridge.rig import Service, listening, start_bridge
from tests.bridge.stand_in import ACCESS_TOKEN
from tests.node.puppet import Puppet
from tests.node.shop import HOUR, quick_retries
from tests.waiting import wait_until
from tickwell_admin.xxl_job.bridge.memos import Target
from tickwell_admin.xxl_job.bridge.settings import Tokens

pytestmark = pytest.mark.xdist_group("bridge")


def test_bridges_and_the_leader_come_and_go_while_runs_last(processes, own_node):
    bridges = [start_bridge(processes, own_node, wait=False) for _ in range(2)]
    first, second = map(listening, bridges)
    with Service(own_node, "shop") as service, ThreadPoolExecutor() as pool:
        executor = service.stand_in(first)
        service.define(**quick_retries(3))
        runs, orders = [], []
        for _ in range(5):
            runs.append(service.submit())
            orders.append(executor.take())
            executor.write(orders[-1], "begun\n")
        wait_until(lambda: all(service.log(run) for run in runs))

        # A balancer spreads calls over both. The first goes on speaking, and hears of the result.
        executor.register(second)
        wait_until(lambda: "speaks for that executor" in second.output)
        executor.write(orders[0], "ended\n")
        executor.finish(second, orders[0])
        assert service.state(runs[0]) == "succeeded"

        # The second takes over, and can stop what the first started.
        first.kill()
        service.cancel(runs[1], kill=True)
        wait_until(lambda: executor.kills == [orders[1]], 40)
        executor.finish(second, orders[1], 500)

        # A result is not acknowledged while there is no leader to store it.
        own_node.kill()
        answer = pool.submit(executor.finish, second, orders[2])
        wait_until(lambda: second.output.rpartition("Connected")[2].count("no leader"))
        assert not answer.done()
        own_node.start()
        assert answer.result(60)["code"] == 200

        # With no bridge left, a new one takes results and gives work before any heartbeat.
        assert second.stop() == 0
        runs.append(service.submit())
        executor.finish(listening(first.launch()), orders[3])
        orders.append(executor.take())
        assert orders[5]["jobId"] != orders[4]["jobId"]
        for order in orders[4:]:
            executor.write(order, "ended\n")
            executor.finish(first, order)

        assert [service.outcomes(run) for run in runs] == [
            ["killed" if run is runs[1] else "succeeded"] for run in runs
        ]
        assert executor.orders == orders
        wait_until(lambda: {service.log(runs[0]), service.log(runs[4])} == {"begun\nended\n"})
    assert "Traceback" not in processes.outputs()


def test_a_listed_executor_that_stalls_restarts_and_dies(processes, node, app_name):
    with Service(node, app_name) as service:
        executor = service.stand_in(form="3.5")  # It never registers, so its form is unknown.
        bridge = start_bridge(
            processes,
            node,
            *("--executor", f"{app_name}={executor.url}", "--network", "127.0.0.2"),
            *("--lost-after", "2s", "--call-timeout", "1s"),
        )
        service.define(**quick_retries(3))
        service.wait_for(executor.url)
        assert "--network" in executor.register(bridge)["msg"]

        executor.answering_runs.clear()
        stalled = service.submit()
        order = executor.take()
        wait_until(lambda: "may have started" in bridge.output)
        executor.answering_runs.set()
        executor.finish(bridge, order)
        assert (service.outcomes(stalled), executor.orders) == (["succeeded"], [order])

        service.define(**quick_retries(2))
        run = service.submit()
        executor.take()
        executor.running.clear()  # As after a restart on the same address.
        last = executor.take()
        executor.stop()
        assert service.outcomes(run) == ["lost", "lost"]
        assert "its executor is gone" in service.get(run).error

        executor.finish(bridge, last)  # It had kept the result on disk.
        assert service.outcomes(run) == ["lost", "succeeded"]


def test_an_address_that_no_bridge_vouched_for_is_never_called(bridge, service):
    victim, genuine = service.stand_in(), service.stand_in()
    for executor, token in ((victim, "a-guess"), (genuine, ACCESS_TOKEN)):
        memo = Target.sealed(Tokens(token, {}), service.app, executor.url).encode()
        durable = {"speaker": "other", "grace_us": HOUR, "memo": memo}
        puppet = Puppet(service.app, {}, name=executor.url, durable=durable)
        puppet.connect(service.node)
        puppet.disconnect()
    wait_until(lambda: genuine.tokens_seen)
    service.wait_for(genuine.url)
    assert not victim.tokens_seen
