"""The app that `tickwell dev` runs when it is given none. Copy it to start your own."""

import asyncio
import random

from tickwell import App, GiveUp, Retry, Snooze, current_run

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


@app.job(every="3s")
async def take_order() -> int:
    """Stands in for the shop's customers."""
    order_id = random.randrange(1000, 100_000)
    await charge_card.asubmit(order_id=order_id, failures=random.choice([0] * 8 + [1, 2]))
    await close_order.using(delay="10m", key=f"order-{order_id}").asubmit(order_id=order_id)
    return order_id


@app.job()
async def poll_payment(order_id: int) -> str:
    """Snoozes until the bank has an answer."""
    if current_run().snoozes < 10:
        print(f"The payment for order {order_id} is still pending.")
        raise Snooze("20s")
    return "paid"


@app.job(every="30s", retry=Retry(attempts=2, delays=["1s"]))
async def sync_warehouse() -> None:
    """Always fails, which makes dead letters and an alert."""
    print("Asking the warehouse for its stock.")
    if random.random() < 0.3:
        raise GiveUp(f"the warehouse does not know the product {random.randrange(100, 999)}")
    raise TimeoutError(f"the warehouse did not answer within {random.randrange(5, 9)} seconds")


@app.job(every="10s")
async def rebuild_index() -> None:
    """Takes longer than its period, so some of its ticks are skipped."""
    await _work("Indexed batch", steps=14)


@app.job()
async def refresh_prices() -> None:
    """Submits its own key, so its successor waits behind it."""
    await refresh_prices.using(key="all-prices", delay="30s").asubmit()
    await _work("Repriced category", steps=20)


@app.job(labels={"site": "warehouse"})
def print_label(order_id: int) -> None:
    """Waits for an executor with a printer."""
    print(f"Printing the label for order {order_id}.")


@app.job(cron="0 9 * * MON-FRI", zone="Europe/Berlin", timeout="1h")
def pay_suppliers() -> None:
    """Runs on working days."""
    print("Paid the invoices that were due.")


@app.job(cron="* * * * *")
async def export_orders() -> int:
    """The first of four jobs that depend on each other."""
    await _work("Exported page", steps=3)
    return random.randrange(200, 900)


@app.job(after=export_orders, shards=4)
async def sum_sales() -> int:
    """Is split into four shards."""
    await _work(f"Shard {current_run().shard} summed region", steps=2)
    return random.randrange(1000, 5000)


@app.job(after=export_orders)
async def count_refunds() -> int:
    """Runs beside sum_sales."""
    return random.randrange(10)


@app.job(after=[sum_sales, count_refunds])
async def send_report() -> None:
    """Gets the results of the jobs that it comes after."""
    print(f"Reporting on {current_run().parents}.")


async def _work(what: str, steps: int) -> None:
    for step in range(1, steps + 1):
        await asyncio.sleep(random.uniform(0.4, 1.4))
        print(f"{what} {step} of {steps}.")
        current_run().progress(step / steps, f"{what} {step} of {steps}")
