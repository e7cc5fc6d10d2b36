"""Lists as people type and paste them, with commas, semicolons or spaces between the items."""

import re


def items_in(*texts: str) -> list[str]:
    return [item for text in texts for item in re.findall(r"[^\s,;，；、]+", text)]
