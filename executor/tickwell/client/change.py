"""Request ids, and what a failed change says about its outcome."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from tickwell.errors import InvalidInput, TickwellError
from tickwell.unique_names import new_request_id
from tickwell.values import limits
from tickwell.values.text import quoted, storable

NOTHING_STORED = "Nothing was stored."


class Change:
    """Surrounds a call that changes something. Gives its request id, and completes its errors."""

    __slots__ = ("_parts", "request_id")

    def __init__(self, request_id: str | None) -> None:
        self._parts: tuple[str, ...] = ()
        try:
            self.request_id = (
                new_request_id() if request_id is None else checked_request_id(request_id)
            )
        except InvalidInput as error:
            reword(error, f"{error} {NOTHING_STORED}")
            raise

    def __enter__(self) -> str:
        return self.request_id

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, TickwellError):
            error.item = None
            self.complete(error)

    def complete(self, error: TickwellError, done_so_far: str = "") -> None:
        """Adds the outcome to an error. `done_so_far` is for a call made of several requests."""
        for part in self._parts:  # The caller has never seen these.
            reword(error, str(error).replace(repr(part), repr(self.request_id)))
        if error.outcome_unknown:
            error.request_id = self.request_id
            lead = f"{done_so_far}, and for the rest the" if done_so_far else "The"
            outcome = (
                f"{lead} outcome is unknown: repeat the call with "
                f"request_id={self.request_id!r}, and it takes effect only once."
            )
        else:
            outcome = f"{done_so_far}, and no others." if done_so_far else NOTHING_STORED
        reword(error, f"{error}{'' if str(error).endswith(('.', '?')) else '.'} {outcome}")

    def part(self, label: int | str) -> str:
        """The request id for one of several requests. It is the same when the call is repeated."""
        part = hashlib.blake2b(f"{label}/{self.request_id}".encode(), digest_size=16).hexdigest()
        self._parts += (part,)
        return part


def checked_request_id(request_id: object) -> str:
    if (
        isinstance(request_id, str)
        and 0 < len(request_id) <= limits.REQUEST_ID_LENGTH
        and (request_id.isascii() or storable(request_id) == request_id)
    ):
        return request_id
    raise InvalidInput(
        f"request_id is {quoted(request_id)}. "
        f"Give text of 1 to {limits.REQUEST_ID_LENGTH} characters.",
        field="request_id",
    )


def reword(error: TickwellError, message: str) -> None:
    error.args = (message,)


@contextmanager
def about(kind: str, name: str, index: int | None) -> Iterator[None]:
    """Makes a refusal say which of several things it is about."""
    try:
        yield
    except InvalidInput as error:
        error.item = index
        reword(error, f"{kind} {quoted(name)}: {error}")
        raise
