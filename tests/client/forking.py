"""A pre-forking server: it uses its clients, forks while they are busy, and prints its total."""

import asyncio
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tickwell import AsyncClient, Client

CHILDREN = 20


def main(app):
    client, async_client = Client(app), AsyncClient(app)
    done = threading.Event()

    def submit_two():
        client.submit("work")
        asyncio.run(async_client.submit("work"))
        return 2

    def keep_submitting():
        total = 0
        while not done.is_set():
            total += submit_two()
        return total

    def fork_a_child():
        if not (pid := os.fork()):
            signal.alarm(30)
            submit_two()
            os._exit(0)
        return os.waitpid(pid, 0)[1]

    total = submit_two()
    statuses = [fork_a_child()]
    awaited = client.submit("work")
    with ThreadPoolExecutor(2) as threads:
        busy, waiter = threads.submit(keep_submitting), threads.submit(client.wait, awaited)
        statuses += [fork_a_child() for _ in range(CHILDREN - 1)]
        done.set()
        client.cancel(awaited)
    assert statuses == [0] * CHILDREN, statuses
    assert waiter.result().state == "cancelled"
    print(total + busy.result() + 2 * CHILDREN)


if __name__ == "__main__":
    main(sys.argv[1])
