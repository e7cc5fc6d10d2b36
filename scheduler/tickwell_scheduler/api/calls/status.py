"""Who leads, and which nodes and executors there are."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.leader.crew import Traits
from tickwell_scheduler.store import cluster, members
from tickwell_scheduler.store.tx import Tx


async def get_status(call: Call, _request: api.GetStatusRequest) -> api.GetStatusResponse:
    def read(tx: Tx) -> api.GetStatusResponse:
        lead = cluster.lead(tx)
        leader = members.leader_in(lead)
        status = api.GetStatusResponse(
            cluster=call.node.cluster_name, leader=leader, epoch=lead.epoch
        )
        now = members.database_clock(tx)
        status.nodes.extend(_node_status(node, leader) for node in members.live_nodes(tx, now))
        status.lost_nodes.extend(_node_status(node, "") for node in members.lost_nodes(tx, now))
        loads = members.executor_loads(tx)
        for executor in members.live_executors(tx):
            if call.access.allows("view", executor.app):
                traits = Traits.decode(executor.traits)
                status.executors.add(
                    name=executor.name,
                    app=executor.app,
                    version=executor.version,
                    slots=executor.slots,
                    threads=executor.threads,
                    running=loads.get(executor.id),
                    connected=bool(executor.connected and leader),
                    draining=bool(executor.draining),
                    joined_at_us=executor.joined_at,
                    labels=traits.labels,
                    drained=bool(executor.drained),
                    handlers=executor.handlers,
                    allow_scripts=traits.allow_scripts,
                    allow_http=bool(traits.allow_http),
                )
        return status

    return await call.node.database.read(read)


def _node_status(node: members.NodeRow, leader: str) -> api.NodeStatus:
    return api.NodeStatus(
        address=node.address,
        leader=node.address == leader,
        version=node.version,
        started_at_us=node.started_at,
        seen_at_us=node.seen_at,
        clock_offset_us=node.clock_offset,
        problems=node.problems.splitlines(),
    )
