"""What a job's function looks like from outside: how it is called, and with which names."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from types import FunctionType
from typing import Any

from tickwell.errors import InvalidInput
from tickwell.values.text import quoted, suggestion


class Handler:
    """A function that an executor can call with the members of a JSON object."""

    def __init__(self, function: Callable[..., Any]) -> None:
        body = _body(function)
        if inspect.isgeneratorfunction(body) or inspect.isasyncgenfunction(body):
            raise InvalidInput(
                "the handler is a generator, so calling it would run none of its code. "
                "Remove the `yield`.",
                field="handler",
            )
        self.function = function
        self.is_async = inspect.iscoroutinefunction(body)
        self.description = (body.__doc__ or "").strip().partition("\n")[0].rstrip()
        # Where the names in annotations that are written as text are looked up.
        self.namespace: dict[str, Any] = getattr(inspect.unwrap(body), "__globals__", {})

        self.parameters: dict[str, Parameter] = {}
        self.catch_all: Parameter | None = None
        for parameter in signature_of(function).parameters.values():
            if parameter.kind is Parameter.VAR_KEYWORD:
                self.catch_all = parameter
            elif parameter.kind in (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL):
                raise InvalidInput(
                    f"the parameter {quoted(str(parameter))} cannot be passed by name, as a run's "
                    "arguments are. Make it an ordinary parameter.",
                    field="handler",
                )
            else:
                self.parameters[parameter.name] = parameter
        named = self.parameters.values()
        self.required = frozenset(each.name for each in named if each.default is Parameter.empty)
        self._positional = [each.name for each in named if each.kind is not Parameter.KEYWORD_ONLY]

    def annotations(self) -> dict[str, Any]:
        """By parameter. A name that is still undefined is left as a forward reference."""
        signature = inspect.signature(self.function, annotation_format=Format.FORWARDREF)
        return {name: each.annotation for name, each in signature.parameters.items()}

    def bind(self, args: Sequence[object], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a call, all by name. Raises `InvalidInput` if they do not fit."""
        if args:
            if len(args) > len(self._positional):
                raise _misfit(
                    f"{len(args)} positional arguments were given, and the handler takes "
                    f"{len(self._positional)}. {self._expected()}"
                )
            named = dict(zip(self._positional, args, strict=False))
            if twice := named.keys() & kwargs:
                raise _misfit(f"argument {quoted(min(twice))} is given twice. Give it once.")
            kwargs = named | kwargs
        self.check_names(kwargs)
        return kwargs

    def check_names(self, arguments: Mapping[str, object]) -> None:
        names = arguments.keys()
        if self.catch_all is None and not names <= self.parameters.keys():
            unknown = next(name for name in names if name not in self.parameters)
            fix = suggestion(unknown, self.parameters) or f" {self._expected()}"
            raise _misfit(f"argument {quoted(unknown)} is not one that the handler takes.{fix}")
        if not names >= self.required:
            missing = quoted(min(self.required - names))
            raise _misfit(f"argument {missing} is missing. {self._expected()}")

    def _expected(self) -> str:
        return f"It takes {', '.join(self.parameters) or 'no arguments'}."


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what does not exist yet, or must not be imported yet."""
    body = inspect.unwrap(function, stop=lambda it: inspect.ismethod(it) or _has_signature(it))
    if inspect.isfunction(body) and not _has_signature(body):  # A copy has none to evaluate.
        function = FunctionType(
            body.__code__, {}, None, body.__defaults__, body.__closure__, body.__kwdefaults__
        )
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def _has_signature(function: object) -> bool:
    return hasattr(function, "__signature__")


def handler_of(function: Callable[..., Any]) -> Handler:
    """Jobs that are declared in a loop, on one function, share its handler."""
    return _shared(function) if inspect.isfunction(function) else Handler(function)


_shared = functools.lru_cache(maxsize=64)(Handler)


def _body(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function whose code runs first, behind any partial or callable object."""
    while isinstance(function, functools.partial):
        function = function.func
    if inspect.isroutine(function) or hasattr(function, "__wrapped__"):
        return function
    return type(function).__call__


def _misfit(message: str) -> InvalidInput:
    return InvalidInput(message, field="arguments")
