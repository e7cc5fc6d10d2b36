"""Converts a run's JSON arguments to the types that its handler is annotated with."""

import typing
from collections.abc import Callable
from inspect import Parameter
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, NoReturn, TypeAlias

import msgspec
import msgspec.inspect

from tickwell.errors import InvalidInput
from tickwell.handler import Handler
from tickwell.values.text import quoted

_Convert: TypeAlias = Callable[[msgspec.Raw], Any]

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class ArgumentReader:
    """Made when an executor starts, by when every name in the annotations should exist."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._named = {name: self._converter(each) for name, each in handler.parameters.items()}
        self._other = self._converter(handler.catch_all) if handler.catch_all else _as_it_is

    def read(self, arguments_json: str) -> dict[str, Any]:
        """Raises `InvalidInput`, naming the argument that does not fit."""
        arguments: dict[str, Any] = _split(arguments_json or "{}")
        if arguments.keys() != self._named.keys():
            self._handler.check_names(arguments)
        for name, raw in arguments.items():
            try:
                arguments[name] = self._named.get(name, self._other)(raw)
            except msgspec.DecodeError as error:
                raise InvalidInput(
                    f"argument {quoted(name)} is {quoted(bytes(raw).decode())[1:-1]}, "
                    f"which does not fit the handler: {error}",
                    field="arguments",
                ) from None
        return arguments

    def _converter(self, parameter: Parameter) -> _Convert:
        if parameter.annotation is Parameter.empty:
            return _as_it_is
        try:
            return _decoder(parameter.annotation, self._handler.namespace)
        except NameError as error:
            problem = f"{error}. Define or import it at module level, not under TYPE_CHECKING."
        except (TypeError, AttributeError, SyntaxError) as error:
            problem = str(error)
        if parameter.name in self._handler.required:
            raise InvalidInput(
                f"the annotation of {quoted(parameter.name)} cannot be used: {problem}",
                field="handler",
            )

        # An optional parameter may be there only for direct calls, such as a clock to inject.
        def refuse(raw: msgspec.Raw) -> NoReturn:
            raise msgspec.ValidationError(problem)

        return refuse


def _decoder(annotation: object, namespace: dict[str, Any]) -> _Convert:
    # One at a time, so that an annotation that is never needed cannot spoil the others.
    holder = SimpleNamespace(__annotations__={"it": annotation})
    hint = typing.get_type_hints(holder, namespace, include_extras=True)["it"]
    described = msgspec.inspect.type_info(hint)
    if isinstance(described, msgspec.inspect.CustomType):
        _builder(described.cls)
    return msgspec.json.Decoder(hint, dec_hook=lambda kind, value: _builder(kind)(value)).decode


def _builder(kind: Any) -> Callable[[Any], object]:
    """How to make an instance of a class that msgspec does not know."""
    if hasattr(kind, "model_validate"):  # Pydantic's
        return typing.cast(Callable[[Any], object], kind.model_validate)
    if kind is object:
        return lambda value: value
    if isinstance(kind, type) and issubclass(kind, PurePath | str | int | float):
        return kind
    raise TypeError(
        f"{getattr(kind, '__name__', kind)} cannot be made from JSON. Pass its id instead, or "
        "make it a dataclass, a TypedDict, a msgspec Struct or a Pydantic model."
    )


_as_it_is = msgspec.json.Decoder().decode
