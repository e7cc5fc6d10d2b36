"""Submit, cancel and reschedule inside the application's own transaction.

    transaction   a call becomes an entry, in the caller's transaction
    relay         in one executor at a time, which holds the `lease`, reads what is ready...
    forwarder     ...sends it in order per key, and deletes what is acknowledged
    store         all of the relay's SQL, which `sqlalchemy` and `tickwell.django` only execute

The lease only saves work. Safety rests on one rule: an entry is sent only once every earlier entry
of its key has spent its request id at the cluster. Whatever a relay that was frozen still holds is
then either next in order, or a resend, which has no effect. That is why an entry is voided by
spending its request id on a harmless call, and not just deleted.

The relay has no transactions, only single statements, so a frozen one holds no lock.
"""

from tickwell.outbox.base import Outbox
from tickwell.outbox.entry import StuckEntry
from tickwell.outbox.transaction import JobInTransaction, SubmitterInTransaction

__all__ = ["JobInTransaction", "Outbox", "StuckEntry", "SubmitterInTransaction"]
