"""What a token may do. Pure."""

from collections.abc import Iterable
from typing import Literal

from grpc import StatusCode

from tickwell.values.names import name_problem
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.refusal import Refusal, invalid, refuse_if
from tickwell_scheduler.store.jobs import Reach

Action = Literal["view", "submit", "execute", "operate"]

ADMIN = "admin"
_INCLUDES: dict[str, set[Action]] = {
    "view": {"view"},
    "submit": {"view", "submit"},
    "execute": {"view", "submit", "execute"},
    "operate": {"view", "submit", "operate"},
}


def check_grant(grant: str) -> None:
    if grant == ADMIN:
        return
    app, _, rest = grant.partition(":")
    action, limited, job = rest.partition(":")
    if action not in _INCLUDES or (limited and action != "submit"):
        forms = ", ".join(f"APP:{each}" for each in _INCLUDES)
        hint = suggestion(grant, [ADMIN, *(f"{app}:{each}" for each in _INCLUDES)])
        raise invalid(
            "grants", f"{quoted(grant)} is not a grant.{hint} Use admin, {forms} or APP:submit:JOB."
        )
    refuse_if("grants", name_problem("app", app))
    if limited:
        refuse_if("grants", name_problem("job", job))


class Access:
    def __init__(self, token_name: str, grants: Iterable[str]) -> None:
        self.token_name = token_name
        self.is_admin = False
        self._allowed: set[tuple[Action, str, str | None]] = set()
        for grant in grants:
            if grant == ADMIN:
                self.is_admin = True
                continue
            app, action, *job = grant.split(":")
            for included in _INCLUDES.get(action, ()):  # A newer release may know more actions.
                self._allowed.add((included, app, job[0] if job else None))

    def allows(self, action: Action, app: str, job: str | None = None) -> bool:
        allowed = self._allowed
        return self.is_admin or (action, app, None) in allowed or (action, app, job) in allowed

    def require(self, action: Action, app: str, job: str | None = None) -> None:
        if not self.allows(action, app, job):
            raise self._denied(f"{app}:{action}")

    def require_admin(self) -> None:
        if not self.is_admin:
            raise self._denied(ADMIN)

    def reach(self, action: Action, app: str = "") -> Reach:
        """The jobs on which the action is allowed, in one app or in all."""
        if self.is_admin:
            return [(app, None)] if app else None
        reach = [(a, job) for each, a, job in self._allowed if each == action and app in ("", a)]
        if app and not reach:
            raise self._denied(f"{app}:{action}")
        return reach

    def _denied(self, needed: str) -> Refusal:
        message = f"The token {self.token_name!r} lacks the grant {quoted(needed)}."
        return Refusal(StatusCode.PERMISSION_DENIED, message)
