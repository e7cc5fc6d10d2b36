"""A customer of the web examples, which all have the same routes."""

import json

from tests.waiting import wait_until


def shop(browser):
    """Leaves order 1 to be closed, and pays for order 2."""

    def state(order_id):
        return json.loads(browser.get(f"/orders/{order_id}").text)["state"]

    assert browser.post("/orders?pay_within=50ms").status_code == 201
    assert browser.post("/orders").status_code == 201
    assert browser.post("/orders/2/payment").status_code == 200
    wait_until(lambda: state(1) == "closed", 60)
    assert browser.post("/orders/1/payment").status_code == 409
    assert state(2) == "paid"
