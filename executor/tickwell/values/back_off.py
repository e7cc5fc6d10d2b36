"""How long a run waits after a try that failed. The node and the test kit both go by this."""

import math

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import HOUR, MINUTE, SECOND
from tickwell.values.limits import FURTHEST_US

DEFAULT_RETRY = pb.RetryPolicy(attempts=3, delays_us=[30 * SECOND, 5 * MINUTE], jitter=0.1)
DEFAULT_MAX_DELAY = HOUR


def retry_of(definition: pb.JobDefinition) -> pb.RetryPolicy:
    return definition.retry if definition.HasField("retry") else DEFAULT_RETRY


def back_off(retry: pb.RetryPolicy, tries: int, luck: float) -> int:
    """The wait after a run's `tries`-th failed try. `luck`, from -1 to 1, is for the jitter."""
    delays = retry.delays_us
    delay: float = delays[min(tries, len(delays)) - 1]
    if delay and retry.factor > 1 and tries > len(delays):
        most = max(delay, retry.max_delay_us or DEFAULT_MAX_DELAY)
        steps = tries - len(delays)
        capped = steps * math.log(retry.factor) >= math.log(most / delay)
        delay = most if capped else delay * retry.factor**steps
    return min(FURTHEST_US, round(delay * (1 + retry.jitter * luck)))
