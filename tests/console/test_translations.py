"""Every text of the console is there in Chinese."""

import re
from collections import Counter

from babel.messages.pofile import read_po

from tickwell_admin.console.extraction import texts
from tickwell_admin.console.i18n import TRANSLATIONS, catalog

PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%|%")


def test_every_text_is_translated_and_no_translation_is_left_over():
    used, chinese = texts(), catalog("zh_CN")
    assert len(used) > 50
    assert {text: file for text, file in used.items() if not chinese.get(text)} == {}
    assert chinese.keys() - used.keys() == set()


def test_a_translation_has_the_placeholders_of_its_text():
    for text, chinese in catalog("zh_CN").items():
        wanted, found = (set(PLACEHOLDER.findall(each)) for each in (text, chinese))
        assert "%" not in wanted | found, f"Write %% for a percent sign in {text!r}."
        assert wanted - {"%(num)s"} == found - {"%(num)s"}, text


def test_no_text_has_two_translations():
    pairs = set()
    for path in TRANSLATIONS.glob("zh_CN/*.po"):
        with path.open("rb") as file:
            pairs |= {(each.id, each.string) for each in read_po(file) if each.id}
    assert [text for text, count in Counter(text for text, _ in pairs).items() if count > 1] == []
