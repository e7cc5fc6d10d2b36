"""Users of a node, each with a session."""

import secrets

from tests.console.visitors import session_for
from tests.harness import Api

PASSWORD = "tidal pumpkin ladder"


class Person(Api):
    def __init__(self, node, name, secret):
        super().__init__(node.address, secret)
        self.name, self.secret = name, secret


def fresh_name():
    return f"u{secrets.token_hex(4)}@example.com"


def person(node, roles):
    """A new user with roles such as `{"shop": "viewer"}`, signed in with no password."""
    return Person(node, name := fresh_name(), session_for(node, name, roles))


def with_password(node, roles):
    link = node.api.CreateUser(name=(name := fresh_name()), roles=numbered(roles)).link
    session = node.api.RedeemLink(secret=link.secret, password=PASSWORD).session
    return Person(node, name, session.secret)


def signed_in(node, name, password=PASSWORD, **fields):
    session = Api(node.address, "").SignIn(name=name, password=password, **fields).session
    return Person(node, session.user.name, session.secret)


def numbered(roles):
    return {app: f"ROLE_{(role or 'unspecified').upper()}" for app, role in roles.items()}
