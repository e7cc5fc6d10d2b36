"""Checks any number of submissions, and splits them into requests that a node accepts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tickwell.client.submission import Submission, fill
from tickwell.errors import InvalidInput
from tickwell.tracing import current_trace
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.limits import MIB
from tickwell.values.text import quoted

BATCH_ITEMS = 2000
BATCH_BYTES = MIB
# A name, a key and a request id at their longest, in four-byte characters, and all the numbers.
_MOST_BESIDE_ARGUMENTS = 2100


@dataclass
class Batch:
    first: int  # The index, in the caller's list, of its first submission.
    submissions: Sequence[Submission]
    request: api.SubmitRequest

    def may_overlap(self, earlier: Batch, known_jobs: set[str]) -> bool:
        """Whether this may be sent before an earlier batch has been answered.

        Only if the two are independent, and the earlier one holds nothing that a node could
        refuse: what was stored must always be the start of the caller's list.
        """
        sure = earlier.jobs <= known_jobs and not earlier._may_be_refused
        return sure and self._keys.isdisjoint(earlier._keys)

    @cached_property
    def jobs(self) -> set[str]:
        return {each.job for each in self.submissions}

    @cached_property
    def _keys(self) -> set[str]:
        return {each.key for each in self.submissions if each.key is not None}

    @cached_property
    def _may_be_refused(self) -> bool:
        return any(
            each.if_exists not in ("keep", "replace")
            or each.request_id is not None
            or each.expires is not None
            for each in self.submissions
        )


def split(submissions: Sequence[Submission]) -> list[Batch]:
    """The same list always splits the same way, which makes a repeated call safe."""
    batches: list[Batch] = []
    first, trace = 0, current_trace()
    while first < len(submissions):
        request = _take(submissions, first, trace)
        end = first + len(request.submissions)
        batches.append(Batch(first, submissions[first:end], request))
        first = end
    return batches


def _take(
    submissions: Sequence[Submission], first: int, trace: Mapping[str, str]
) -> api.SubmitRequest:
    request = api.SubmitRequest()
    add = request.submissions.add
    size = 0  # At most. Measuring is slow, so it is done only when this says that it may matter.
    for index, submission in enumerate(submissions[first : first + BATCH_ITEMS], first):
        try:
            if not isinstance(submission, Submission):
                raise InvalidInput(
                    f"{quoted(submission)} is not a Submission. "
                    "Write Submission('close_order', {'order_id': 42}).",
                    field="submissions",
                )
            size += fill(add(), submission, trace) + _MOST_BESIDE_ARGUMENTS
        except InvalidInput as error:
            error.item = index
            raise
        if size > BATCH_BYTES + BATCH_BYTES // 2 and (size := request.ByteSize()) > BATCH_BYTES:
            break
    return request
