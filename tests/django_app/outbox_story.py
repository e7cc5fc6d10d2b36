"""Uses the outbox as a Django project would. Django is set up once in a process, so this is one."""

import contextlib
import io
import unittest

import django
from django.core.management import call_command
from django.db import transaction
from django.test import TestCase

import tickwell.django
from tests.waiting import wait_until
from tickwell import WrongState


def manage(*command):
    call_command(*command, stdout=(output := io.StringIO()))
    return output.getvalue()


def main():
    django.setup()
    manage("migrate")
    manage("makemigrations", "tickwell", "--check", "--dry-run")
    app, outbox = tickwell.django.app, tickwell.django.outbox
    assert "connection_id" in app.jobs  # Discovered.
    app.jobs.clear()  # Those are for MariaDB.

    @app.job(outbox=outbox)
    def close(note: str = ""):
        return note

    def states(key):
        return [run.state for run in app.client.runs(key=key)]

    pending = close.in_transaction()

    class Careless(TestCase):
        def runTest(self):
            self.assertRaisesRegex(WrongState, "inside transaction.atomic", pending.submit)

    Careless().runTest()
    assert unittest.TextTestRunner().run(unittest.TestSuite([Careless()])).wasSuccessful()

    with app.executor():
        with transaction.atomic():
            pending.using(key="订单").submit("100% 😀")
            pending.using(key="paid", delay="1h").submit()
            with contextlib.suppress(ZeroDivisionError), transaction.atomic():
                pending.using(key="rolled back").submit()
                raise ZeroDivisionError
            for _ in range(2):
                pending.using(key="paid", if_exists="error").submit()
        (stuck,) = wait_until(outbox.stuck)
        report = manage("tickwell_outbox")
        assert f"Entries in the outbox: 2\n{stuck.id}  submit close  key='paid'" in report, report
        assert f"\n{stuck.id} " not in manage("tickwell_outbox", f"--discard={stuck.id}")
        wait_until(outbox.stuck)
        with transaction.atomic():
            pending.cancel(key="paid")
        wait_until(lambda: not outbox.backlog())
        assert app.client.wait("close", key="订单", timeout=20).result == "100% 😀"
    assert (states("paid"), states("rolled back")) == (["cancelled"], [])


if __name__ == "__main__":
    main()
