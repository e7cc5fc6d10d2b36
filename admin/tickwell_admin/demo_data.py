"""What an operator would have set up beside the demo app, so that every page has something."""

from datetime import UTC, datetime, timedelta

from tickwell import Calendar, Client, Script, Submission

_CALENDAR, _TOKEN = "bank-days", "checkout"
_FIRST_SCRIPT = """#!/bin/sh
# Reports how full the disk is.
df -h .
"""
_SECOND_SCRIPT = """#!/bin/sh
# Reports how full the disk is, and fails if it is nearly full.
df -h .
used=$(df -P . | awk 'NR == 2 { print $5 + 0 }')
if [ "$used" -ge 99 ]; then
    echo "Only $((100 - used))% is left." >&2
    exit 1
fi
"""


def furnish(client: Client) -> None:
    """Only once, so that what a visitor has changed since stays."""
    if any(token.name == _TOKEN for token in client.tokens()):  # Even a revoked one is listed.
        return
    client.create_token(_TOKEN, "shop:submit")
    closed = datetime.now(UTC).date() + timedelta(days=3)
    client.put_calendar(_CALENDAR, Calendar(days_off=f"{closed}..{closed + timedelta(days=1)}"))
    client.edit_job("pay_suppliers", calendar=_CALENDAR, note="Keep to the days the bank is open.")
    client.create_job("check_disk", script=Script(_FIRST_SCRIPT), every="1m")
    client.edit_job(
        "check_disk", script=Script(_SECOND_SCRIPT), note="Fail when it is nearly full."
    )
    client.submit_many(
        [
            *(Submission(job) for job in ("export_orders", "sync_warehouse", "check_disk")),
            Submission("refresh_prices", key="all-prices"),
            Submission("print_label", {"order_id": 42}, key="label-42"),
            Submission("poll_payment", {"order_id": 42}, key="payment-42"),
            Submission("close_order", {"order_id": 42}, key="order-42", delay="30m"),
            *(Submission("charge_card", {"order_id": n, "failures": 3}) for n in (17, 23, 31)),
        ]
    )
    client.create_user("on-call", {"shop": "operator"})
    client.create_user("support", {"*": "viewer"})
