"""Steady work from several services, with cancels, kills and resends. The app's ticks are extra.

Each kind of work yields the calls that are to follow it, each with its delay.
"""

import heapq
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.chaos.app import ENDLESS

SERVICES = 16  # Many, since a call to a frozen node holds its service up for seconds.
SHARED_KEYS = 3
BURST = 4
FLOOD = 1500


class Load:
    def __init__(self, cluster, seed, intensity=1, floods=False):
        self._caller, self._orders = cluster.caller, cluster.orders
        self._nodes, self._seed, self._intensity = len(cluster.nodes), seed, intensity
        self._stopped = threading.Event()
        self._threads = ThreadPoolExecutor(SERVICES, "service")
        singly = {
            partial(self._submit, ["task", "thread", "task_once", "thread_once"], [5, 2, 2, 1]): 24,
            partial(self._submit, ["sharded", "sharded_once", "broadcast"], None): 1.5,
        }
        # A last attempt suspends overbooking for a second, so floods go with few of those.
        in_floods = {self._flood: 1, partial(self._submit, ["sharded", "broadcast"], None): 1.5}
        self._per_second = {
            **(in_floods if floods else singly),
            partial(self._burst, "limited"): 0.6,
            partial(self._burst, "rated"): 0.6,
            self._run_until_killed: 1,
            self._order: 2,
        }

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
        kinds, rates = zip(*self._per_second.items(), strict=True)
        own_rate = self._intensity * sum(rates) / SERVICES
        while not self._stopped.wait(chance.expovariate(own_rate)):
            for seconds, call in chance.choices(kinds, rates)[0](chance) or ():
                heapq.heappush(later, (time.monotonic() + seconds, chance.random(), call))
            while later and later[0][0] <= time.monotonic():
                heapq.heappop(later)[2](via=chance.randrange(self._nodes))
        for _, _, call in later:  # An endless run must still get its kill.
            call(via=chance.randrange(self._nodes))

    def _submit(self, jobs, weights, chance):
        job = chance.choices(jobs, weights)[0]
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
            # An interrupt that races a thread's own end could land in its journal's last write.
            kill = chance.random() < 0.3 and not job.startswith("thread")
            cancel = partial(self._caller.cancel, submit, by_key=key == own_key, kill=kill)
            yield _aim(chance, delay, script["seconds"]), cancel

    def _flood(self, chance):
        """Enough brief runs to overbook the executors, with a few that make the others wait."""
        # Threads are few, and on a busy machine they would fall behind for good.
        job, delay = chance.choices(["task", "thread"], [5, 1])[0], chance.uniform(0, 1)
        scripts = chance.choices([{}, {"seconds": 0.3}, {"fails": 1}], [996, 2, 2], k=FLOOD)
        via = chance.randrange(self._nodes)
        for submit in chance.sample(
            self._caller.submit_many(job, scripts, delay=delay, via=via), 3
        ):
            if submit.answers:
                yield _aim(chance, delay, 0), partial(self._caller.cancel, submit)

    def _burst(self, job, chance):
        """More at once than the job's limit or rate lets start."""
        via = chance.randrange(self._nodes)
        for _ in range(BURST):
            script = {"seconds": chance.uniform(0, 0.3), "fails": int(chance.random() < 0.1)}
            self._caller.submit(job, via=via, **script)

    def _run_until_killed(self, chance):
        job, delay = chance.choice(["task", "thread", "sharded"]), chance.uniform(0, 1)
        via = chance.randrange(self._nodes)
        submit = self._caller.submit(job, delay=delay, seconds=ENDLESS, via=via)
        if submit.answers:
            yield _aim(chance, delay, 1), partial(self._caller.insist_on_kill, submit)

    def _order(self, chance):
        key = f"order-{chance.getrandbits(64):x}"
        changes = chance.choices(["keep", "replace", "cancel"], k=chance.randrange(4))
        for action in ["keep", *changes, chance.choice(["cancel", "hurry"])]:
            commit, linger = chance.random() < 0.8, chance.choice([0, 0, chance.uniform(0, 0.3)])
            if not self._orders.take_step(key, action, commit=commit, linger=linger):
                break


def _aim(chance, delay, seconds):
    """At the wait, the claim, the handler, or the time between attempts."""
    end = delay + seconds + 0.5
    return chance.choice([chance.uniform(0, delay), delay - 0.05, chance.uniform(delay, end)])


def _script(chance):
    return {
        "seconds": chance.choices([0, chance.uniform(0, 0.3), chance.uniform(1, 3)], [14, 4, 2])[0],
        "fails": chance.choices([0, 1, 2, 3, -1], [88, 6, 2, 2, 2])[0],
        "snoozes": chance.choices([0, 1, 2], [94, 4, 2])[0],
    }
