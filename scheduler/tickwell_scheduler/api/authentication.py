"""Finds out whose a call is."""

import asyncio
import logging
import time
from functools import partial

from tickwell_scheduler.accounts.roles import grants_of
from tickwell_scheduler.accounts.secret import SESSION, digest_of
from tickwell_scheduler.api.grants import ADMIN, Access
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.refusal import unauthenticated
from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store import sign_ins, tokens, users
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.tokens import TokenRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.node")

REMEMBER_FOR = 2.0  # Seconds. A stream checks as often, so a revoked token lasts 4 at most.
MOST_REMEMBERED = 10_000
FIRST_TOKEN = "TICKWELL_ADMIN_TOKEN"


class Authenticator:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._known: dict[str, tuple[asyncio.Task[Access], float]] = {}

    async def identify(self, secret: str) -> Access:
        if not secret:
            raise unauthenticated(
                "The call has no token. Set TICKWELL_TOKEN, or send 'authorization: Bearer TOKEN'.",
            )
        digest = digest_of(secret)
        now = time.monotonic()
        known = self._known.get(digest)
        if known is None or now - known[1] >= REMEMBER_FOR:
            if len(self._known) >= MOST_REMEMBERED:
                self.forget_all()
            # The look-up is what is remembered, so calls that come together share it.
            looking = self._database.read(lambda tx: self._look_up(tx, secret, digest))
            known = self._known[digest] = (asyncio.create_task(looking), now)
            known[0].add_done_callback(partial(self._forget_if_failed, digest))
        return known[0].result() if known[0].done() else await asyncio.shield(known[0])

    def _forget_if_failed(self, digest: str, look_up: asyncio.Task[Access]) -> None:
        if look_up.cancelled() or look_up.exception():
            self._known.pop(digest, None)

    def forget_all(self) -> None:
        self._known = {}

    def _look_up(self, tx: Tx, secret: str, digest: str) -> Access:
        if token := tokens.by_digest(tx, digest):
            if token.revoked_at is None:
                return Access(token.name, token.grants)
            reason = "The token is revoked."
        elif secret.startswith(SESSION):
            session = sign_ins.session(tx, digest)
            if session and session.expires_at > self._clock.now():
                user = users.by_name(tx, session.user_name)
                if user and not user.disabled:
                    return Access(user.name, grants_of(user.roles), user, session.expires_at)
            reason = "The session has ended. Sign in again."
        else:
            reason = "The token is not known to this cluster."
        raise unauthenticated(reason)


def set_first_token(tx: Tx, secret: str, now: int) -> None:
    """A new secret takes the place of the last one. One that was revoked stays so."""
    if not secret:
        any_token = any(token.revoked_at is None for token in tokens.every(tx))
        if not (any_token or users.administrators(tx)):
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
