import json
import shlex
from typing import NamedTuple

import pytest

from tests.client.fixtures import client, no_settings, shop  # noqa: F401
from tickwell_admin.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def failed_with(self, text, code=1):
        """In one line, and with nothing else."""
        assert (self.code, self.out, self.err.count("\n")) == (code, "", 1), self
        return self.err.startswith("Error: ") and text in self.err


@pytest.fixture
def tickwell(node, no_settings, monkeypatch, capsys):  # noqa: F811
    """Runs a command line in this process, against the shared node."""
    monkeypatch.setenv("TICKWELL_URL", node.address)
    monkeypatch.setenv("TICKWELL_TOKEN", node.token)

    def run(line):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exited:
            main(shlex.split(line))
        return Ran(exited.value.code or 0, *capsys.readouterr())

    return run
