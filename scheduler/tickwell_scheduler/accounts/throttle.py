"""Slows down guessing. The count is in SQL, so that more nodes do not allow more guesses.

Each try adds to a debt of time, which drains by itself. A try is charged before its password is
checked, so guesses sent together gain nothing, and a right password takes the charge back.
"""

import ipaddress
import math
from typing import NamedTuple

from grpc import StatusCode

from tickwell.values.instants import MINUTE, SECOND
from tickwell_scheduler.accounts.secret import digest_of
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.store import sign_ins, users
from tickwell_scheduler.store.tx import Tx


class Allowance(NamedTuple):
    at_once: int
    then_every: int

    def wait(self, drained_at: int, now: int) -> int:
        """How long until another try is allowed."""
        return max(0, self._debt(drained_at, now) - (self.at_once - 1) * self.then_every)

    def charged(self, drained_at: int, now: int) -> int:
        return now + self._debt(drained_at, now) + self.then_every

    def _debt(self, drained_at: int, now: int) -> int:
        """More than can be run up was left by a clock that was ahead, and is forgiven."""
        debt = drained_at - now
        return debt if 0 < debt <= (self.at_once + 1) * self.then_every else 0


FOR_A_NAME = Allowance(5, MINUTE)
FOR_AN_ADDRESS = Allowance(50, 6 * SECOND)  # A whole office may be behind it.


def charge(tx: Tx, name: str, address: str, now: int) -> None:
    users.lock(tx)
    for key, allowance in {_name_key(name): FOR_A_NAME, **_address_keys(address)}.items():
        drained_at = sign_ins.drained_at(tx, key)
        if wait := allowance.wait(drained_at, now):
            message = f"Too many wrong passwords. Try again in {math.ceil(wait / SECOND)} s."
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)
        sign_ins.set_drained_at(tx, key, allowance.charged(drained_at, now))


def forgive(tx: Tx, name: str, address: str = "") -> None:
    """An address gets only this try back, or one account would pay for guesses at the others."""
    sign_ins.set_drained_at(tx, _name_key(name), 0)
    for key, allowance in _address_keys(address).items():
        sign_ins.set_drained_at(tx, key, sign_ins.drained_at(tx, key) - allowance.then_every)


def _name_key(name: str) -> str:
    return digest_of(f"name {name}")


def _address_keys(address: str) -> dict[str, Allowance]:
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return {}
    # One IPv6 host has a whole /64 to choose from.
    place = ip if isinstance(ip, ipaddress.IPv4Address) else ip.ipv4_mapped or ip.packed[:8].hex()
    return {digest_of(f"address {place}"): FOR_AN_ADDRESS}
