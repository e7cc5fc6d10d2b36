"""Tickwell imports the `jobs.py` of every installed app."""

from examples.django_shop.models import leave_unpaid
from tickwell.django import app, outbox


@app.job(outbox=outbox)
def close_order(order_id: int) -> None:
    """Close an order unless it has been paid."""
    leave_unpaid(order_id, "closed")
