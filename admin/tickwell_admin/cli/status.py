"""`tickwell status`."""

from collections.abc import Sequence
from datetime import timedelta

import click

from tickwell.client import ExecutorInfo, NodeInfo
from tickwell.options.forms import to_text
from tickwell.values.enums import executor_state
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import client_flags
from tickwell_admin.cli.output import print_fields, print_json, print_table, say, wants_json
from tickwell_admin.cli.session import connect

_NOTABLE_OFFSET = timedelta(milliseconds=250)


@click.command()
@client_flags
def status() -> None:
    """Show the nodes, the leader and the executors."""
    found = connect().status()
    if wants_json():
        return print_json(found)
    print_fields(
        {
            "cluster": found.cluster,
            "leader": found.leader or "none, so no run is being started",
            "epoch": found.epoch,
        }
    )
    if found.nodes:
        say()
        lost = [_node_row(node) | {"role": "lost"} for node in found.lost_nodes]
        print_table([*map(_node_row, found.nodes), *lost])
    say()
    print_executors(found.executors)


def print_executors(executors: Sequence[ExecutorInfo]) -> None:
    if executors:
        print_table([_executor_row(executor) for executor in executors])
    else:
        say("No executor is connected, so runs wait.")


def _node_row(node: NodeInfo) -> dict[str, object]:
    notable = abs(node.clock_offset) > _NOTABLE_OFFSET
    return {
        "node": node.address,
        "role": "leader" if node.leader else "follower",
        "version": node.version,
        "started": times.shown(node.started_at),
        "seen": times.distance(node.seen_at),
        "clock": f"{node.clock_offset.total_seconds():+.1f}s" if notable else None,
        "problems": " ".join(node.problems),
    }


def _executor_row(executor: ExecutorInfo) -> dict[str, object]:
    return {
        "executor": executor.name,
        "app": executor.app,
        "state": executor_state(executor.connected, executor.draining, executor.drained),
        "load": f"{executor.running}/{executor.slots}",
        "threads": executor.threads,
        "labels": to_text("labels", executor.labels),
        "version": executor.version,
        "joined": times.shown(executor.joined_at),
    }
