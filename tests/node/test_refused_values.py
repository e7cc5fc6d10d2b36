"""A value that gets past the checks, and that the database refuses, fails only its own call."""

import grpc

from tests.node.shop import HOUR, Shop, refused
from tickwell.v1 import scheduler_pb2 as api


def test_it_fails_alone_and_not_as_an_outage(processes, postgresql_server, postgres_url):
    shop = Shop(node := processes.node(postgres_url))
    rules = ("ALTER TABLE tickwell_runs ADD CHECK (key <> 'poison')",)
    rules += ("ALTER TABLE tickwell_history ADD CHECK (key <> 'k7')",)
    postgresql_server.execute(*rules, url=postgres_url)
    keys = [f"k{number}" for number in range(20)]

    def failures(method, requests):
        calls = {key: method.future(it, metadata=shop.api.metadata) for key, it in requests.items()}
        return {key: call.code() for key, call in calls.items() if call.exception()}

    submissions = {
        key: api.SubmitRequest(
            app="shop", submissions=[{"job": "job", "key": key, "delay_us": HOUR}]
        )
        for key in (*keys[:10], "poison", *keys[10:])
    }
    with refused("INTERNAL") as refusal:
        shop.submit(key="poison")
    assert not refusal.detail.outcome_unknown
    shop.submit(delay_us=HOUR)
    assert failures(shop.api._stub.Submit, submissions) == {"poison": grpc.StatusCode.INTERNAL}

    shop.api.metadata = [("authorization", f"Bearer {node.token_for('shop:submit')}")]
    cancels = {key: api.CancelRunRequest(request_id=key, run=shop.selector(key)) for key in keys}
    assert failures(shop.api._stub.CancelRun, cancels) == {"k7": grpc.StatusCode.INTERNAL}
    assert "refused a value" in node.output
    assert "Cannot use the database" not in node.output
