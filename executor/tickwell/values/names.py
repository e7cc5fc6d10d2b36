"""What the names of apps, jobs and tokens must be, and keys."""

import re

from tickwell.values import limits
from tickwell.values.text import quoted

# No ':' (it separates the parts of a grant) and no leading '-' (it would read as a flag).
_NAME = re.compile(r"\w[\w.\-]*")
HANDLER_LENGTH = 255


def name_problem(field: str, name: str) -> str | None:
    """Why this cannot be the name of an app, a job or a token, or None if it can."""
    if not name:
        return f"{field} is empty. Give a name."
    if len(name) > limits.NAME_LENGTH:
        return _too_long(field, name, limits.NAME_LENGTH)
    if not _NAME.fullmatch(name):
        return (
            f"{field} {quoted(name)} is not a valid name. "
            "Use letters, digits and '_', and after the first also '.' and '-'."
        )
    return None


def app_and_job(parent: str, own_app: str) -> tuple[str, str]:
    """A job that another comes after is named JOB in the same app, and APP/JOB in any other."""
    app, slash, job = parent.partition("/")
    return (app, job) if slash else (own_app, parent)


def as_parent(app: str, job: str, own_app: str) -> str:
    """The reverse of `app_and_job`."""
    return job if app == own_app else f"{app}/{job}"


def parent_problem(field: str, parent: str) -> str | None:
    problems = (name_problem(field, part) for part in parent.split("/", 1))
    return next(filter(None, problems), None)


def handler_problem(name: str) -> str | None:
    """A handler may be one of another system's, which has its own rules for names."""
    if len(name) > HANDLER_LENGTH:
        return _too_long("handler", name, HANDLER_LENGTH)
    if not name or not name.isprintable() or name != name.strip():
        return f"handler {quoted(name)} is not a name. Give printable text, with no space around."
    return None


def key_problem(key: str) -> str | None:
    """Why this cannot be a run's key, or None if it can."""
    if not key:
        return "key is empty. Give one such as 'order-42', or leave it out."
    if len(key) > limits.KEY_LENGTH:
        return _too_long("key", key, limits.KEY_LENGTH)
    if "\0" in key:
        return f"key {quoted(key)} holds a NUL character. Remove it, or encode the key as hex."
    return None


def _too_long(field: str, text: str, limit: int) -> str:
    return f"{field} {quoted(text)} has {len(text):,} characters. Shorten it to {limit} or fewer."
