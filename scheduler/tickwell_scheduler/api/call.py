"""What a handler is given, and how a call that changes something is made safe to resend."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from google.protobuf.message import Message

from tickwell.values import limits
from tickwell.values.text import quoted
from tickwell_scheduler.api.authentication import digest_of
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store import receipts
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.receipts import Receipt
from tickwell_scheduler.store.tx import Tx

if TYPE_CHECKING:
    from tickwell_scheduler.node import Node

M = TypeVar("M", bound=Message)


PATIENCE = 60.0  # Seconds. It is the caller's deadline that usually counts.


class Changing(Protocol):
    request_id: str

    def SerializeToString(self, *, deterministic: bool) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Call:
    node: "Node"
    access: Access
    secret: str

    async def once(
        self, request: Changing, app: str, answer: type[M], work: Callable[[Tx], M]
    ) -> M:
        """Commits `work` with its answer; or gives the answer that the request already had."""
        if not request.request_id:
            return await self.node.database.write(work, patience=PATIENCE)
        owner = app or f"token {digest_of(self.secret)}"
        request_id = RequestId.of(request.request_id, type(request).__name__, owner)
        fingerprint = fingerprint_of(request.SerializeToString(deterministic=True))

        def transact(tx: Tx) -> M:
            if earlier := receipts.find(tx, [request_id.receipt_id]).get(request_id.receipt_id):
                return answer.FromString(request_id.answer_in(earlier, fingerprint))
            response = work(tx)
            receipt = Receipt(fingerprint, response.SerializeToString())
            receipts.insert(tx, {request_id.receipt_id: receipt}, self.node.clock.now())
            return response

        return await self.node.database.write(transact, patience=PATIENCE)


@dataclass(frozen=True, slots=True)
class RequestId:
    """A request id within its scope. Ids in different scopes never meet."""

    request_id: str
    receipt_id: str

    @classmethod
    def of(cls, request_id: str, *scope: str) -> "RequestId":
        if len(request_id) > limits.REQUEST_ID_LENGTH:
            most = limits.REQUEST_ID_LENGTH
            raise invalid(
                "request_id", f"request_id {quoted(request_id)} is over {most} characters."
            )
        name = "\0".join((*scope, request_id)).encode()
        return cls(request_id, hashlib.blake2b(name, digest_size=16).hexdigest())

    def answer_in(self, receipt: Receipt, fingerprint: str) -> bytes:
        if receipt.fingerprint != fingerprint:
            raise invalid(
                "request_id",
                f"request_id {quoted(self.request_id)} was used in the last day for a call that "
                "asked for something else. Give each call its own.",
            )
        return receipt.answer


def fingerprint_of(asked: bytes) -> str:
    return hashlib.sha256(asked).hexdigest()[:16]


@contextmanager
def after_commit() -> Iterator[None]:
    """Around the rest of a call whose change is stored. If that fails, a resend finishes it."""
    try:
        yield
    except DatabaseDown as error:
        error.outcome_unknown = True
        raise
