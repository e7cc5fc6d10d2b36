"""Close an order that is not paid within 30 minutes."""

from examples.database import transaction
from tickwell import App, Duration, Retry

app = App("shop")


def place_order(order_id: int, pay_within: Duration = "30m") -> None:
    with transaction() as db:
        db.execute("INSERT INTO orders VALUES (?, 'unpaid')", (order_id,))
        # Before the commit, so that no order is left without its deadline. If the commit fails
        # instead, the run finds no order and does nothing.
        close_order.using(delay=pay_within, key=f"order-{order_id}").submit(order_id=order_id)


def pay(order_id: int) -> bool:
    """False if the order was closed first."""
    paid = leave_unpaid(order_id, "paid")
    if paid:
        close_order.cancel(key=f"order-{order_id}")
    return paid


@app.job(retry=Retry(attempts=5))
def close_order(order_id: int) -> None:
    """Close an order unless it has been paid."""
    if leave_unpaid(order_id, "closed"):
        print(f"Closed order {order_id}.")


def leave_unpaid(order_id: int, state: str) -> bool:
    """A payment can arrive just as the run starts, too late to cancel it.

    Both sides change only an order that is still unpaid, so exactly one of them wins.
    """
    with transaction() as db:
        update = "UPDATE orders SET state = ? WHERE id = ? AND state = 'unpaid'"
        return db.execute(update, (state, order_id)).rowcount == 1
