"""The viewer's language. English is in the code; the .po files are read as they are."""

from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po
from flask import g, request

from tickwell_admin.console.cookies import read_cookie

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}
TRANSLATIONS = Path(__file__).with_name("translations")


def language() -> str:
    if "language" not in g:
        accepted = (each.lower().partition("-")[0] for each in request.accept_languages.values())
        known = {code.partition("_")[0]: code for code in LANGUAGES}
        fallback = next((known[each] for each in accepted if each in known), "en")
        g.language = chosen if (chosen := read_cookie("language")) in LANGUAGES else fallback
    return str(g.language)


@cache
def catalog(code: str) -> dict[str, str]:
    """By the English text, or its singular. Chinese has no plural."""
    texts = {}
    for path in sorted((TRANSLATIONS / code).glob("*.po")):
        with path.open("rb") as file:
            for message in read_po(file):
                if message.id:
                    texts[_first(message.id)] = _first(message.string or "")
    return texts


def translated(text: str) -> str:
    return catalog(language()).get(text) or text


def translated_plural(singular: str, plural: str, count: int) -> str:
    return catalog(language()).get(singular) or (singular if count == 1 else plural)


def _(text: str, **values: object) -> str:
    return translated(text) % values


def ngettext(singular: str, plural: str, count: int, **values: object) -> str:
    """The count is `%(num)s`, as it is in templates."""
    return translated_plural(singular, plural, count) % {"num": f"{count:,}", **values}


def N_(text: str) -> str:
    """Marks a text in a table, for `_` to translate when it is shown."""
    return text


def _first(forms: str | tuple[str, ...] | list[str]) -> str:
    return forms if isinstance(forms, str) else forms[0]
