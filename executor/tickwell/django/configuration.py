"""Makes the project's app and outbox from `settings.TICKWELL`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS

from tickwell.app import App
from tickwell.checks import refuse_unknown
from tickwell.django.connections import fresh_connections, own_thread_for_queries
from tickwell.django.django_outbox import DjangoOutbox
from tickwell.errors import InvalidInput
from tickwell.outbox.base import DEFAULT_LEASE, DEFAULT_POLL
from tickwell.values.text import quoted

_DEFAULTS = {
    "APP": None,
    "URL": None,
    "TOKEN": None,
    "TLS": None,
    "ZONE": None,
    "OUTBOX_DATABASE": DEFAULT_DB_ALIAS,
    "OUTBOX_POLL": DEFAULT_POLL,
    "OUTBOX_LEASE": DEFAULT_LEASE,
}


@cache
def project_app() -> App:
    with _settings() as given:
        app = App(
            given["APP"],
            url=given["URL"],
            token=given["TOKEN"],
            tls=given["TLS"],
            zone=given["ZONE"],
        )
    app.around(fresh_connections, only="def")
    app.around(own_thread_for_queries, only="async")
    return app


@cache
def project_outbox() -> DjangoOutbox:
    with _settings() as given:
        return DjangoOutbox(
            project_app(),
            given["OUTBOX_DATABASE"],
            poll=given["OUTBOX_POLL"],
            lease=given["OUTBOX_LEASE"],
        )


@contextmanager
def _settings() -> Iterator[dict[str, Any]]:
    given = getattr(settings, "TICKWELL", None)
    if not isinstance(given, dict):
        raise ImproperlyConfigured(
            f"settings.TICKWELL is {quoted(given)}. Name the app, as in {{'APP': 'shop'}}."
        )
    try:
        refuse_unknown(given, _DEFAULTS, of="Tickwell")
        yield _DEFAULTS | given
    except InvalidInput as error:
        raise ImproperlyConfigured(f"settings.TICKWELL: {error}") from None
