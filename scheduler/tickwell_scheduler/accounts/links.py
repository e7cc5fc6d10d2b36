"""One-time links, with which a user sets a password or signs in."""

from collections.abc import Iterable

from tickwell.v1 import accounts_pb2 as pb
from tickwell.values.grants import ADMIN, Grants
from tickwell.values.instants import DAY, HOUR
from tickwell_scheduler.accounts import secret
from tickwell_scheduler.accounts.roles import grants_of
from tickwell_scheduler.refusal import not_found
from tickwell_scheduler.store import sign_ins, users
from tickwell_scheduler.store.sign_ins import LinkRow
from tickwell_scheduler.store.tx import Tx

LIFETIMES = {
    pb.LINK_KIND_SET_PASSWORD: 7 * DAY,
    pb.LINK_KIND_SIGN_IN: DAY,
    pb.LINK_KIND_FIRST_ADMIN: HOUR,
}


def issue(
    tx: Tx, its_secret: str, kind: pb.LinkKind.ValueType, user: str, by: Iterable[str], now: int
) -> pb.Link:
    """`by` is its maker's grants. The answer has no secret."""
    if user:  # Each node's link for the first administrator works, whichever log is read.
        sign_ins.delete_links(tx, user, kind)
    link = LinkRow(secret.digest_of(its_secret), user, kind, " ".join(by), now + LIFETIMES[kind])
    sign_ins.add_link(tx, link)
    return _view(link)


def for_first_admin(tx: Tx, console_url: str, now: int) -> str | None:
    """A new link's address, if the cluster has no administrator."""
    if users.administrators(tx):
        return None
    its_secret = secret.fresh(secret.LINK)
    issue(tx, its_secret, pb.LINK_KIND_FIRST_ADMIN, "", [ADMIN], now)
    return url_of(its_secret, console_url)


def url_of(its_secret: str, console_url: str) -> str:
    return f"{console_url.rstrip('/')}/link/{its_secret}"


def require(tx: Tx, its_secret: str, now: int) -> pb.Link:
    link = sign_ins.link(tx, secret.digest_of(its_secret.strip()))
    if link is None or link.expires_at <= now or not _holds(tx, link):
        message = "This link has been used, or has expired. Ask an administrator for a new one."
        raise not_found("secret", message)
    return _view(link)


def _holds(tx: Tx, link: LinkRow) -> bool:
    if link.kind == pb.LINK_KIND_FIRST_ADMIN:
        return not users.administrators(tx)
    # Its maker may have kept a copy, so it ends when the user comes to reach further than they did.
    user = users.by_name(tx, link.user_name)
    return user is not None and Grants(link.makers_grants.split()).administers(
        grants_of(user.roles)
    )


def _view(link: LinkRow) -> pb.Link:
    kind = pb.LinkKind.ValueType(link.kind)
    return pb.Link(kind=kind, user=link.user_name, expires_at_us=link.expires_at)
