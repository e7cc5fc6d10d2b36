"""Calls the cluster through the SDK, and writes down what it is told."""

import itertools
import time
from functools import partial

from tests.chaos.app import app
from tests.chaos.evidence import Answer, Cancel, Submit
from tests.harness import ADMIN_TOKEN
from tests.waiting import wait_until
from tickwell import Client, Submission, Unavailable
from tickwell.values.instants import SECOND, from_us, now_us

PERSISTENCE = 60


class Caller:
    """A client stays with the node that last answered, so there is one to start at each."""

    def __init__(self, addresses):
        self.submits, self.cancels = [], []
        self._clients = [
            Client(app.name, url=addresses[first:] + addresses[:first], token=ADMIN_TOKEN)
            for first in range(len(addresses))
        ]
        self._numbers = itertools.count(1)
        self._resends = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()

    def submit(self, job, *, delay=0, key=None, replace=False, via=0, by_instant=False, **script):
        """`script` is for the handler. The submission has no answers if the call failed."""
        now, tag = now_us(), f"call-{next(self._numbers)}"
        submit = Submit(tag, job, now + round(delay * SECOND), now, key, replace)
        options = {"at": from_us(submit.not_before)} if by_instant else {"delay": delay}
        options |= {"key": key, "if_exists": "replace" if replace else "keep", "request_id": tag}
        self._resends[tag] = lambda client: client.submit(job, {"tag": tag, **script}, **options)
        self.submits.append(submit)
        self.resend(submit, via=via)
        return submit

    def submit_many(self, job, scripts, *, delay, via):
        """No more than go in one batch, which is stored whole or not at all."""
        now, tag = now_us(), f"call-{next(self._numbers)}"
        due = now + round(delay * SECOND)
        submits = [Submit(f"{tag}-{number}", job, due, now) for number in range(len(scripts))]
        self.submits += submits
        batch = [
            Submission(job, {"tag": submit.tag, **script}, at=from_us(due))
            for submit, script in zip(submits, scripts, strict=True)
        ]
        call = partial(self._clients[via].submit_many, batch, request_id=tag)
        runs, may_have_effect = _persist(call)
        for submit, run in zip(submits, runs or [None] * len(submits), strict=True):
            _note_answer(submit, run, may_have_effect)
        return submits

    def resend(self, submit, *, via=0):
        _note_answer(submit, *_persist(partial(self._resends[submit.tag], self._clients[via])))

    def cancel(self, submit, *, by_key=False, kill=False, via=0):
        run_id, request_id = submit.answers[0].run_id, f"call-{next(self._numbers)}"
        run, key = (submit.job, submit.key) if by_key else (run_id, None)
        call = partial(self._clients[via].cancel, run, key=key, kill=kill, request_id=request_id)
        effect, may_have_effect = _persist(call)
        if may_have_effect:
            self.cancels.append(Cancel(run_id, now_us(), effect, kill))
        return effect

    def insist_on_kill(self, submit, *, via=0):
        wait_until(lambda: self.cancel(submit, kill=True, via=via), PERSISTENCE)


def _note_answer(submit, run, may_have_effect):
    if run:
        submit.answers.append(Answer(run.id, run.created, run.due_at_us))
    submit.refused = not (may_have_effect or submit.answers)


def _persist(call):
    """Resends while the outcome is unknown. Gives the answer, and whether it may have acted."""
    deadline, unknown = time.monotonic() + PERSISTENCE, False
    while time.monotonic() < deadline:
        try:
            return call(), True
        except Unavailable as error:
            unknown |= error.outcome_unknown
            if not unknown:
                break
    return None, unknown
