"""Ask for a review a minute after payment, from an asyncio service."""

import asyncio
from dataclasses import dataclass

from examples.database import send_mail
from tickwell import App, Duration, current_run

app = App("shop")


@dataclass
class Purchase:
    order_id: int
    email: str
    product: str


async def on_payment(purchase: Purchase, ask_after: Duration = "1m") -> None:
    # Payment providers repeat their notifications. The key keeps it to one run, and `unique_for`
    # goes on doing so for a week after that run has ended.
    once = ask_for_review.using(delay=ask_after, key=f"order-{purchase.order_id}", unique_for="7d")
    await once.asubmit(purchase)


@app.job(timeout="30s")
async def ask_for_review(purchase: Purchase) -> None:
    """Ask a customer what they think of their purchase."""
    # The run's id is the same on every attempt, so a retry cannot send a second mail.
    await asyncio.to_thread(
        send_mail,
        purchase.email,
        f"How do you like your {purchase.product}?",
        once_for=f"run-{current_run().id}",
    )
