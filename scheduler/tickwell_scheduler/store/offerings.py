"""Which handlers the live executors have, so that any node can tell what they offer."""

import base64
import zlib

import msgspec
from sqlalchemy import delete, insert, select

from tickwell_scheduler.store.tables import executors, offerings
from tickwell_scheduler.store.tx import Tx

Handlers = dict[str, tuple[str, bool]]  # As in the leader's `Offering`.


def keep(tx: Tx, digest: str, handlers: Handlers) -> None:
    """For an executor whose jobs have been declared. The caller holds the cluster's row."""
    if not tx.execute(select(offerings.c.digest).where(offerings.c.digest == digest)).first():
        tx.execute(delete(offerings).where(offerings.c.digest.not_in(select(executors.c.digest))))
        # Packed, the names of 100,000 jobs fit in one statement on any database.
        packed = base64.b64encode(zlib.compress(msgspec.json.encode(handlers), 1)).decode()
        tx.execute(insert(offerings), digest=digest, handlers=packed)


def handlers_of(tx: Tx, digest: str) -> Handlers | None:
    packed = tx.execute(select(offerings.c.handlers).where(offerings.c.digest == digest)).scalar()
    if packed is None:
        return None
    return msgspec.json.decode(zlib.decompress(base64.b64decode(packed)), type=Handlers)
