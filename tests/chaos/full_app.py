"""The app, with the jobs that cost something even when nobody submits them. For trials only."""

import os

from tests.chaos import orders
from tests.chaos.app import ENDLESS, THRICE, app, in_task
from tickwell import AnyOf, Overlap, current_run
from tickwell.values.instants import SECOND

EACH_SECOND = "* * * * * *"

orders.outbox.engine = orders.connect(os.environ[orders.VARIABLE])


def _declare(name, *scripts, **options):
    """Due times take the scripts in turn, so even a short trial sees each of them."""

    async def handler():
        second = current_run().start.due_at_us // SECOND
        return await in_task(**scripts[second % len(scripts)])

    app.job(handler, name=name, retry=THRICE, **options)


QUICK, SLOW, FLAKY, HOPELESS = {}, {"seconds": 2.4}, {"fails": 1}, {"fails": -1}
BRIEF = {"seconds": 0.2}

_declare("queued", SLOW, BRIEF, FLAKY, BRIEF, cron=EACH_SECOND, overlap=Overlap("queue", cap=3))
_declare("replaced", {"seconds": ENDLESS}, BRIEF, FLAKY, cron=EACH_SECOND, overlap="replace")
_declare("swept", SLOW, BRIEF, FLAKY, cron="*/2 * * * * *", overlap="skip", shards=2)
_declare("polled", BRIEF, FLAKY, HOPELESS, fixed_delay="500ms")

# A diamond. The numbers of scripts share no factor, so every mix of outcomes comes about.
_declare("top", *[QUICK] * 5, FLAKY, HOPELESS, cron=EACH_SECOND, overlap="allow")
_declare("left", BRIEF, QUICK, HOPELESS, after="top")
_declare("right", QUICK, FLAKY, QUICK, HOPELESS, after="top", shards=2)
_declare("after_all", QUICK, FLAKY, after=["left", "right"])
_declare("after_any", QUICK, after=AnyOf("left", "right"))
