"""What nodes and the SDK say, in the viewer's language.

They write English, and they alone hold the rules. translations/*/refusals/ has their commonest
clauses, with a placeholder for each part that varies. A clause that is not there stays as it is.
"""

import re
from functools import cache

from tickwell_admin.console.i18n import catalog, language
from tickwell_admin.console.job_options import label_of

_LONGEST = 400  # Matching takes more than linear time, and a run's error may be any text.
_BETWEEN_CLAUSES = re.compile(r"(?<=[.?;]) ")
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")
# What a placeholder may hold, if not anything. This keeps other texts from matching by chance.
_SHAPES = {
    "typed": r"'[^']*'|\"[^\"]*\"|[\d.-]+",
    "term": r"[a-z_ ]{1,12}",
    **dict.fromkeys(["count", "least", "low", "high"], r"\d[\d,]*"),
}


def reworded(message: object) -> str:
    text = str(message)
    if len(text) > _LONGEST or not _wordings(language()):
        return text
    clauses = [_clause(each) or f"{each} " for each in _BETWEEN_CLAUSES.split(text)]
    return "".join(clauses).removesuffix(" ")


def clauses_of(code: str) -> dict[str, str]:
    return catalog(f"{code}/refusals")


def _clause(text: str) -> str | None:
    for pattern, wording in _wordings(language()):
        if found := pattern.fullmatch(text.rstrip(".?;")):
            parts = found.groupdict()
            if "clause" in parts:
                parts["clause"] = _clause(parts["clause"]) or text[found.start("clause") :] + " "
            if "term" in parts:
                parts["term"] = _term(parts["term"])
            return wording % parts
    return None


def _term(name: str) -> str:
    """A cron's field; or an option or a state, as pages label it."""
    known = clauses_of(language()).get(name) or catalog(language()).get(label_of(name))
    return known or name


@cache
def _wordings(code: str) -> list[tuple[re.Pattern[str], str]]:
    """In the order of the file: the first that matches is used."""
    return [(_pattern(english), wording) for english, wording in clauses_of(code).items()]


def _pattern(english: str) -> re.Pattern[str]:
    pieces = _PLACEHOLDER.split(english)
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = (f"(?P<{name}>{_SHAPES.get(name, '.+?')})" for name in pieces[1::2])
    return re.compile("".join(pieces))
