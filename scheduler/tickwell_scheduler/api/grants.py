"""What a caller may do. Pure."""

from collections.abc import Iterable

from grpc import StatusCode

from tickwell.values.grants import ADMIN as ADMIN
from tickwell.values.grants import EVERY_APP, INCLUDES, Grants
from tickwell.values.grants import Action as Action
from tickwell.values.names import name_problem
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.refusal import Refusal, invalid, refuse_if
from tickwell_scheduler.store.jobs import Reach
from tickwell_scheduler.store.users import UserRow

_LEAST_ROLE = {"view": "viewer", "submit": "operator", "operate": "operator"}


def check_grant(grant: str) -> None:
    if grant == ADMIN:
        return
    app, _, rest = grant.partition(":")
    action, limited, job = rest.partition(":")
    if action not in INCLUDES or (limited and action != "submit"):
        forms = ", ".join(f"APP:{each}" for each in INCLUDES)
        hint = suggestion(grant, [ADMIN, *(f"{app}:{each}" for each in INCLUDES)])
        raise invalid(
            "grants", f"{quoted(grant)} is not a grant.{hint} Use admin, {forms} or APP:submit:JOB."
        )
    if (app, action) == (EVERY_APP, ADMIN):
        raise invalid("grants", f"The grant for everything is spelt {ADMIN!r}.")
    if app != EVERY_APP or limited:
        refuse_if("grants", name_problem("app", app))
    if limited:
        refuse_if("grants", name_problem("job", job))


class Access(Grants):
    """A token's, or with `user` a session's."""

    def __init__(
        self, name: str, grants: Iterable[str], user: UserRow | None = None, expires_at: int = 0
    ) -> None:
        super().__init__(grants)
        self.name = name
        self.user = user
        self.is_person = user is not None
        self.expires_at = expires_at

    def require(self, action: Action, app: str, job: str | None = None) -> None:
        if not self.allows(action, app, job):
            raise self._denied(action, app)

    def require_admin(self) -> None:
        """Of the whole cluster."""
        self.require("admin", EVERY_APP)

    def require_admin_somewhere(self) -> None:
        if not self.apps("admin"):
            raise self._denied("admin", EVERY_APP)

    def reach(self, action: Action, app: str = "") -> Reach:
        """The jobs on which the action is allowed, in one app or in all."""
        if self.allows(action, EVERY_APP):
            return [(app, None)] if app else None
        reach = [(a, job) for each, a, job in self._allowed if each == action and app in ("", a)]
        if app and not reach:
            raise self._denied(action, app)
        return reach

    def _denied(self, action: Action, app: str) -> Refusal:
        if self.is_person:
            where = "every app" if app == EVERY_APP else f"the app {quoted(app)}"
            role = _LEAST_ROLE.get(action, "admin")
            message = f"That needs the role {role} in {where}, which {self.name!r} lacks."
        else:
            needed = ADMIN if (app, action) == (EVERY_APP, ADMIN) else f"{app}:{action}"
            message = f"The token {self.name!r} lacks the grant {quoted(needed)}."
        return Refusal(StatusCode.PERMISSION_DENIED, message)


NOBODY = Access("", ())
