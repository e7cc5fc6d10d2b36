"""Steady delayed work from several services, with cancels and resends. The app's cron is extra."""

import heapq
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

SERVICES = 16  # Many, since a call to a frozen node holds its service up for seconds.
SUBMISSIONS_PER_SECOND = 55
SHARED_KEYS = 3


class Load:
    def __init__(self, cluster, seed):
        self._caller, self._nodes = cluster.caller, len(cluster.nodes)
        self._seed = seed
        self._stopped = threading.Event()
        self._threads = ThreadPoolExecutor(SERVICES, "service")

    def __enter__(self):
        self._services = [self._threads.submit(self._serve, each) for each in range(SERVICES)]
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._threads.shutdown()
        for service in self._services:
            service.result()

    def _serve(self, number):
        chance, later = random.Random(f"{self._seed} service {number}"), []
        while not self._stopped.wait(chance.expovariate(SUBMISSIONS_PER_SECOND / SERVICES)):
            for seconds, call in self._submit(chance):
                heapq.heappush(later, (time.monotonic() + seconds, chance.random(), call))
            while later and later[0][0] <= time.monotonic() and not self._stopped.is_set():
                heapq.heappop(later)[2](via=chance.randrange(self._nodes))

    def _submit(self, chance):
        """Submits one run, and yields the calls that are to follow, each with its delay."""
        job = chance.choices(["task", "thread", "task_once", "thread_once"], [5, 2, 2, 1])[0]
        delay, script = chance.choice([0, chance.uniform(0, 3)]), _script(chance)
        keys = [None, f"own-{chance.getrandbits(64):x}", f"shared-{chance.randrange(SHARED_KEYS)}"]
        _, own_key, shared_key = keys
        key = chance.choices(keys, [4, 5, 1])[0]
        submit = self._caller.submit(
            job,
            delay=delay,
            by_instant=chance.random() < 0.5,
            key=key,
            replace=key == shared_key and chance.random() < 0.5,
            via=chance.randrange(self._nodes),
            **script,
        )
        if submit.answers and chance.random() < 0.05:
            yield chance.uniform(0, 5), partial(self._caller.resend, submit)
        if submit.answers and chance.random() < 0.15:
            # Aimed at the wait, the claim, the handler, and the time between attempts.
            start, end = delay, delay + script["seconds"]
            moments = [chance.uniform(0, start), start - 0.05, chance.uniform(start, end + 0.5)]
            yield (
                chance.choice(moments),
                partial(self._caller.cancel, submit, by_key=key == own_key),
            )


def _script(chance):
    return {
        "seconds": chance.choices([0, chance.uniform(0, 0.3), chance.uniform(1, 3)], [14, 4, 2])[0],
        "fails": chance.choices([0, 1, 2, 3, -1], [88, 6, 2, 2, 2])[0],
        "snoozes": chance.choices([0, 1, 2], [94, 4, 2])[0],
    }
