"""A dataclass reads its annotations. If one is a lazy import in a cycle, that module is run, fails
in silence, and is run again."""

import subprocess
import sys

import pytest

COUNT_RUNS = """
import collections, importlib, sys
runs = collections.Counter()
sys.addaudithook(lambda event, args: event == "exec" and runs.update([args[0].co_filename]))
importlib.import_module(sys.argv[1])
assert runs[sys.modules[sys.argv[1]].__file__]
print(*(path for path, count in runs.items() if count > 1 and "/tickwell" in path), end="")
"""


@pytest.mark.parametrize("module", ["tickwell_scheduler.node", "tickwell_scheduler.api.call"])
def test_no_module_is_run_twice(module):
    assert subprocess.check_output([sys.executable, "-c", COUNT_RUNS, module], text=True) == ""
