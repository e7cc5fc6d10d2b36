"""Finds the app that a command line names."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

from tickwell.app import App
from tickwell.errors import InvalidInput
from tickwell.values.text import quoted, suggestion


def load_app(target: str) -> App:
    """`target` is `MODULE:APP` or `path/file.py:APP`. `:APP` can go if there is only one."""
    source, name = split_target(target)
    module = _import_file(Path(source)) if source.endswith(".py") else _import(source, os.getcwd())
    if isinstance(named := getattr(module, name, None), App):  # It may be imported lazily.
        return named
    apps = {key: value for key, value in vars(module).items() if isinstance(value, App)}
    if not apps:
        raise _refusal(f"{quoted(source)} has no App. Add one, as in: app = App('shop').")
    choices = " or ".join(f"{source}:{key}" for key in apps)
    if name:
        raise _refusal(f"{quoted(source)} has no App named {quoted(name)}. Write {choices}.")
    if len(set(apps.values())) > 1:
        raise _refusal(f"{quoted(source)} has several Apps. Write {choices}.")
    return next(iter(apps.values()))


def split_target(target: str) -> tuple[str, str]:
    """The module or file, and the app's variable if it is given."""
    source, _, name = target.rpartition(":")
    return (source, name) if source and name.isidentifier() else (target, "")


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise _refusal(f"There is no file {quoted(str(path))} in {os.getcwd()}.")
    # Under the name that its neighbours know it by, or they would import a second copy.
    path = Path(os.path.abspath(path))
    name, folder = path.stem, path.parent
    while (folder / "__init__.py").exists():
        name, folder = f"{folder.name}.{name}", folder.parent
    module = _import(name.removesuffix(".__init__"), str(folder))
    if not module.__file__ or not path.samefile(module.__file__):
        raise _refusal(f"{quoted(path.name)} has the name of another module. Rename the file.")
    return module


def _import(name: str, folder: str) -> ModuleType:
    if not name or name.startswith(".") or "/" in name:
        raise _refusal(f"{quoted(name)} is not a module. Write MODULE:APP, such as shop.jobs:app.")
    if sys.path[:1] != [folder]:
        sys.path.insert(0, folder)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # One that the module imports: the traceback shows where.
        nearby = (path.stem for path in Path(folder).glob("*.py"))
        fix = suggestion(name, nearby) or " Run this from the folder that holds it."
        raise _refusal(f"There is no module {quoted(name)} in {folder}.{fix}") from None


def _refusal(message: str) -> InvalidInput:
    return InvalidInput(message, field="target")
