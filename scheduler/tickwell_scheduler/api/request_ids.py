"""Request ids, and the fingerprints that tell a resend from another call with the same id."""

import hashlib
from dataclasses import dataclass

from tickwell.values import limits
from tickwell.values.text import quoted
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store.receipts import Receipt


@dataclass(slots=True)
class RequestId:
    """A request id within its scope. Ids in different scopes never meet."""

    request_id: str
    receipt_id: str

    @classmethod
    def of(cls, request_id: str, *scope: str) -> RequestId:
        if len(request_id) > limits.REQUEST_ID_LENGTH:
            most = limits.REQUEST_ID_LENGTH
            raise invalid(
                "request_id", f"request_id {quoted(request_id)} is over {most} characters."
            )
        name = "\0".join((*scope, request_id)).encode()
        # Ids that start with the time, as the SDK's do, then fill one end of the receipts' index.
        start = request_id[:8] if request_id[:8].encode().isalnum() else ""
        return cls(request_id, start + hashlib.blake2b(name, digest_size=12).hexdigest())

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
