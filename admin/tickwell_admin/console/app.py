"""Puts the console together."""

import hashlib
import importlib
import pkgutil
from pathlib import Path
from typing import Any

from flask import Flask, g, request
from jinja2 import StrictUndefined

from tickwell.options.dates import known_zone
from tickwell.v1 import types_pb2
from tickwell.values.instants import to_us
from tickwell_admin.console import i18n, job_graph, job_options, pages, states, texts, times
from tickwell_admin.console.cookies import YEAR, read_cookie, take_notice
from tickwell_admin.console.errors import handle_errors
from tickwell_admin.console.navigation import here, navigation
from tickwell_admin.console.nodes import Cluster, status
from tickwell_admin.console.refusals import reworded
from tickwell_admin.console.security import add_headers, behind_proxy, csrf_token, refuse_forgery
from tickwell_admin.console.settings import ConsoleSettings
from tickwell_admin.console.viewer import find_viewer, session_secret
from tickwell_admin.inert_text import inert

_LARGEST_REQUEST = 4 * 1024 * 1024  # A form quotes a script of 256 KiB at up to three bytes each.


def create_app(settings: ConsoleSettings) -> Flask:
    app = Flask(__package__)
    app.config.update(
        MAX_CONTENT_LENGTH=_LARGEST_REQUEST,
        MAX_FORM_MEMORY_SIZE=_LARGEST_REQUEST,
        SEND_FILE_MAX_AGE_DEFAULT=YEAR,
    )
    app.extensions.update(settings=settings, cluster=Cluster(settings.nodes))
    app.url_map.strict_slashes = False
    app.wsgi_app = behind_proxy(app.wsgi_app, settings)  # type: ignore[method-assign,assignment]
    app.before_request(lambda: _admit(app))
    app.after_request(add_headers)
    handle_errors(app)
    _set_up_templates(app)
    _version_static_files(app)
    for found in pkgutil.iter_modules(pages.__path__):
        module = importlib.import_module(f"{pages.__name__}.{found.name}")
        if "blueprint" in vars(module) and module.blueprint.name not in app.blueprints:
            app.register_blueprint(module.blueprint)
    return app


def _admit(app: Flask) -> None:
    """Every page needs a session, and every change a CSRF token, unless its view is marked."""
    view = app.view_functions.get(request.endpoint or "")
    g.is_refresh = "HX-Request" in request.headers
    g.viewer, g.secret = None, ""
    if request.endpoint == "static" or hasattr(view, "without_session"):
        return
    g.secret = session_secret()
    if view:
        refuse_forgery()
    if not hasattr(view, "public") and (view or g.secret):
        g.viewer = find_viewer()


def _set_up_templates(app: Flask) -> None:
    app.jinja_options = {
        "extensions": ["jinja2.ext.i18n"],
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    jinja: Any = app.jinja_env
    jinja.install_gettext_callables(i18n.translated, i18n.translated_plural, newstyle=True)
    jinja.filters.update(
        ago=times.ago,
        moment=times.moment,
        duration=times.duration,
        tick=times.tick,
        us=to_us,
        number="{:,}".format,
        counted=texts.count,
        first_line=texts.first_line,
        inert=inert,
        pretty_json=texts.pretty_json,
        reworded=reworded,
    )
    jinja.globals.update(
        csrf_token=csrf_token,
        here=here,
        language=i18n.language,
        navigation=navigation,
        now_us=times.now_us,
        read_cookie=read_cookie,
        status=status,
        take_notice=take_notice,
        zone=times.zone,
        job_graph=job_graph,
        job_options=job_options,
        known_zone=known_zone,
        pb=types_pb2,
        schedule_words=texts.schedule_words,
        states=states,
    )
    for name in ("ui", "forms"):  # Each sees the globals that are there by then.
        jinja.globals[name] = jinja.get_template(f"{name}.html").module


def _version_static_files(app: Flask) -> None:
    """Browsers keep them for a year, so their URLs change when they do."""
    files = sorted(Path(app.static_folder or "").rglob("*.*"))
    version = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values["v"] = version
