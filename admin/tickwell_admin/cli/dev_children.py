"""Starts, watches and stops the node and the executor of `tickwell dev`."""

import os
import signal
import time
from collections.abc import Callable

import click

from tickwell.connection.dev_token import DEV_DIRECTORY, DevToken
from tickwell.values.variables import without_ours
from tickwell_admin.cli.reloading import LOOK_SECONDS, ReloadingExecutor, Sources
from tickwell_admin.cli.tethered import Tethered
from tickwell_admin.cli.welcome import DEMO
lazy from tickwell_admin.cli.dev_calls import is_serving

_INTERVAL = 0.02  # Seconds, while something starts or stops.


def supervise(
    access: DevToken,
    flags: list[str],
    command: list[str] | None,
    sources: Sources | None,
    greet: Callable[[], None],
) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))

    # Variables meant for a real cluster, such as TICKWELL_ETCD or TICKWELL_TLS, must not apply.
    node_env = without_ours(os.environ) | {
        "TICKWELL_DB": f"sqlite:///{DEV_DIRECTORY}/tickwell.db",
        "TICKWELL_ADMIN_TOKEN": access.token,
        "TICKWELL_LOG_LEVEL": os.environ.get("TICKWELL_LOG_LEVEL", "warning"),
    }
    executor_env = {k: v for k, v in os.environ.items() if not k.startswith("TICKWELL_TLS")} | {
        "TICKWELL_URL": access.address,
        "TICKWELL_TOKEN": access.token,
    }
    node = Tethered(["server", *flags], node_env)
    node.begin()
    # What the demo prints would soon scroll the link away, and is in its runs' logs anyway.
    is_demo = command is not None and command[-1] == DEMO
    executor = ReloadingExecutor(command, executor_env, node, sources, is_demo) if command else None

    def holds_while_all_run(condition: Callable[[], bool], every: float = _INTERVAL) -> bool:
        while not signals and node.running and (executor is None or executor.tend()):
            if condition():
                return True
            time.sleep(every)
        return False

    try:
        ready = holds_while_all_run(lambda: is_serving(access, executors=0))
        if ready and executor:
            executor.begin()
            ready = holds_while_all_run(
                lambda: executor.current.running and is_serving(access, executors=1)
            )
            executor.has_worked = ready
        if ready:
            greet()
            holds_while_all_run(lambda: False, LOOK_SECONDS)
        vital = [node, executor.current] if executor and not signals else [node]
        ended = [child.process.returncode for child in vital if not child.running]
    finally:
        for child in (*(executor.all if executor else ()), node):
            _stop(child, signals, told=executor is not None and child in executor.replaced)
    if ended and ended[0] < 0:
        raise click.ClickException(f"A child process was killed by signal {-ended[0]}.")
    if ended and is_demo and not node.process.returncode:
        raise click.ClickException(f"The demo has stopped. `tickwell executor {DEMO}` says why.")
    click.get_current_context().exit(ended[0] if ended else 0)  # The child has said why.


def _stop(child: Tethered, signals: list[int], *, told: bool) -> None:
    """Each further Ctrl-C is passed on, which cuts an executor's drain short."""
    passed_on = len(signals) if told else -1
    while child.running:
        if passed_on < len(signals):
            passed_on = len(signals)
            child.process.terminate()
        time.sleep(_INTERVAL)
