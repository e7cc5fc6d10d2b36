"""FastAPI and async SQLAlchemy, with the executor and its relay inside the web process."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine

from examples.orders import Base, Order, leave_unpaid
from tickwell import App
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox

engine = create_async_engine(os.environ.get("SHOP_DB_URL", "sqlite+aiosqlite:///shop.db"))
Session = async_sessionmaker(engine)

app = App("shop")
outbox = SQLAlchemyOutbox(app, Base.metadata, engine)


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with engine.begin() as connection:
        await connection.run_sync(Base.metadata.create_all)
    async with app.executor():
        yield
    await engine.dispose()


web = FastAPI(lifespan=lifespan)


@web.post("/orders", status_code=201)
async def place_order(pay_within: str = "30m") -> dict[str, int]:
    async with Session.begin() as session:
        session.add(order := Order())
        await session.flush()
        deadline = close_order.in_transaction(session).using(
            delay=pay_within, key=f"order-{order.id}"
        )
        await deadline.asubmit(order_id=order.id)
        return {"id": order.id}


@web.post("/orders/{order_id}/payment")
async def pay(order_id: int) -> dict[str, str]:
    async with engine.begin() as connection:
        if not (await connection.execute(leave_unpaid(order_id, "paid"))).rowcount:
            raise HTTPException(409, "The order is not waiting for payment.")
        await close_order.in_transaction(connection).acancel(key=f"order-{order_id}")
    return {"state": "paid"}


@web.get("/orders/{order_id}")
async def show_order(order_id: int) -> dict[str, str]:
    async with Session() as session:
        if order := await session.get(Order, order_id):
            return {"state": order.state}
    raise HTTPException(404)


@app.job(outbox=outbox)
async def close_order(order_id: int) -> None:
    """Close an order unless it has been paid."""
    async with Session.begin() as session:
        await session.execute(leave_unpaid(order_id, "closed"))
