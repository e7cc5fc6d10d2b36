"""The browser for the console's tests."""

import shutil

from .process import MissingServer

# The first draws the same pages without a browser around them, for far less work.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
# Left alone, Chromium calls its maker's servers at every start.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Chromium:
    @staticmethod
    def find():
        return next(filter(None, map(shutil.which, PROGRAMS)), None)

    @classmethod
    def launch(cls, playwright):
        if not (program := cls.find()):
            raise MissingServer("Chromium is not on the PATH. Install the package chromium.")
        return playwright.chromium.launch(executable_path=program, args=FLAGS)
