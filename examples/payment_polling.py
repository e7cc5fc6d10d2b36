"""Ask a payment provider about a payment, less and less often, and give up after six checks."""

from examples.database import transaction
from tickwell import App, GiveUp, Snooze, current_run

app = App("shop")

# The wait before each check.
LADDER = ["15s", "30s", "1m", "2m", "5m", "10m"]


def watch_payment(order_id: int) -> int:
    """Gives the id of the run."""
    return check_payment.using(delay=LADDER[0], key=f"order-{order_id}").submit(order_id).id


@app.job(timeout="20s")
def check_payment(order_id: int) -> str:
    """Check whether an order has been paid."""
    # "Not yet" is no failure, so it is a snooze. That leaves the attempts for real errors, such
    # as a provider that is down.
    checks = current_run().snoozes + 1
    if provider_says_paid(order_id):
        return f"paid at check {checks}"
    if checks >= len(LADDER):
        raise GiveUp(f"Order {order_id} is still unpaid after {checks} checks.")
    raise Snooze(LADDER[checks])


def provider_says_paid(order_id: int) -> bool:
    """Stands in for a call to the provider."""
    with transaction() as db:
        query = "SELECT 1 FROM orders WHERE id = ? AND state = 'paid'"
        return db.execute(query, (order_id,)).fetchone() is not None
