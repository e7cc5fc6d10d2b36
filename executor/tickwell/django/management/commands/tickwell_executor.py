"""`manage.py tickwell_executor`: the project's handlers, in a process of their own."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from tickwell.__main__ import main
from tickwell.executor.flags import FLAGS


class Command(BaseCommand):
    help = "Run the project's jobs, until SIGTERM or Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Each flag is only collected, so that `python -m tickwell` alone says what it means.
        for name, kind, metavar, meaning in FLAGS:
            if kind is bool:
                how: dict[str, Any] = {"action": "append_const", "const": name}
            else:
                how = {"action": "append", "type": f"{name}={{}}".format, "metavar": metavar}
            parser.add_argument(name, dest="flags", help=meaning, **how)

    def handle(self, *args: object, **options: Any) -> None:
        sys.argv[1:] = ["tickwell.django.project", *(options["flags"] or ())]
        main()
