"""What a handler is given, and how a change is audited and made safe to resend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from tickwell_scheduler.accounts.secret import digest_of
from tickwell_scheduler.api import audit
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.redaction import redacted
from tickwell_scheduler.api.request_ids import RequestId, fingerprint_of
from tickwell_scheduler.store import receipts
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.receipts import Receipt
from tickwell_scheduler.store.tx import Tx

if TYPE_CHECKING:  # A dataclass would force a lazy import, and this one is a cycle.
    from tickwell_scheduler.node import Node

PATIENCE = 60.0  # Seconds. It is the caller's deadline that usually counts.


@dataclass(slots=True)
class Call:
    node: Node
    access: Access
    secret: str
    _changes: list[Change] | None = field(default=None, init=False)

    def changed(self, *changes: Change) -> None:
        """Within the work of `once`: what the audit trail shows in place of the request. With no
        argument, it says that nothing has changed."""
        if self._changes is None:
            self._changes = []
        self._changes += changes

    async def once[M: Message](
        self, request: Message, app: str, answer: type[M], work: Callable[[Tx], M]
    ) -> M:
        """Commits `work` with its audit entries and its answer; or gives the answer that the
        request already had."""

        def audited(tx: Tx) -> M:
            self._changes = None
            response = work(tx)
            if audit.is_audited(self.access, request):
                changes = [audit.as_asked(request, app)] if self._changes is None else self._changes
                audit.record(tx, self.access, request, changes, self.node.clock.now())
            return response

        if not getattr(request, "request_id"):  # noqa: B009
            return await self.node.database.write(audited, patience=PATIENCE)
        request_id, fingerprint = self.identify(request, app)

        def transact(tx: Tx) -> M:
            if earlier := receipts.find(tx, [request_id.receipt_id]).get(request_id.receipt_id):
                return answer.FromString(request_id.answer_in(earlier, fingerprint))
            response = audited(tx)
            receipt = Receipt(fingerprint, response.SerializeToString())
            receipts.insert(tx, {request_id.receipt_id: receipt}, self.node.clock.now())
            return response

        return await self.node.database.write(transact, patience=PATIENCE)

    def identify(self, request: Message, app: str) -> tuple[RequestId, str]:
        """The id under which a request's answer is kept, and the fingerprint of what it asks."""
        given_id, owner = getattr(request, "request_id"), app or f"token {digest_of(self.secret)}"  # noqa: B009
        # A fast hash of a request with a password in it would give the password away.
        fingerprint = fingerprint_of(redacted(request).SerializeToString(deterministic=True))
        return RequestId.of(given_id, type(request).__name__, owner), fingerprint


@contextmanager
def after_commit() -> Iterator[None]:
    """Around the rest of a call whose change is stored. If that fails, a resend finishes it."""
    try:
        yield
    except DatabaseDown as error:
        error.outcome_unknown = True
        raise
