"""The standard gRPC health service. Probes carry no token, and it tells only yes or no.

The service "liveness" is serving while the node's loop turns. The others, the empty name included,
are readiness: serving while the node reaches its database and is not stopping. A follower is
ready, since it serves the whole client API.
"""

from grpc_health.v1 import health, health_pb2

lazy from tickwell_scheduler.node import Node

LIVENESS = "liveness"
READINESS = ("", "readiness", "tickwell.v1.SchedulerService", "tickwell.v1.ExecutorService")
_Status = health_pb2.HealthCheckResponse


class Health(health.aio.HealthServicer):
    async def run(self, node: Node) -> None:
        await self.set(LIVENESS, _Status.SERVING)
        ready = None
        try:
            while True:
                if ready != (ready := node.presence.reaches_database()):
                    await self._set_ready(ready)
                await node.presence.wait_for_news()
        finally:
            await self._set_ready(False)

    async def _set_ready(self, ready: bool) -> None:
        for service in READINESS:
            await self.set(service, _Status.SERVING if ready else _Status.NOT_SERVING)
