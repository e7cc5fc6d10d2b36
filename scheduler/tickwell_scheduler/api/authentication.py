"""Finds out whose a call is."""

import hashlib
import logging
import time

from grpc import StatusCode

from tickwell_scheduler.api.grants import ADMIN, Access
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store import tokens
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.tokens import TokenRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.node")

REMEMBER_FOR = 2.0  # Seconds. A stream checks as often, so a revoked token lasts 4 at most.
FIRST_TOKEN = "TICKWELL_ADMIN_TOKEN"


def digest_of(secret: str) -> str:
    """A fast hash will do: a secret that the node makes is 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, tuple[Access, float]] = {}

    async def identify(self, secret: str) -> Access:
        if not secret:
            raise Refusal(
                StatusCode.UNAUTHENTICATED,
                "The call has no token. Set TICKWELL_TOKEN, or send 'authorization: Bearer TOKEN'.",
            )
        digest = digest_of(secret)
        now = time.monotonic()
        if (known := self._known.get(digest)) and now - known[1] < REMEMBER_FOR:
            return known[0]
        token = await self._database.read(lambda tx: tokens.by_digest(tx, digest))
        if token is None or token.revoked_at is not None:
            self._known.pop(digest, None)
            reason = "not known to this cluster" if token is None else "revoked"
            raise Refusal(StatusCode.UNAUTHENTICATED, f"The token is {reason}.")
        access = Access(token.name, token.grants)
        self._known[digest] = (access, now)
        return access

    def forget_all(self) -> None:
        self._known.clear()


def set_first_token(tx: Tx, secret: str, now: int) -> None:
    """A new secret takes the place of the last one. One that was revoked stays so."""
    if not secret:
        if not any(token.revoked_at is None for token in tokens.every(tx)):
            raise StartupError(
                f"No token exists yet, so no call could be made. Set {FIRST_TOKEN} to a long "
                "random secret, such as the output of `openssl rand -hex 32`."
            )
    elif not (secret.isascii() and secret.isprintable()):
        raise StartupError(f"{FIRST_TOKEN} must be printable ASCII, as it travels in a header.")
    elif (known := tokens.by_digest(tx, digest_of(secret))) is None:
        tokens.revoke(tx, FIRST_TOKEN, now)
        tokens.create(tx, TokenRow(digest_of(secret), FIRST_TOKEN, (ADMIN,), now))
    elif known.revoked_at is not None:
        log.warning("%s is a token that has been revoked or replaced; it is ignored.", FIRST_TOKEN)
