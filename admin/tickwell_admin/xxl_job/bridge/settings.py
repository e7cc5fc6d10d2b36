"""How a bridge is set up, and which access token belongs to which app."""

import hashlib
import hmac
from dataclasses import dataclass, field
from functools import cache

from tickwell_admin.xxl_job.bridge.addresses import Network
from tickwell_admin.xxl_job.names import app_name_for


class Tokens:
    """XXL-JOB's access tokens: some apps have their own, and the rest may share one."""

    def __init__(self, shared: str, by_app: dict[str, str]) -> None:
        self._shared = shared
        self._by_app = {app_name_for(app): token for app, token in by_app.items()}

    def of(self, app: str) -> str:
        """Empty for an app that has none, and so cannot be served."""
        return self._by_app.get(app_name_for(app), self._shared)

    def knows(self, shown: str) -> bool:
        return sum(_same(shown, token) for token in (self._shared, *self._by_app.values())) > 0

    def admits(self, shown: str, app: str) -> bool:
        return _same(shown, self.of(app))

    def seal(self, app: str, text: str) -> str:
        """What only someone with the app's token can work out from the text."""
        return hmac.new(_key(self.of(app)), text.encode(), "sha256").hexdigest()


def _same(shown: str, token: str) -> bool:
    """Compares digests, so that the time taken tells nothing of the token's length either."""
    first, second = (hashlib.sha256(ascii(each).encode()).digest() for each in (shown, token))
    return hmac.compare_digest(first, second) and bool(token)


@cache
def _key(token: str) -> bytes:
    """Slow on purpose: seals are stored in the cluster, and inherited tokens are often weak."""
    return hashlib.scrypt(token.encode(), salt=b"tickwell xxl-bridge", n=2**14, r=8, p=1)


@dataclass(frozen=True)
class BridgeSettings:
    listen: str
    tokens: Tokens
    # By app and URL. These are served whether or not they register, and no others of their apps.
    listed: list[tuple[str, str]] = field(default_factory=list)
    networks: list[Network] = field(default_factory=list)
    slots: int = 100
    allow_stock_handlers: bool = False
    # In seconds. A Java executor resends a result every 30, so the first allows for two tries.
    lost_after: float = 70.0
    grace: float = 300.0
    call_timeout: float = 5.0

    def leaves_out(self, app: str, url: str) -> bool:
        """As in XXL-JOB, where people list addresses to keep out whoever else registers."""
        urls = {each for its_app, each in self.listed if app_name_for(its_app) == app_name_for(app)}
        return bool(urls) and url not in urls
