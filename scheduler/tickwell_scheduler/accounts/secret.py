"""The secrets of tokens, sessions and links."""

import hashlib
import hmac
import secrets
from base64 import urlsafe_b64encode

TOKEN, SESSION, LINK = "tw_", "tws_", "twl_"


def digest_of(secret: str) -> str:
    """A fast hash will do: a secret that the node makes is 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def fresh(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def derived(prefix: str, seed: str, callers_secret: str) -> str:
    """A resend must get the same secret, yet no receipt may hold it. So the receipt holds a seed,
    and the secret is made from that and the caller's own secret, which SQL does not have."""
    mixed = hmac.digest(callers_secret.encode(), seed.encode(), "sha256")
    return prefix + urlsafe_b64encode(mixed).decode().rstrip("=")
