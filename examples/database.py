"""The shop's own database, which the examples share. Tickwell never sees it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS users (email TEXT PRIMARY KEY, activated INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS mail (id TEXT PRIMARY KEY, recipient TEXT NOT NULL, text TEXT NOT NULL);
"""


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """Commits at the end, or rolls back on an exception."""
    with closing(sqlite3.connect(os.environ.get("SHOP_DB", "shop.db"))) as db:
        db.executescript(SCHEMA)
        with db:
            yield db


def send_mail(recipient: str, text: str, *, once_for: str) -> None:
    """Stands in for a mail service. Like the real ones, it takes an idempotency key."""
    with transaction() as db:
        db.execute("INSERT OR IGNORE INTO mail VALUES (?, ?, ?)", (once_for, recipient, text))
    print(f"To {recipient}: {text}")
