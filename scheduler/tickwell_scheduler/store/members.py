"""The nodes and executors that make up the cluster now."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, text, update

from tickwell.values.instants import HOUR, SECOND
from tickwell_scheduler.store.cluster import Lead
from tickwell_scheduler.store.engines import ABANDON_AFTER, SESSION_NAME
from tickwell_scheduler.store.lanes import executor_lane
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import executors, nodes, runs
from tickwell_scheduler.store.tx import Tx

NODE_GONE_AFTER = 5 * SECOND
NODE_FORGOTTEN_AFTER = HOUR


class NodeRow(NamedTuple):
    address: str
    version: str
    started_at: int
    seen_at: int
    clock_offset: int
    problems: str  # One to a line.


class ExecutorRow(NamedTuple):
    id: int
    app: str
    name: str
    version: str
    digest: str
    traits: str
    generation: int
    slots: int
    threads: int
    connected: int
    draining: int
    joined_at: int
    drained: int = 0
    handlers: int = 0
    grace: int = 0
    memo: str | None = None


_clock = Statement(lambda sql: select(sql.now()))
_live_nodes = Statement(
    lambda _: select(nodes).where(nodes.c.seen_at > bindparam("since")).order_by(nodes.c.address),
    NodeRow,
)
_STRANDED = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL)
    WHERE application_name = '{SESSION_NAME}' AND state = 'active' AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - interval '{ABANDON_AFTER} seconds'
      AND (datid, usesysid) = (SELECT datid, usesysid FROM pg_stat_get_activity(pg_backend_pid()))
"""
_end_stranded = Statement(lambda _: text(_STRANDED.strip()))
_update_node = Statement(lambda _: update(nodes).where(nodes.c.address == bindparam("at")))
_in_app = (
    select(*(executors.c[name] for name in ExecutorRow._fields))
    .where(executors.c.app == bindparam("in_app"))
    .limit(1)
)
_named = Statement(lambda _: _in_app.where(executors.c.name == bindparam("named")))
_alike = Statement(lambda _: _in_app.where(executors.c.digest == bindparam("like")))
_names = Statement(
    lambda sql: select(executors.c.id, executors.c.name).where(sql.among(executors.c.id, "ids"))
)
_add_executor = Statement(lambda _: insert(executors))
_change_executor = Statement(lambda _: update(executors).where(executors.c.id == bindparam("one")))


def database_clock(tx: Tx) -> int:
    return int(_clock.fetch(tx)[0][0])


def leader_in(lead: Lead) -> str:
    """The address of the node that leads, if its heartbeat is fresh."""
    return (lead.address or "") if lead.heartbeat_age < NODE_GONE_AFTER else ""


def end_stranded_sessions(tx: Tx) -> None:
    """Frees the locks of a node that froze, or was cut off, between preparing a statement and
    running it. PostgreSQL counts such a session as active, so its idle timeout never fires."""
    if tx.dialect == "postgresql":
        _end_stranded.fetch(tx)


def report_node(tx: Tx, node: NodeRow, *, listed: bool) -> None:
    """For a node that was `listed` as live just now, it takes only one statement."""
    if listed:
        _update_node.defer(tx, at=node.address, **node._asdict())
    elif not _update_node.run(tx, at=node.address, **node._asdict()):
        tx.execute(delete(nodes).where(nodes.c.seen_at < node.seen_at - NODE_FORGOTTEN_AFTER))
        tx.execute(insert(nodes), **node._asdict())


def remove_node(tx: Tx, address: str) -> None:
    tx.execute(delete(nodes).where(nodes.c.address == address))


def live_nodes(tx: Tx, database_now: int) -> list[NodeRow]:
    return _live_nodes.fetch(tx, since=database_now - NODE_GONE_AFTER)


def lost_nodes(tx: Tx, database_now: int) -> list[NodeRow]:
    """A node that stops cleanly takes its row along, so these did not."""
    known = _live_nodes.fetch(tx, since=database_now - NODE_FORGOTTEN_AFTER)
    return [node for node in known if node.seen_at <= database_now - NODE_GONE_AFTER]


def live_executors(tx: Tx) -> list[ExecutorRow]:
    """Those that are connected, and those that may yet come back."""
    rows = tx.execute(select(executors).order_by(executors.c.app, executors.c.name))
    return [ExecutorRow(*row) for row in rows]


def names_by_lane(tx: Tx, lanes: Iterable[int]) -> dict[int, str]:
    rows = _names.fetch(tx, ids=[executor_lane(lane) for lane in lanes])
    return {executor_lane(executor_id): name for executor_id, name in rows}


def live_generations(tx: Tx) -> set[int]:
    return set(tx.execute(select(executors.c.generation).distinct()).scalars())


def register_executor(tx: Tx, new: ExecutorRow) -> ExecutorRow:
    """Gives its row. It shares the generation of live executors that declare the same."""
    for known in _named.fetch(tx, in_app=new.app, named=new.name):
        new = new._replace(id=known.id, joined_at=known.joined_at, drained=known.drained)
    for alike in _alike.fetch(tx, in_app=new.app, like=new.digest):
        new = new._replace(generation=alike.generation)
    fields = new._asdict()
    if not _change_executor.run(tx, one=new.id, **fields):
        _add_executor.run(tx, **fields)
    return new


def flag_executor(tx: Tx, executor: ExecutorRow) -> None:
    flags = {"connected": executor.connected, "draining": executor.draining}
    _change_executor.run(tx, one=executor.id, **flags)


def set_drained(tx: Tx, executor_id: int, drained: bool) -> None:
    _change_executor.run(tx, one=executor_id, drained=int(drained))


def drained_executors(tx: Tx) -> list[int]:
    return list(tx.execute(select(executors.c.id).where(executors.c.drained == 1)).scalars())


def disconnect_executors(tx: Tx) -> None:
    tx.execute(update(executors), connected=0)


def remove_executor(tx: Tx, executor_id: int) -> None:
    tx.execute(delete(executors).where(executors.c.id == executor_id))


def executor_loads(tx: Tx) -> dict[int, int]:
    """How many attempts each executor holds, by its id."""
    counts = select(runs.c.lane, func.count()).where(runs.c.lane < 0).group_by(runs.c.lane)
    return {executor_lane(lane): count for lane, count in tx.execute(counts)}
