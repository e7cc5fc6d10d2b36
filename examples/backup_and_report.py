"""A backup every night, and a report every Monday."""

import logging
import os
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from examples.database import send_mail, transaction
from tickwell import App, Retry, current_run

ZONE = ZoneInfo("Asia/Shanghai")

app = App("shop", zone=ZONE)
log = logging.getLogger(__name__)


@app.job(cron="0 2 * * *", timeout="1h", retry=Retry(delays=["5m", "30m"]))
def backup() -> str:
    """Copy the shop's database."""
    path = Path(os.environ.get("SHOP_BACKUPS", "."), f"shop-{day_of_run()}.db")
    with transaction() as db, closing(sqlite3.connect(path)) as copy:
        db.backup(copy)
    log.info("Wrote %s, %d bytes.", path, path.stat().st_size)
    return str(path)


@app.job(cron="0 9 * * MON")
def weekly_report() -> None:
    """Mail the owner how many orders are in each state."""
    with transaction() as db:
        rows = db.execute("SELECT state, count(*) FROM orders GROUP BY state ORDER BY state")
        counts = ", ".join(f"{count} {state}" for state, count in rows) or "none"
    day = day_of_run()
    send_mail("owner@example.com", f"Orders on {day}: {counts}.", once_for=f"report-{day}")


def day_of_run() -> date:
    """From the planned time, not the clock, so a late or retried run is still for its own day."""
    return current_run().due_at.astimezone(ZONE).date()
