"""The links in the side bar, and links to the page at hand."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from flask import request

from tickwell_admin.console.i18n import N_
from tickwell_admin.console.viewer import viewer


@dataclass(frozen=True)
class Link:
    blueprint: str  # It leads to this blueprint's `index`.
    label: str
    icon: str
    key: str = ""  # Pressed after g.
    admin_only: bool = False  # Of any app.


_GROUPS = {
    "": (
        Link("overview", N_("Overview"), "overview", "o"),
        Link("jobs", N_("Jobs"), "jobs", "j"),
        Link("runs", N_("Runs"), "runs", "r"),
        Link("dead_letters", N_("Dead letters"), "inbox", "d"),
        Link("alerts", N_("Alerts"), "bell", "a"),
        Link("executors", N_("Executors"), "server", "e"),
    ),
    N_("Settings"): (
        Link("apps", N_("Apps"), "apps"),
        Link("calendars", N_("Calendars"), "calendar"),
        Link("users", N_("Users"), "users", admin_only=True),
        Link("tokens", N_("Tokens"), "key", admin_only=True),
        Link("retention", N_("Retention"), "archive"),
        Link("audit", N_("Audit trail"), "history"),
    ),
}


def navigation() -> dict[str, list[Link]]:
    def shown(link: Link) -> bool:
        return viewer().can_somewhere("admin") or not link.admin_only

    return {title: list(filter(shown, links)) for title, links in _GROUPS.items()}


def here(**changes: object) -> str:
    """This page's URL with these parameters changed. An empty one is left out."""
    parameters = {**request.args.to_dict(flat=False), **changes}
    given = {name: value for name, value in parameters.items() if value and value != [""]}
    query = urlencode(given, doseq=True)
    return quote(request.script_root + request.path) + (f"?{query}" if query else "")
