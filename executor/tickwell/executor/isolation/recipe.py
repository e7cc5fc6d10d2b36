"""How a new interpreter comes by an app that this one has: by importing the same modules."""

import ast
import importlib
import logging
import os
import sys
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

import msgspec

from tickwell.app import App
from tickwell.around import Wrapper
from tickwell.connection.tls import Pem, Tls
from tickwell.errors import InvalidInput
from tickwell.executor.children.child import require_posix
from tickwell.executor.loading import load_app
from tickwell.executor.offer import Offer
from tickwell.job import Job
from tickwell.json_logs import is_logging_json
from tickwell.values.text import quoted, storable

MAIN = "__main__"
# What multiprocessing calls it too, so that a handler can use that with the script's functions.
_MAIN_AGAIN = "__mp_main__"
_FIX = "Declare it at the top level of a module, outside any function or `if __name__` block."

_loading = False


class Recipe(msgspec.Struct):
    argv: list[str]
    target: str | None
    django: bool  # Its models cannot be imported until it is set up.
    modules: list[str]
    script: tuple[str, str | None] | None  # The file and package of `__main__`, if it is needed.
    app: tuple[str, str]  # A module, and its variable that holds the app or one of its jobs.
    jobs: list[str]
    wrappers: list[str]
    url: tuple[str, ...]
    token: str
    tls: dict[str, str | None]
    log_levels: dict[str, int]
    json_logs: bool


def write_recipe(app: App, target: str | None) -> Recipe:
    """Raises `InvalidInput` if it is plain already that no other process could follow it."""
    require_posix("isolate")
    jobs = [job for job in app.jobs.values() if job.isolate]
    homes = _homes([app, *jobs])
    if not homes:
        raise _refusal(f"The app {quoted(app.name)} is not a variable of any module. {_FIX}")
    home = homes.get(id(app)) or next(iter(homes.values()))
    modules = [home[0], *(each.open.__module__ for each in app.wrappers)]
    modules += [homes[id(job)][0] if id(job) in homes else job.__module__ for job in jobs]
    settings = app.settings()
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return Recipe(
        argv=[storable(each) for each in sys.argv],
        target=target,
        django="django.apps" in sys.modules and "DJANGO_SETTINGS_MODULE" in os.environ,
        modules=[name for name in dict.fromkeys(modules) if name in sys.modules],
        script=_script() if MAIN in modules else None,
        app=home,
        jobs=[job.name for job in jobs],
        wrappers=[_name_of(each) for each in app.wrappers],
        url=settings.addresses,
        token=settings.token,
        tls={part: _as_text(pem) for part, pem in vars(settings.tls).items()}
        if settings.tls
        else {},
        log_levels={name: getattr(each, "level", 0) for name, each in loggers.items()},
        json_logs=is_logging_json(),
    )


def follow_recipe(recipe: Recipe) -> dict[str, Offer]:
    """Raises `InvalidInput` if the imports do not make the same app."""
    _import_modules(recipe)
    held = getattr(sys.modules[recipe.app[0]], recipe.app[1], None)
    app = held.app if isinstance(held, Job) else held
    if not isinstance(app, App):
        raise _not_made(f"the app {'.'.join(recipe.app)}")
    for name in recipe.jobs:
        if name not in app.jobs:
            raise _not_made(f"the job {quoted(name)}")
    spare, wrappers = list(app.wrappers), []
    for name in recipe.wrappers:  # In the executor's order, which other imports may have set.
        if not (found := next((each for each in spare if _name_of(each) == name), None)):
            raise _not_made(f"the wrapper {name}")
        spare.remove(found)
        wrappers.append(found)
    app.configure(
        url=recipe.url, token=recipe.token, tls=Tls(**recipe.tls) if recipe.tls else False
    )
    return {name: Offer(app.jobs[name], wrappers) for name in recipe.jobs}


def refuse_if_loading() -> None:
    if _loading:
        raise _refusal(
            "Importing the module of its jobs starts an executor. Start that in another module, "
            'or under `if __name__ == "__main__":`.'
        )


def _import_modules(recipe: Recipe) -> None:
    global _loading
    _loading = True
    sys.argv[:] = recipe.argv
    if recipe.target:
        load_app(recipe.target)
    if recipe.script:
        _run_script_again(*recipe.script)
    if recipe.django and not importlib.import_module("django.apps").apps.ready:
        importlib.import_module("django").setup()
    for name in recipe.modules:
        importlib.import_module(name)
    _loading = False


def _homes(things: Collection[object]) -> dict[int, tuple[str, str]]:
    """By id: the first module that has each thing. Modules are listed as their imports finish."""
    wanted, homes = set(map(id, things)), {}
    for name, module in sorted(sys.modules.copy().items(), key=lambda each: each[0] == MAIN):
        # Not `vars`, which would wake a module that loads lazily.
        if issubclass(type(module), ModuleType) and name != _MAIN_AGAIN:
            for variable, value in object.__getattribute__(module, "__dict__").copy().items():
                if id(value) in wanted and id(value) not in homes:
                    homes[id(value)] = (name, variable)
    return homes


def _script() -> tuple[str, str | None]:
    main = sys.modules[MAIN]
    path = Path(getattr(main, "__file__", None) or "")
    if not path.is_file():
        raise _refusal("The app is declared in code that has no file. Move it into a module.")
    if not any(
        isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)
        for statement in ast.parse(path.read_bytes()).body
    ):
        raise _refusal(
            f"Each isolated process would run all of {path.name} again. "
            'Put what starts the executor under `if __name__ == "__main__":`.'
        )
    return str(path.absolute()), main.__package__


def _run_script_again(path: str, package: str | None) -> None:
    module = sys.modules[MAIN] = sys.modules[_MAIN_AGAIN] = ModuleType(_MAIN_AGAIN)
    module.__file__, module.__package__ = path, package
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))


def _name_of(wrapper: Wrapper) -> str:
    return getattr(wrapper.open, "__qualname__", type(wrapper.open).__qualname__)


def _as_text(pem: Pem | None) -> str | None:
    return None if pem is None else os.fsdecode(pem)


def _not_made(what: str) -> InvalidInput:
    return _refusal(f"Importing the app's modules does not make {what}. {_FIX}")


def _refusal(why: str) -> InvalidInput:
    return InvalidInput(
        f"isolate=True needs an app that a new process can load. {why}", field="isolate"
    )
