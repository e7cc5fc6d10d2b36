"""Runs a command as a child that stops when its parent has gone, however that happened.

The parent holds the writing end of a pipe. It writes one byte to let the command begin, and the
end of the pipe means that the parent has died.
"""

import importlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

from tickwell_admin.cli import main


class Tethered:
    """A `tickwell` command in a child. It loads at once, and runs from `begin`."""

    def __init__(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str],
        outlived_by: Tethered | None = None,
        inherits: Sequence[int] = (),
        quiet: bool = False,
    ) -> None:
        child_end, self._own_end = os.pipe()
        # By holding the other child's pipe open too, this one makes sure that it stops first.
        also_held = [outlived_by._own_end] if outlived_by else []
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(child_end), *arguments],
                env=env,
                stdout=subprocess.DEVNULL if quiet else None,
                stderr=subprocess.DEVNULL if quiet else None,
                pass_fds=[child_end, *also_held, *inherits],
                start_new_session=True,  # Ctrl-C reaches only the parent, to stop them in order.
            )
        except OSError:
            self.close()
            raise
        finally:
            os.close(child_end)

    def begin(self) -> None:
        os.write(self._own_end, b"!")

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def close(self) -> None:
        """Call it once the child has ended."""
        os.close(self._own_end)


def _run_child(pipe: int, arguments: list[str]) -> None:
    importlib.import_module(f"tickwell_admin.cli.{arguments[0]}")
    if not os.read(pipe, 1):
        return

    def stop_when_orphaned() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_when_orphaned, daemon=True).start()
    main(arguments)


if __name__ == "__main__":
    _run_child(int(sys.argv[1]), sys.argv[2:])
