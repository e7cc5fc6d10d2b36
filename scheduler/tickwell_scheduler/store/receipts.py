"""The answers that calls were given, kept so that a resend gets the same one."""

from base64 import b64decode, b64encode
from typing import NamedTuple

from sqlalchemy import select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import receipts
from tickwell_scheduler.store.tx import Tx


class Receipt(NamedTuple):
    fingerprint: str  # Of what was asked.
    answer: bytes


_find = Statement(lambda sql: select(receipts).where(sql.among(receipts.c.id, "ids")))
_insert = Statement(lambda sql: sql.insert(receipts, "id", "fingerprint", "answer", "created_at"))


def find(tx: Tx, ids: list[str]) -> dict[str, Receipt]:
    return {
        row.id: Receipt(row.fingerprint, b64decode(row.answer)) for row in _find.fetch(tx, ids=ids)
    }


def insert(tx: Tx, new: dict[str, Receipt], now: int) -> None:
    """If the same call is being served elsewhere, the two collide here, and one is run again."""
    rows = [
        (receipt_id, receipt.fingerprint, b64encode(receipt.answer).decode(), now)
        for receipt_id, receipt in sorted(new.items())
    ]
    _insert.defer(tx, rows=rows)
