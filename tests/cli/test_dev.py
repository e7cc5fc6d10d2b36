"""`tickwell dev` follows the project's code as it is edited."""

import os

import pytest

from tests.cli.test_starting import start_dev
from tests.waiting import wait_until
from tickwell import Client
from tickwell_admin.cli.tethered import Tethered

SHOP = """
import tickwell
from prices import PRICE
app = tickwell.App("shop")
app.job(lambda: PRICE, name="price", labels={"region": "eu"})
"""


def test_it_reloads_on_a_save_and_waits_out_a_syntax_error(processes, tmp_path, no_settings):
    prices = tmp_path / "prices.py"
    prices.write_text("PRICE = 1")
    (tmp_path / "shop.py").write_text(SHOP)
    dev = start_dev(processes, tmp_path, "shop:app", "--label", "region=eu")
    with Client("shop", url=dev.address) as client:
        assert client.wait(client.submit("price"), timeout=60).result == 1

        prices.write_text("PRICE = (")
        wait_until(lambda: "when you save" in dev.output.partition("SyntaxError")[2], 60)
        wait_until(lambda: all(e.draining or not e.connected for e in client.status().executors))
        waiting = client.submit("price")

        prices.write_text("PRICE = 2")
        assert client.wait(waiting, timeout=60).result == 2
    assert "Reloading: prices.py changed." in dev.output
    assert dev.stop() == 0


def test_a_child_that_cannot_be_started_leaves_no_pipe_open():
    before = len(os.listdir("/dev/fd"))
    with pytest.raises(OSError):
        Tethered(["x" * 3_000_000], {})
    assert len(os.listdir("/dev/fd")) <= before
