"""The process that has Apprise. Requests and answers are lines of JSON on its standard input."""

import json
import logging
import os
import re
import socket
import threading
from typing import Any, NamedTuple
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.plugins import N_MGR, url_to_dict

TIMEOUT = 30.0  # Seconds for a whole send. Each connect and read has a shorter one.
MAIL = {"mailto", "mailtos"}
# These act on the node's own machine, or need a file on it.
LOCAL = {"blink1", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog"}
LOCAL |= {"syslog", "windows", "vapid"}
FILE_OPTIONS = {"keyfile", "subfile", "pgpkey", "pgppub", "pgpprv", "attach", "template"}
# What these two give to copy. Apprise knows the others' own URLs.
_OWN_URLS = {
    r"https://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)": r"dingtalk://\1",
    r"https://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)": r"feishu://\1",
}
# Apprise logs why a connection failed only for debugging, beside the URL and its secrets.
_CAUSE = re.compile(r"(?<=\d\] )[A-Z][a-z ]+|timed out|certificate verify failed|\b5\d\d, b'[^']*'")
_FAILURE = re.compile(r"[\w ]*(Exception|[Ee]rror)")
# How smtplib tells that an address was refused for good; and when the fault is the channel's.
_BOUNCE = re.compile(r"\{.+: \(5\d\d, b")
_NOT_LET_IN = re.compile(r"authenticat|relay\w* (access )?(denied|not)|to relay", re.IGNORECASE)
_ASSET = AppriseAsset(
    app_id="Tickwell",
    app_desc="Tickwell",
    app_url="",
    image_url_mask="",
    image_url_logo="",
    allow_path=(),
    allow_templates=False,
    http_redirects=False,
    pgp_autogen=False,
    pem_autogen=False,
)
_loading = threading.Lock()


class Unusable(Exception):
    """The message says what is wrong with a URL."""


def service_for(url: str, email: str = "") -> NotifyBase:
    for own, in_apprise in _OWN_URLS.items():
        url = re.sub(f"^{own}$", in_apprise, url)
    with _loading:
        parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    if not parts:
        raise Unusable("This is not the URL of a service that Apprise knows.")
    scheme = parts["schema"]
    if scheme in LOCAL:
        raise Unusable(f"{scheme}:// acts on the node's own machine. Use a service on the network.")
    if options := FILE_OPTIONS & set(parts.get("qsd") or ()):
        raise Unusable(f"The option {min(options)}= could read a file on the node. Leave it out.")
    if not N_MGR[scheme].enabled:
        raise Unusable(f"{scheme}:// needs a Python package that the node lacks.")
    if email:
        if scheme not in MAIL:
            raise Unusable("This is not an e-mail channel.")
        parts |= {"targets": [email], "cc": None, "bcc": None}
    service = Apprise.instantiate(parts, _ASSET, suppress_exceptions=False)
    if service is None:
        raise Unusable(f"Apprise cannot use this {scheme}:// URL.")
    service.optional = False  # Or a failure would be told as a success, and the news deleted.
    # By default Apprise sends a body of any length. A service would refuse it on every retry.
    if service.overflow_mode is OverflowMode.UPSTREAM and "overflow" not in parts:
        service.overflow_mode = OverflowMode.TRUNCATE
    return service


def describe(service: NotifyBase) -> dict[str, Any]:
    scheme = service.url(privacy=True).partition(":")[0]  # type: ignore[no-untyped-call]
    return {
        "service": str(service.service_name),
        "address": f"{scheme}://{_public_host(service) or '…'}",
        "email": scheme in MAIL,
    }


def _public_host(service: NotifyBase) -> str:
    """Many services have a token where a URL has its host."""
    templates = service.templates
    if not templates or not all("{host}" in template for template in templates):
        return ""
    host = getattr(service, "smtp_host", None) or service.host
    return f"{host}:{service.port}" if service.port else str(host)


class Outcome(NamedTuple):
    went: bool  # To anybody.
    error: str = ""  # Why not to all.
    bounced: bool = False


def send(service: NotifyBase, title: str, body: str, good_news: bool) -> Outcome:
    notify_type = NotifyType.SUCCESS if good_news else NotifyType.FAILURE
    with Apprise(service, asset=_ASSET).notify(
        body,
        title,
        notify_type,
        body_format=NotifyFormat.TEXT,  # Apprise escapes it for services that take markup.
        timeout=TIMEOUT,
        log_level=logging.DEBUG,
    ) as result:
        if result:
            return Outcome(True)
        if result.timeout_count:
            return Outcome(False, f"No answer in {TIMEOUT:g} s.")
        entries = list(result.logs())
    reasons = [entry.message for entry in entries if entry.level in ("WARNING", "ERROR")]
    exceptions = " ".join(entry.message for entry in entries if _FAILURE.match(entry.message))
    cause = _CAUSE.search(exceptions)
    reason = reasons[0] if reasons else "It was not accepted."
    partly = any(entry.level == "INFO" and entry.message.startswith("Sent ") for entry in entries)
    bounced = bool(_BOUNCE.search(exceptions)) and not _NOT_LET_IN.search(exceptions)
    return Outcome(partly, f"{reason} ({cause[0]})" if cause else reason, bounced)


def without_secrets(text: str, url: str, public: str = "") -> str:
    """Any part of a URL may be a secret, but for its scheme, its options' names and `public`."""
    rest = re.sub(r"[?&][^=&]*=", " ", url.partition("://")[2])
    parts = {each for part in re.split(r"[\s/:@,]+", rest) for each in (part, unquote(part))}
    for part in sorted(parts - set(public.split(":")) - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", "…", text, flags=re.IGNORECASE)
    return " ".join(text.split())[:500]


def answer(request: dict[str, Any]) -> dict[str, Any]:
    url, email, public = request["url"], request.get("email", ""), ""
    try:
        service = service_for(url, email)
        if "message" not in request:
            return describe(service)
        public = _public_host(service)
        went, error, bounced = send(service, **request["message"])
    except Unusable as unusable:
        return {"error": str(unusable)}
    except Exception as failure:  # Each of Apprise's plugins has its own.
        went, error, bounced = Outcome(False, str(failure) or type(failure).__name__)
    error = without_secrets(error, url, public)
    # A channel's own addresses can be put right, and then it gets what has waited. A rule's cannot.
    done = went or (bounced and bool(email))
    return {"done": done, "error": f"To {email}: {error}" if email and error else error}


def main() -> None:
    logging.getLogger("apprise").setLevel(logging.DEBUG)  # For `send`. Standard error goes nowhere.
    node, writing = socket.socket(fileno=0), threading.Lock()

    def serve(number: int, request: dict[str, Any]) -> None:
        line = json.dumps([number, answer(request)]).encode() + b"\n"
        with writing:
            node.sendall(line)

    try:
        for line in node.makefile("rb"):
            threading.Thread(target=serve, args=json.loads(line)).start()
    finally:
        os._exit(0)  # Without waiting for a send that hangs.


if __name__ == "__main__":
    main()
