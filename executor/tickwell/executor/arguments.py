"""Converts a run's JSON arguments to the types that its handler is annotated with."""

import typing
from collections.abc import Callable
from functools import lru_cache
from inspect import Parameter
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, NoReturn

import msgspec
import msgspec.inspect
from msgspec import UNSET
from msgspec.structs import asdict

from tickwell.errors import InvalidInput
from tickwell.handler import Handler
from tickwell.values.text import quoted

type _Convert = Callable[[msgspec.Raw], Any]

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class ArgumentReader:
    """Made when an executor starts, by when every name in the annotations should exist."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._annotations = handler.annotations()
        self._hints: dict[str, object] = {}  # Those that can be used.
        self._named = {name: self._converter(each) for name, each in handler.parameters.items()}
        fields = [
            (name, hint) if name in handler.required else (name, hint, UNSET)
            for name, hint in self._hints.items()
        ]
        together = msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)
        self._read_together = _decoder(together)
        self._has_optional = len(fields) > len(handler.required)
        self._other = self._converter(handler.catch_all) if handler.catch_all else _as_it_is

    def read(self, arguments_json: str) -> dict[str, Any]:
        """Raises `InvalidInput`, naming the argument that does not fit."""
        try:
            arguments = asdict(self._read_together(arguments_json or "{}"))
        except msgspec.DecodeError:
            return self._read_one_by_one(arguments_json)
        if self._has_optional:
            return {name: value for name, value in arguments.items() if value is not UNSET}
        return arguments

    def _read_one_by_one(self, arguments_json: str) -> dict[str, Any]:
        """Slower, but it takes the arguments of a `**` parameter, and can say what is wrong."""
        arguments: dict[str, Any] = _split(arguments_json or "{}")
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
        try:
            hint = _hint(self._annotations[parameter.name], self._handler.namespace)
            decoder = _decoder(hint)
            self._hints[parameter.name] = hint
            return decoder
        except NameError as error:
            problem = f"{error}. Define or import it at module level, not under TYPE_CHECKING."
        except (TypeError, AttributeError, ImportError, SyntaxError) as error:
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


reader_for = lru_cache(maxsize=64)(ArgumentReader)  # Many jobs may have one handler.


def _hint(annotation: object, namespace: dict[str, Any]) -> object:
    if annotation is Parameter.empty:
        return Any
    # One at a time, so that an annotation that is never needed cannot spoil the others.
    holder = SimpleNamespace(__annotations__={"it": annotation})
    hint = typing.get_type_hints(holder, namespace, include_extras=True)["it"]
    described = msgspec.inspect.type_info(hint)
    if isinstance(described, msgspec.inspect.CustomType):
        _builder(described.cls)
    return hint


def _decoder(hint: object) -> Callable[[Any], Any]:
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
