"""The app that `tickwell dev` runs when it is given none. Copy it to start your own."""

from tickwell import App, Retry, current_run

app = App("shop")


@app.job(retry=Retry(attempts=5))
async def close_order(order_id: int) -> dict[str, int]:
    """Closes an order that was not paid in time."""
    print(f"Order {order_id} was not paid in time, so it is closed.")
    return {"closed": order_id}


@app.job(cron="*/5 * * * * ?", zone="UTC")
def check_stock() -> None:
    """Ticks every five seconds."""
    print(f"Checked the stock for the tick at {current_run().due_at:%H:%M:%S %Z}.")


@app.job(retry=Retry(delays=["1s", "2s"]))
def charge_card(order_id: int, failures: int = 2) -> str:
    """Fails twice and then works. With failures=3 it runs out of attempts."""
    attempt = current_run().attempt
    print(f"Charging the card for order {order_id}, attempt {attempt}.")
    if attempt <= failures:
        raise ConnectionError("the payment gateway did not answer")
    return "charged"
