"""Sends the entries that are ready: each key's in order, and different keys' together."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tickwell.client import Client
from tickwell.client.change import NOTHING_STORED
from tickwell.errors import KeyExists
from tickwell.outbox.entry import Entry
from tickwell.outbox.sending import Refusal, send, send_together
from tickwell.outbox.store import NEVER, Refused, Store
from tickwell.values.instants import MINUTE, SECOND

log = logging.getLogger("tickwell.outbox")

PAGE = 500
# Each retry costs a call of its own, and new entries must not wait behind thousands of those.
RETRIES_PER_PAGE = 16
FIRST_BACK_OFF_US = SECOND
LONGEST_BACK_OFF_US = 5 * MINUTE


def back_off_us(earlier_refusals: int) -> int:
    return min(FIRST_BACK_OFF_US << min(earlier_refusals, 20), LONGEST_BACK_OFF_US)


class LeaseLapsed(Exception):
    """Another relay may have taken over."""


@dataclass
class Forwarder:
    store: Store
    client: Client
    now_us: Callable[[], int]
    may_send: Callable[[], bool] = lambda: True
    # A pool's `map` lets the calls that cannot share a request overlap.
    each: Callable[[Callable[[Entry], Any], list[Entry]], Iterable[Any]] = map

    def forward_page(self) -> bool:
        """False if nothing was ready."""
        ready = self.store.ready(self.now_us(), PAGE)
        retries = [entry for entry in ready if entry.refusals][:RETRIES_PER_PAGE]
        page = retries + [entry for entry in ready if not entry.refusals]
        # By key and not by job too, so that a job's rename keeps the order as well.
        by_key: dict[str | int, deque[Entry]] = defaultdict(deque)
        for entry in sorted(page, key=lambda entry: entry.id):
            by_key[entry.call.key or entry.id].append(entry)

        acknowledged: list[int] = []
        refused: list[tuple[Entry, Refusal]] = []
        try:
            self._send_in_order(list(by_key.values()), acknowledged, refused)
        except LeaseLapsed:
            pass
        finally:
            self.store.delete(acknowledged)
            self.store.keep([self._reported(entry, refusal) for entry, refusal in refused])
        return bool(ready)

    def _send_in_order(
        self,
        queues: list[deque[Entry]],
        acknowledged: list[int],
        refused: list[tuple[Entry, Refusal]],
    ) -> None:
        while queues:
            heads: dict[int, Entry] = {}
            behind: dict[int, deque[Entry]] = {}
            for queue in queues:
                head = queue.popleft()
                if refusal := self._void_what_it_cancels(head):
                    refused.append((head, refusal))
                else:
                    heads[head.id], behind[head.id] = head, queue
            self._check_lease()
            together = {each.id: each.call for each in heads.values() if _can_share_a_call(each)}
            for entry_id in send_together(self.client, together):
                acknowledged.append(heads.pop(entry_id).id)
            singles = list(heads.values())
            for entry, refusal in zip(singles, self.each(self._send, singles), strict=True):
                if refusal:
                    refused.append((entry, refusal))
                    del behind[entry.id]
                else:
                    acknowledged.append(entry.id)
            queues = [queue for queue in behind.values() if queue]

    def _void_what_it_cancels(self, entry: Entry) -> Refusal | None:
        if entry.call.action != "cancel" or not entry.key_is_stuck:
            return None
        while earlier := self.store.before(entry, PAGE):
            for each in earlier:
                self._check_lease()
                is_cancel = each.call.action == "cancel"
                refusal = send(self.client, each.call if is_cancel else each.call.voided())
                if refusal and refusal.field != "request_id":  # That one says: spent already.
                    return refusal
            self.store.delete([each.id for each in earlier])
            log.info("Entry %d (%s) voided %d before it.", entry.id, entry.call, len(earlier))
        return None

    def _send(self, entry: Entry) -> Refusal | None:
        self._check_lease()
        return send(self.client, entry.call)

    def _check_lease(self) -> None:
        if not self.may_send():
            raise LeaseLapsed

    def _reported(self, entry: Entry, refusal: Refusal) -> Refused:
        why = str(refusal).removesuffix(NOTHING_STORED).rstrip()
        if isinstance(refusal, KeyExists):  # Once the holder had ended, a retry would repeat it.
            log.error("Entry %d (%s) was refused for good: %s", entry.id, entry.call, why)
            return Refused(entry.id, why, NEVER)
        if not entry.refusals:
            log.error(
                "Entry %d (%s) was refused and will be retried: %s", entry.id, entry.call, why
            )
        return Refused(entry.id, why, self.now_us() + back_off_us(entry.refusals))


def _can_share_a_call(entry: Entry) -> bool:
    return entry.call.action == "submit" and not entry.call.from_run_id and not entry.refusals
