"""The HTTP status of each of the SDK's errors, and the HTTP API's code for it."""

from tickwell import errors

_STATUSES: dict[type[errors.TickwellError], tuple[int, str]] = {
    errors.InvalidInput: (400, "invalid_argument"),
    errors.Unauthenticated: (401, "unauthenticated"),
    errors.PermissionDenied: (403, "permission_denied"),
    errors.NotFound: (404, "not_found"),
    errors.KeyExists: (409, "already_exists"),
    errors.WrongState: (409, "failed_precondition"),
    errors.Throttled: (429, "resource_exhausted"),
    errors.Unavailable: (503, "unavailable"),
}
_OTHERWISE = (500, "internal")


def status_of(error: errors.TickwellError) -> int:
    return _STATUSES.get(type(error), _OTHERWISE)[0]


def code_of(error: errors.TickwellError) -> str:
    return _STATUSES.get(type(error), _OTHERWISE)[1]
