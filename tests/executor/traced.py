"""An application that uses OpenTelemetry. Each finished span is a line of its output."""

import os

from opentelemetry import baggage, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from tickwell import App, Snooze, current_run

provider = TracerProvider()
exporter = ConsoleSpanExporter(
    formatter=lambda span: f"{span.name}: {span.status.status_code.name}\n"
)
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)

app = App(os.environ["TRACED_APP"])


def seen():
    span = trace.get_current_span()
    parent = span.parent and span.parent.span_id
    return [f"{span.context.trace_id:x}", f"{parent or 0:x}", baggage.get_baggage("tenant")]


@app.job
async def on_loop():
    if not current_run().snoozes:
        raise Snooze(0)
    return seen()


@app.job(shards=2)
def in_shards():
    return seen()


@app.job(isolate=True)
def isolated():
    return seen()
