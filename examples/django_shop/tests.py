"""The shop's own tests, which need no node: `manage test examples.django_shop.tests`."""

from django.test import TestCase

from examples.django_shop.jobs import close_order
from examples.django_shop.models import Order
from tickwell.testing import Kit


class OrderTests(TestCase):
    def setUp(self) -> None:
        self.tickwell = self.enterContext(Kit())

    def test_an_unpaid_order_is_closed_after_30_minutes(self) -> None:
        order_id = self.client.post("/orders").json()["id"]
        self.tickwell.assert_submitted(close_order, {"order_id": order_id}, delay="30m")
        self.tickwell.run_for("29m")
        self.assertEqual(Order.objects.get().state, "unpaid")
        self.tickwell.run_for("1m")
        self.assertEqual(Order.objects.get().state, "closed")
        self.assertEqual(self.client.post(f"/orders/{order_id}/payment").status_code, 409)

    async def test_paying_cancels_the_deadline(self) -> None:
        order_id = (await self.async_client.post("/orders")).json()["id"]
        await self.async_client.post(f"/orders/{order_id}/payment")
        self.tickwell.assert_submitted(close_order, state="cancelled")
        self.assertEqual(await self.tickwell.arun_for("1h"), [])
