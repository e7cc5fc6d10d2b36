import json
import sys

import pytest

from tickwell import Client, InvalidInput

# In a process of its own, since importing OpenTelemetry turns tracing on for a whole process.
SUBMITTER = """
import json
from opentelemetry import baggage, context, trace
from tests.executor.traced import app, in_shards, on_loop
from tickwell import Submission

context.attach(baggage.set_baggage("tenant", "中文 shop"))
with trace.get_tracer("shop").start_as_current_span("checkout") as span:
    runs = [on_loop.submit(), in_shards.submit(), *app.client.submit_many([Submission("isolated")])]
    for n in range(3):
        context.attach(baggage.set_baggage(f"heavy{n}", "x" * 2700))
    runs.append(on_loop.submit())
    ids = span.get_span_context()
print(json.dumps([f"{ids.trace_id:x}", f"{ids.span_id:x}", [run.id for run in runs]]))
"""


def test_a_handler_continues_its_submitters_trace(node, processes, app_name):
    env = {**node.client_env, "TRACED_APP": app_name}
    executor = processes.executor(node, "tests.executor.traced:app", env=env)
    submitter = processes.run([sys.executable, "-c", SUBMITTER], env=env)
    assert submitter.wait() == 0
    trace_id, span_id, run_ids = json.loads(submitter.output.splitlines()[-1])
    with Client(app_name, url=node.address, token=node.token) as client:
        results = [client.wait(run_id, timeout=60).result for run_id in run_ids]
        untraced = client.wait(client.submit("on_loop"), timeout=60).result

    seen = [trace_id, span_id, "中文 shop"]
    assert results[:3] == [seen, [seen, seen], seen]
    assert results[3][:2] == seen[:2]
    assert untraced[0] != trace_id and untraced[1:] == ["0", None]
    assert "process on_loop: UNSET" in executor.output and "ERROR" not in executor.output


def test_a_trace_past_the_limit_is_refused(node, app_name):
    with Client(app_name, url=node.address, token=node.token) as client:
        with pytest.raises(InvalidInput, match="trace has 9,007 characters"):
            client.submit("work", trace={"baggage": "x" * 9000}, accept_undeclared=True)
        with pytest.raises(InvalidInput, match="trace is 7"):
            client.submit("work", trace={"baggage": 7})
