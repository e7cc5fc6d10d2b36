"""Serves what other nodes send."""

import hmac

from tickwell.v1.peer_pb2 import NudgeRequest, NudgeResponse
from tickwell.v1.peer_pb2_grpc import PeerServiceServicer
from tickwell_scheduler.api.statuses import Context, abort, bearer_secret
from tickwell_scheduler.refusal import unauthenticated
from tickwell_scheduler.store.tx import Arrival
lazy from tickwell_scheduler.node import Node


class Peers(PeerServiceServicer):
    def __init__(self, node: Node, secret: str) -> None:
        self._node = node
        self._secret = secret.encode()

    async def Nudge(self, request: NudgeRequest, context: Context) -> NudgeResponse:
        if not hmac.compare_digest(bearer_secret(context).encode(), self._secret):
            await abort(context, unauthenticated("Only this cluster's nodes may call this."))
        if (term := self._node.candidacy.term) is not None:
            arrivals = [
                Arrival(each.lane, each.ready_at_us, each.run_id) for each in request.arrivals
            ]
            term.nudge(arrivals, [], look=request.look)
        return NudgeResponse()
