"""Hashes passwords with Argon2id, one at a time and away from the node's loop."""

import asyncio
import unicodedata
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from grpc import StatusCode
lazy from argon2 import PasswordHasher, exceptions

from tickwell_scheduler.refusal import Refusal, invalid

SHORTEST, LONGEST = 10, 1000
MOST_WAITING = 32
# OWASP's recommendation. A hash names its own costs, so these can be raised at any time.
MEMORY_KIB, PASSES = 19 * 1024, 2
# Checked in place of a hash that does not exist, so that the answer takes as long.
_DECOY = f"$argon2id$v=19$m={MEMORY_KIB},t={PASSES},p=1${'A' * 22}${'A' * 43}"


def check_password(field: str, password: str, user: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise invalid(
            field,
            f"The password has {len(password):,} characters. Use {SHORTEST} to {LONGEST:,}; "
            "a few unrelated words make a good one.",
        )
    rest = password.lower().replace(user, "", 1) if len(user) > 3 else password.lower()
    if len(set(rest)) < 5 or rest in "01234567890 9876543210 qwertyuiop password1234567890":
        raise invalid(field, "The password is too easy to guess. Try a few unrelated words.")


class Passwords:
    """However many sign in at once, they take one thread and the memory of one hash."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "passwords")
        self._waiting = 0

    @contextmanager
    def place_in_line(self) -> Iterator[None]:
        """Around all of a call that hashes, so that a flood is turned away before it costs SQL."""
        if self._waiting >= MOST_WAITING:
            message = "Too many people are signing in at once. Try again in a moment."
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1

    async def hash(self, password: str) -> str:
        return await self._aside(lambda: _hash(password))

    async def matches(self, stored: str | None, password: str) -> bool:
        return await self._aside(lambda: _matches(stored or _DECOY, password))

    async def _aside[T](self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _hash(password: str) -> str:
    return PasswordHasher(PASSES, MEMORY_KIB, parallelism=1).hash(_plain(password))


def _matches(stored: str, password: str) -> bool:
    try:
        return PasswordHasher().verify(stored, _plain(password))
    except exceptions.VerificationError:
        return False


def _plain(password: str) -> str:
    """Keyboards differ in how they write one and the same accented letter."""
    return unicodedata.normalize("NFKC", password[: LONGEST + 1])
