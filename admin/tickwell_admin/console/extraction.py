"""Finds the texts that need translating. Run it as a module to print those that lack one."""

import json
from pathlib import Path

from babel.messages.extract import extract_from_dir

from tickwell.options.table import OPTIONS
from tickwell_admin.console.i18n import catalog
from tickwell_admin.console.job_options import label_of

_METHODS = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def texts() -> dict[str, str]:
    """Each text, or its singular, with a file that it is in."""
    found = extract_from_dir(Path(__file__).parent, _METHODS, {"**.html": {"silent": "false"}})
    written = {text if isinstance(text, str) else text[0]: file for file, _, text, *_ in found}
    options = [text for name, option in OPTIONS.items() for text in (label_of(name), option.help)]
    return dict.fromkeys(options, "the SDK's table of options") | written


if __name__ == "__main__":
    for text, file in texts().items():
        if not catalog("zh_CN").get(text):
            print(f'#: {file}\nmsgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n')
