"""What an XXL-JOB group is called here. The importer and the bridge must agree on it."""

import re

from tickwell.values.limits import NAME_LENGTH


def app_name_for(xxl_app_name: str) -> str:
    """The same name, with "_" for each character that an app's name cannot have."""
    return re.sub(r"^[.\-]|[^\w.\-]", "_", xxl_app_name.strip())[:NAME_LENGTH] or "_"
