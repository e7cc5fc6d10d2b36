"""Publish a message to RabbitMQ when it is due, for teams that keep their consumers.

This takes the place of TTLs with a dead-letter exchange, and a message can be cancelled or moved.

A message is published at least once: if the broker's confirm is lost, the run is retried. Every
copy has the same `message_id`. A consumer deduplicates by inserting that id under a unique
constraint, in the transaction that does its work, and acknowledging a copy whose id is taken.
"""

import json
import os
from queue import SimpleQueue
from typing import Any

import pika

from tickwell import App, Duration, Retry, current_run

CONFIRM_SECONDS = 10

app = App("shop")


def publish_later(queue: str, message: dict[str, Any], *, delay: Duration, key: str) -> None:
    """Undo it with `publish.cancel(key=key)`."""
    publish.using(delay=delay, key=key).submit(routing_key=queue, message=message)


@app.job(retry=Retry(attempts=30, delay="1s", max_delay="5m"), timeout="30s")
def publish(routing_key: str, message: dict[str, Any], exchange: str = "") -> None:
    """Hand a message to RabbitMQ, and succeed only once the broker has confirmed it."""
    properties = pika.BasicProperties(
        message_id=f"tickwell-{current_run().id}",  # The same on every attempt.
        content_type="application/json",
        delivery_mode=pika.DeliveryMode.Persistent,
    )
    answers: SimpleQueue[object] = SimpleQueue()
    with pika.Connection(pika.URLParameters(os.environ["SHOP_AMQP_URL"])) as connection:
        channel = connection.channel()
        channel.confirm_delivery(lambda frame: answers.put(frame.method))
        # The broker also confirms a message that no queue takes. With `mandatory`, it returns
        # the message first.
        channel.add_on_return_callback(lambda _, method, *message: answers.put(method))
        body = json.dumps(message)
        channel.basic_publish(exchange, routing_key, body, properties, mandatory=True)
        answer = answers.get(timeout=CONFIRM_SECONDS)
    if not isinstance(answer, pika.spec.Basic.Ack):
        raise RuntimeError(f"RabbitMQ did not take the message: {answer}")
