"""A list as one parameter of a statement: an array on PostgreSQL, and mostly JSON elsewhere."""

from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Integer,
    Text,
    bindparam,
    cast,
)
from sqlalchemy.types import NullType, TypeDecorator, UserDefinedType

_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\"})


class _Array(UserDefinedType[Any]):
    """Unlike SQLAlchemy's ARRAY, it hands a list to the driver without visiting each item."""

    cache_ok = True

    def __init__(self, item: str) -> None:
        self.item = item

    def get_col_spec(self, **_: object) -> str:
        return f"{self.item}[]"


class _Numbers(TypeDecorator[Any]):
    """An array literal. That is several times quicker to make than the driver's binary form."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: object, dialect: object) -> str:
        return f"{{{msgspec.json.encode(value)[1:-1].decode()}}}"


class _Names(TypeDecorator[Any]):
    """An array literal of short texts. The driver would ask of each whether it is an array."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: object) -> str:
        items = msgspec.json.encode(value)[1:-1].decode()
        if "\\" in items:  # The two escape differently.
            items = ",".join(
                ["null" if it is None else f'"{it.translate(_ESCAPES)}"' for it in value]
            )
        return f"{{{items}}}"


class JsonList(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: object, dialect: object) -> str:
        return msgspec.json.encode(value).decode()


class Bracketed(TypeDecorator[Any]):
    """MySQL's driver writes a tuple in brackets. SQLAlchemy would make a parameter of each item."""

    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: object) -> tuple[object, ...]:
        return tuple(value) or (None,)


def array_parameter(name: str, like: ColumnElement[Any]) -> ColumnElement[Any]:
    if isinstance(like.type, Integer):
        return cast(bindparam(name, type_=_Numbers), _Array("bigint"))
    short = getattr(like.type, "length", None)
    return cast(bindparam(name, type_=_Names if short else None), _Array("text"))
