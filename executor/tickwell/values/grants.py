"""What a list of grants allows. The node enforces it; the console hides what would be refused."""

from collections.abc import Iterable
from typing import Literal

Action = Literal["view", "submit", "execute", "operate", "admin"]

ADMIN = "admin"
EVERY_APP = "*"
INCLUDES: dict[str, set[Action]] = {
    "view": {"view"},
    "submit": {"view", "submit"},
    "execute": {"view", "submit", "execute"},
    "operate": {"view", "submit", "operate"},
    "admin": {"view", "submit", "execute", "operate", "admin"},
}


def parts_of(grant: str) -> tuple[str, str, str | None]:
    """The app, the action and the job of a well-formed grant."""
    app, action, *job = (EVERY_APP, ADMIN) if grant == ADMIN else grant.split(":")
    return app, action, job[0] if job else None


class Grants:
    def __init__(self, grants: Iterable[str]) -> None:
        self.grants = tuple(grants)
        self.is_admin = ADMIN in self.grants  # Of the whole cluster.
        self._allowed: set[tuple[Action, str, str | None]] = {
            (included, app, job)
            for app, action, job in map(parts_of, self.grants)
            for included in INCLUDES.get(action, ())  # A newer release may know more actions.
        }

    def allows(self, action: Action, app: str, job: str | None = None) -> bool:
        allowed = self._allowed
        return (
            (action, EVERY_APP, None) in allowed
            or (action, app, None) in allowed
            or (action, app, job) in allowed
        )

    def apps(self, action: Action) -> list[str]:
        """The apps in all of which the action is allowed. `*` may be among them."""
        return sorted(app for each, app, job in self._allowed if each == action and job is None)

    def administers(self, grants: Iterable[str]) -> bool:
        """Whether these grants are all within apps that this holder is an administrator of."""
        apps = {parts_of(grant)[0] for grant in grants} or {EVERY_APP}
        return all(self.allows("admin", app) for app in apps)
