"""One run of the fault test.

The seed fixes the faults, their order and their lengths, and the load. It cannot fix the timing of
real processes, so a violation may take several runs to come again.
"""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.chaos.cluster import PATIENCE
from tests.chaos.faults import FAULTS
from tests.chaos.load import Load
from tests.chaos.traffic import untested
from tests.waiting import wait_until
from tickwell.values.instants import now_us

NODES = EXECUTORS = ETCD_MEMBERS = 3
# One node and one executor are always left alone, so the cluster has no reason to halt.
MOST_AT_ONCE = {"node": NODES - 1, "executor": EXECUTORS - 1, "etcd": 1, "database": 1}


def plan(seed, count, names=tuple(FAULTS)):
    """Shuffled rounds, so that every fault comes before any comes again."""
    chance, planned = random.Random(seed), []
    while len(planned) < count:
        planned += chance.sample(names, len(names))
    return planned[:count]


def run_trial(cluster, seed, planned, say=print, *, intensity=1, floods=False, last_scene=None):
    """Inflicts the planned faults under load, and gives the evidence.

    The load goes on until every feature has seen traffic, so that a short plan need not be lucky.
    """
    try:
        with Load(cluster, seed, intensity, floods):
            _inflict(cluster, seed, planned, say)
            if last_scene:
                last_scene(cluster)
            with suppress(AssertionError):  # The caller names what is missing.
                wait_until(lambda: not untested(cluster.evidence(now_us())), PATIENCE, interval=1)
    except AssertionError as halt:  # The evidence may well show why.
        cluster.halts.append(f"The trial was cut short. {halt}")
    return cluster.conclude()


def _inflict(cluster, seed, planned, say):
    room = {what: threading.Semaphore(most) for what, most in MOST_AT_ONCE.items()}
    pace, repairs = random.Random(f"{seed} pace"), []

    def repair(fault, steps):
        try:
            next(steps, None)
        finally:
            room[fault.takes].release()

    with ThreadPoolExecutor(sum(MOST_AT_ONCE.values())) as threads:
        for number, name in enumerate(planned, 1):
            fault = FAULTS[name]
            time.sleep(pace.uniform(0.2, 1.5))
            room[fault.takes].acquire()
            steps = fault.harm(cluster, random.Random(f"{seed} fault {number}"))
            what = next(steps)
            say(f"{time.strftime('%H:%M:%S')} {number:3} {name}: {what}")
            repairs.append(threads.submit(repair, fault, steps))
            if not fault.lingers:
                repairs[-1].result()
                if pace.random() < 0.75:  # Otherwise the next one hits a cluster in mid-recovery.
                    cluster.wait_until_working()
            for each in repairs:
                if each.done():
                    each.result()
        for each in repairs:
            each.result()
        cluster.wait_until_working()
