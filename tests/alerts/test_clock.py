"""A leader whose clock jumps says so, and tells of the ticks that this has cost."""

import sys

from tests.alerts.watched import WatchedShop
from tests.harness import TICKWELL, Node
from tests.node.shop import HOUR, SECOND
from tests.waiting import wait_until


def test_a_wrong_clock_and_misfired_ticks_have_alerts(processes, sqlite_url, tmp_path):
    offset = tmp_path / "offset"
    node = Node(sqlite_url, log=tmp_path / "node.log")
    node.command[: len(TICKWELL)] = [sys.executable, "-m", "tests.clock_launcher", str(offset)]
    processes.programs.append(node)
    with WatchedShop(node.start()) as shop:
        shop.edit(schedule={"every_us": HOUR}, misfire={"policy": "MISFIRE_POLICY_SKIP"})
        offset.write_text("9000")
        assert "No leader" in shop.wait_for_alert("SKIPPING").detail
        (alert,) = wait_until(lambda: [each for each in node.api.ListAlerts().alerts if each.node])
        assert alert.node == node.address and abs(alert.clock_offset_us - 9000 * SECOND) <= SECOND
        assert "2h30m ahead" in alert.summary
