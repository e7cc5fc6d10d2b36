"""The names on which the importer and the bridge must agree."""

import re

from tickwell.v1 import types_pb2 as pb
from tickwell.values.limits import NAME_LENGTH

GLUE_TYPES = {
    pb.LANGUAGE_GROOVY: "GLUE_GROOVY",
    pb.LANGUAGE_SHELL: "GLUE_SHELL",
    pb.LANGUAGE_PYTHON: "GLUE_PYTHON",
    pb.LANGUAGE_PYTHON2: "GLUE_PYTHON2",
    pb.LANGUAGE_NODE: "GLUE_NODEJS",
    pb.LANGUAGE_PHP: "GLUE_PHP",
    pb.LANGUAGE_POWERSHELL: "GLUE_POWERSHELL",
}

# They do whatever their parameter says, and anyone who may submit a run chooses that.
STOCK_HANDLERS = ("commandJobHandler", "httpJobHandler")


def app_name_for(xxl_app_name: str) -> str:
    """The same name, with "_" for each character that an app's name cannot have."""
    return re.sub(r"^[.\-]|[^\w.\-]", "_", xxl_app_name.strip())[:NAME_LENGTH] or "_"
