"""What each page takes for granted before its first block, and what must be so after its last.

Each is a generator named after its page, which is followed at the `yield`.
"""

import asyncio
import os
import shutil
from datetime import timedelta

from tests.harness import TICKWELL
from tests.node.puppet import Puppet
from tests.servers import free_port
from tests.waiting import wait_until

IMPORTS = """
import asyncio, time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from tickwell import *

app = App("shop")
"""
SHOP = """
from tickwell import App

app = App("shop")

@app.job
def close_order(order_id: int): ...

@app.job
def charge_card(order_id: int): ...

@app.job
def poll_stock(): ...

@app.job
def report(region: str): ...

@app.job(cron="0 2 * * *", zone="Asia/Shanghai", timeout="1h")
def backup(): ...
"""


def runs(reader, **filters):
    return list(reader.names["app"].client.runs(**filters))


def with_shop(reader):
    reader.write("shop.py", SHOP)
    reader.shell("tickwell apply shop:app")


def alone(reader):
    """A job's bare name will do only if the token reaches no other app that has it."""
    os.environ["TICKWELL_TOKEN"] = reader.node.token_for(f"{reader.app_name}:admin")


def usual(reader):
    with_shop(reader)
    yield


def readme(reader):
    yield
    assert [run.state for run in runs(reader, key="order-42")] == ["cancelled"]


def jobs(reader):
    reader.python("prices = SimpleNamespace(reload=lambda: asyncio.sleep(0))")
    yield
    reader.python("with app.executor(): run = app.client.wait(close_order.submit(1), timeout=60)")
    assert reader.names["run"].state == "succeeded"


def cli(reader):
    alone(reader)
    yield from usual(reader)
    assert len(runs(reader, key="order-42", state="cancelled")) == 1


def schedules(reader):
    alone(reader)
    reader.write("closed.csv", "date\n2030-01-31\n")
    yield
    assert list(reader.names["app"].client.calendars()) == ["office"]


def client(reader):
    with_shop(reader)
    reader.python("import shop")
    with reader.names[reader.app_name].app.executor():
        yield
    assert [run.state for run in runs(reader, key="order-42")] == ["succeeded"]


def executors(reader):
    reader.write("shop.py", SHOP)
    reader.python("FastAPI = object\ndef serve_forever(): ...\napp.job(name='work')(serve_forever)")
    app = reader.names["app"]
    started, make = [], app.executor
    app.executor = lambda **options: started.append(make(**options)) or started[-1]
    yield

    async def serve():
        async with reader.names["lifespan"](None):
            pass

    asyncio.run(serve())
    for executor in started:  # One was started by hand.
        executor.stop()


def outbox(reader):
    reader.python("""
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

class Base(DeclarativeBase): ...

class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[str] = mapped_column(default="unpaid")

engine = create_engine("sqlite:///orders.db")
Session = sessionmaker(engine)
""")
    yield
    with reader.names["app"].executor():
        wait_until(lambda: runs(reader, key="order-42", state="cancelled"))
    reader.names["engine"].dispose()


def testing(reader):
    reader.python("""
@app.job
def close_order(order_id: int): ...

def place_order(order_id):
    close_order.using(delay="30m", key=f"order-{order_id}").submit(order_id)
""")
    yield


def programs(reader):
    reader.write("vacuum.sh", "true\n")
    yield from usual(reader)


def managing_jobs(reader):
    alone(reader)
    yield from programs(reader)
    assert reader.names["app"].client.job("back_up_orders").timeout == timedelta(hours=3)


def xxl_bridge(reader):
    bridged = Puppet("billing", {}, any_handler=True)
    bridged.connect(reader.node)
    reader.write("tidy.groovy", "println 'tidy'\n")
    yield
    bridged.disconnect()


def troubleshooting(reader):
    with_shop(reader)
    reader.shell("tickwell submit shop/close_order order_id=42 --delay 1h --key order-42")
    yield


def api(reader):
    with_shop(reader)
    address = reader.renamed["127.0.0.1:7480"] = f"127.0.0.1:{free_port()}"
    command = [*TICKWELL, "console", "--console", address]
    console = reader.processes.run(command, env=reader.node.client_env)
    wait_until(lambda: address in console.output, 60)
    yield
    assert len(runs(reader, key="order-42")) == bool(shutil.which("curl"))


def importing(reader):
    reader.write("deploy.cron", "25 6 * * * true\n")
    yield


def migrating(reader):
    with_shop(reader)
    reader.python("""
client = app.client
waiting = [SimpleNamespace(id=7, due_at=datetime.now(UTC) + timedelta(hours=1))]
""")
    yield
    assert len(runs(reader, key="order-7")) == 1
