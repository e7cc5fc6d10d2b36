"""`manage.py tickwell_outbox`: what the cluster has not taken yet."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from tickwell.django.configuration import project_outbox
from tickwell.errors import TickwellError


class Command(BaseCommand):
    help = "Count the outbox's entries, and list those that the cluster has refused."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--limit", type=int, default=100, help="List at most this many.")
        parser.add_argument("--discard", type=int, metavar="ID", help="Delete a stuck entry first.")

    def handle(self, *args: object, **options: Any) -> None:
        outbox, doomed = project_outbox(), options["discard"]
        try:
            if doomed is not None and not outbox.discard(doomed):
                raise CommandError(f"No entry {doomed} is stuck. Leave out --discard to list them.")
            stuck = outbox.stuck(options["limit"])
        except TickwellError as error:
            raise CommandError(error) from None
        self.stdout.write(f"Entries in the outbox: {outbox.backlog():,}")
        for entry in stuck:
            written = entry.written_at and f"{entry.written_at:%Y-%m-%d %H:%M:%S %Z}"
            self.stdout.write(
                f"{entry.id}  {entry.action} {entry.job}  key={entry.key!r}  "
                f"written={written}  refusals={entry.refusals}\n"
                f"    {entry.error}"
            )
