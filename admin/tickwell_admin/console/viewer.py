"""Who is signed in, and which views need nobody to be."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import abort, g

from tickwell.errors import Unauthenticated
from tickwell.v1 import accounts_pb2 as accounts
from tickwell.values.grants import Action, Grants
from tickwell_admin.console.cookies import read_cookie
from tickwell_admin.console.nodes import call, cluster


@dataclass(frozen=True)
class Viewer:
    """Only for leaving out what would be refused. It is the node that refuses."""

    name: str
    cluster: str
    grants: Grants
    user: accounts.User

    @property
    def is_admin(self) -> bool:
        return self.grants.is_admin

    def can(self, action: Action, app: str) -> bool:
        return self.grants.allows(action, app)

    def can_somewhere(self, action: Action) -> bool:
        return bool(self.grants.apps(action))


def viewer() -> Viewer:
    """Templates have it as `g.viewer`."""
    current: Viewer = g.viewer
    return current


def require(action: Action, app: str) -> None:
    """For a form that the node would refuse only once it has been filled in."""
    if not viewer().can(action, app):
        abort(403)


def session_secret() -> str:
    secret = read_cookie("session")
    return secret if could_be_secret(secret) else ""


def could_be_secret(text: str) -> bool:
    """It travels to the node in a header of gRPC's, which refuses other text and over 8 KiB."""
    return 0 < len(text) <= 4096 and text.isascii() and text.isprintable()


def find_viewer() -> Viewer:
    if not g.secret:
        raise Unauthenticated("Nobody is signed in.")
    who = call(accounts.WhoAmIRequest(), accounts.WhoAmIResponse)
    cluster().keep_up()
    return Viewer(who.name, who.cluster, Grants(who.grants), who.user)


def public[View: Callable[..., object]](view: View) -> View:
    """Marks a view that is served to anybody. Its forms still need their CSRF token."""
    vars(view)["public"] = True
    return view


def without_session[View: Callable[..., object]](view: View) -> View:
    """Marks a view that ignores cookies, and so cannot be forged. It gives `call` a token."""
    vars(view)["without_session"] = True
    return view
