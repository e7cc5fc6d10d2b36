"""Decides which node to try next, and how soon, while an executor has no leader."""

import random
from collections.abc import Iterable, Iterator, Sequence

SHORTEST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0
# How long a node that did not answer is left alone, so that waiting on a frozen leader does not
# hide the election of the next.
SHUN_SECONDS = 3.0
QUICK_CONNECT_SECONDS = 1.0
SLOW_CONNECT_SECONDS = 5.0
# Longer than any failover. Past it the trouble may be a slow link, which needs more patience.
LONG_OUTAGE_SECONDS = 10.0


class Search:
    def __init__(self, configured: Sequence[str]) -> None:
        self._configured = configured
        self._known = list(configured)
        self._named_leader = ""
        self._shunned_until: dict[str, float] = {}

    def welcomed(self, address: str, advertised: Iterable[str]) -> None:
        """The next search will be for this node's successor, so it is tried last."""
        known = dict.fromkeys((*self._configured, *advertised))
        self._known = sorted(known, key=lambda each: each == address)

    def learn_leader(self, address: str) -> None:
        self._named_leader = address

    def shun(self, address: str, now: float) -> None:
        self._shunned_until[address] = now + SHUN_SECONDS

    def round(self, now: float) -> Iterator[str]:
        """Each address once. A leader that is named on the way comes next."""
        self._shunned_until = {each: end for each, end in self._shunned_until.items() if end > now}
        ahead = [each for each in self._known if each not in self._shunned_until] or self._known
        passed = set(self._shunned_until)
        while True:
            address, self._named_leader = self._named_leader, ""
            if not address or address in passed:
                if not ahead:
                    return
                address = ahead[0]
            passed.add(address)
            ahead = [each for each in ahead if each != address]
            yield address


def pause_between_rounds(outage_seconds: float) -> float:
    """Short while a failover may be going on. It grows, so that a long outage costs little."""
    pause = min(max(outage_seconds / 50, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
    return pause * random.uniform(0.75, 1)


def time_to_connect(outage_seconds: float) -> float:
    return QUICK_CONNECT_SECONDS if outage_seconds < LONG_OUTAGE_SECONDS else SLOW_CONNECT_SECONDS
