"""What a client's method may wait for. Whoever runs the plan does the waiting."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.message import Message


@dataclass(slots=True)
class Try:
    """One sending of a request. The plan gets the response, or has a `TickwellError` thrown in."""

    address: str
    request: Message
    timeout: float
    # The node may sit on the request, as it does for `wait`.
    held: bool = False
    # The request is a lone submission with its own request id, so it may share a call with others.
    mergeable: bool = False
    # Set once it has been started without waiting for its answer.
    future: grpc.Future[Any] | None = None
    # Sent in place of the client's own credential.
    metadata: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Pause:
    seconds: float


@dataclass(slots=True)
class Emit[T]:
    """The next item for the caller's loop."""

    item: T


type Plan[T] = Generator[Try | Pause, Any, T]
type Stream[T] = Generator[Try | Pause | Emit[T], Any]
