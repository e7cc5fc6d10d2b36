"""Samples a process's Python stacks with py-spy, while a trial's clock runs."""

import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.servers.process import find_program

SAMPLES_A_SECOND = 200
SHOWN = 25


def find_py_spy() -> Path | None:
    program: Path | None = find_program("py-spy", Path(sys.executable).parent)  # type: ignore[no-untyped-call]
    return program


class Profiler:
    """Gathers the samples of one role over a scenario's trials."""

    def __init__(self, role: str, directory: Path) -> None:
        self.role = role
        self._directory = directory
        self._stacks: Counter[str] = Counter()

    @contextmanager
    def sampling(self, pid: int) -> Iterator[None]:
        output = self._directory / f"samples-{pid}"
        command = [str(find_py_spy()), "record", f"--pid={pid}", f"--output={output}"]
        command += ["--format=raw", "--function", "--nonblocking", f"--rate={SAMPLES_A_SECOND}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as spy:
            assert spy.stdout
            spy.stdout.readline()  # It has attached, or has said on standard error why not.
            try:
                yield
            finally:
                spy.send_signal(signal.SIGINT)
                spy.communicate()
        if output.exists():
            for line in output.read_text().splitlines():
                stack, _, count = line.rpartition(" ")
                self._stacks[stack] += int(count)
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
