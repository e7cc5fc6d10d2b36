"""Flask and SQLAlchemy: an order and its deadline commit together, through the outbox."""

import os

from flask import Flask, abort, request
from sqlalchemy import create_engine
from sqlalchemy.orm import sessionmaker

from examples.orders import Base, Order, leave_unpaid
from tickwell import App
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox

engine = create_engine(os.environ.get("SHOP_DB_URL", "sqlite:///shop.db"))
Session = sessionmaker(engine)

web = Flask(__name__)
app = App("shop")
outbox = SQLAlchemyOutbox(app, Base.metadata, engine)


@web.cli.command("create-tables")
def create_tables() -> None:
    Base.metadata.create_all(engine)


@web.post("/orders")
def place_order() -> tuple[dict[str, int], int]:
    with Session.begin() as session:
        session.add(order := Order())
        session.flush()
        close_order.in_transaction(session).using(
            delay=request.args.get("pay_within", "30m"), key=f"order-{order.id}"
        ).submit(order_id=order.id)
        return {"id": order.id}, 201


@web.post("/orders/<int:order_id>/payment")
def pay(order_id: int) -> dict[str, str]:
    with Session.begin() as session:
        if not session.connection().execute(leave_unpaid(order_id, "paid")).rowcount:
            abort(409, "The order is not waiting for payment.")
        close_order.in_transaction(session).cancel(key=f"order-{order_id}")
    return {"state": "paid"}


@web.get("/orders/<int:order_id>")
def show_order(order_id: int) -> dict[str, str]:
    with Session() as session:
        return {"state": (session.get(Order, order_id) or abort(404)).state}


@app.job(outbox=outbox)
def close_order(order_id: int) -> None:
    """Close an order unless it has been paid."""
    with Session.begin() as session:
        session.execute(leave_unpaid(order_id, "closed"))
