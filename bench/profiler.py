"""Samples a process's Python stacks while a trial's clock runs."""

import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SHOWN = 25
THREAD_AND_LINES = re.compile(r"^tid:\d+;|:\d+(?=;|$)")
SAMPLER = [sys.executable, "-m", "profiling.sampling", "attach", "--mode=cpu", "--all-threads"]


class Profiler:
    """Gathers the samples of one role over a scenario's trials."""

    def __init__(self, role: str, directory: Path) -> None:
        self.role = role
        self._directory = directory
        self._stacks: Counter[str] = Counter()

    @contextmanager
    def sampling(self, pid: int) -> Iterator[None]:
        output = self._directory / f"samples-{pid}"
        command = [*SAMPLER, "--collapsed", f"--output={output}", str(pid)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sampler:
            try:
                yield
            finally:
                sampler.send_signal(signal.SIGINT)
        if output.exists():
            for line in output.read_text().splitlines():
                stack, _, count = line.rpartition(" ")
                self._stacks[THREAD_AND_LINES.sub("", stack)] += int(count)
            output.unlink()

    def report(self, scenario: str) -> str:
        """Saves the stacks so far, folded as flame graph tools read them, and starts afresh."""
        stacks, self._stacks = self._stacks, Counter()
        if not stacks:
            return f"There are no samples of the {self.role}."
        path = self._directory / f"{scenario}-{self.role}.folded"
        path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))
        own: Counter[str] = Counter()
        total: Counter[str] = Counter()
        for stack, count in stacks.items():
            frames = stack.split(";")
            own[frames[-1] or "(no Python frame)"] += count
            total.update(dict.fromkeys(frames, count))
        samples = stacks.total()
        lines = [f"{samples:,} samples of the {self.role}, in {path}"]
        for title, counts in (("In the function itself", own), ("With what it calls", total)):
            lines += [title, *(f"{n / samples:7.1%}  {f}" for f, n in counts.most_common(SHOWN))]
        return "\n".join(lines)
