"""Threads are woken one at a time, and yet no attempt waits for another."""

import asyncio
import random
import sys
import threading
from functools import partial

from tickwell.executor.attempt import Arrival, Attempt
from tickwell.executor.endings import SUCCEEDED
from tickwell.executor.threads import Threads
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import monotonic_us


def new_attempt():
    dispatch = Dispatch(stamp_us=monotonic_us())
    return Attempt(dispatch.starts.add(), Arrival(dispatch, monotonic_us(), None))


async def test_handlers_that_wait_for_each_other_all_run_among_brief_ones(request):
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)
    luck, endings = random.Random(2), asyncio.Queue()
    threads = Threads(asyncio.get_running_loop(), lambda _, ending, _at: endings.put_nowait(ending))
    for _ in range(300):
        meeting = threading.Barrier(luck.randint(1, 6), timeout=30)

        def meet(_, meeting=meeting):
            meeting.wait()

        calls = [meet] * meeting.parties + [lambda _: None] * luck.randrange(6)
        for call in luck.sample(calls, len(calls)):
            threads.run(new_attempt(), call)
            if luck.random() < 0.3:
                await asyncio.sleep(0)
        assert [await endings.get() for _ in calls] == [SUCCEEDED] * len(calls)
    threads.close()
