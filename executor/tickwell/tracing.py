"""Carries OpenTelemetry's context from a submitter to the handler.

Tickwell never imports OpenTelemetry first, so an application that does not use it pays nothing.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tickwell.context import CurrentRun, Snooze
from tickwell.values import limits
from tickwell.values.text import storable
from tickwell.values.version import VERSION

_STANDARD = ("traceparent", "tracestate")


def in_use() -> bool:
    return "opentelemetry.trace" in sys.modules


def current_trace() -> Mapping[str, str]:
    """What the application's propagators would put in the headers of a request made now."""
    if not in_use():
        return {}
    from opentelemetry import propagate

    trace: dict[str, str] = {}
    propagate.inject(trace)
    if sum(map(len, (*trace, *trace.values()))) > limits.TRACE_LENGTH:
        # Too much baggage is no reason to refuse a run.
        trace = {name: trace[name][:512] for name in _STANDARD if name in trace}
    return {name: storable(value) for name, value in trace.items()}


@contextmanager
def attempt_span(run: CurrentRun) -> Iterator[None]:
    """A span around one attempt, as a child of the span that submitted its run, if any."""
    from opentelemetry import context, propagate, trace

    attached = context.attach(propagate.extract(dict(run.start.trace)))
    attributes: dict[str, str | int] = {
        "messaging.system": "tickwell",
        "messaging.operation.type": "process",
        "messaging.destination.name": run.job,
        "messaging.message.id": str(run.id),
        "tickwell.attempt": run.attempt,
    }
    snooze = None
    try:
        with trace.get_tracer("tickwell", VERSION).start_as_current_span(
            f"process {run.job}", kind=trace.SpanKind.CONSUMER, attributes=attributes
        ):
            try:
                yield
            except Snooze as asked:  # It is no error.
                snooze = asked
    finally:
        context.detach(attached)
    if snooze:
        raise snooze
