"""Column types that behave the same on every database."""

from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, String, Text
from sqlalchemy.dialects import mysql
from sqlalchemy.types import TypeEngine, UserDefinedType


class _Utf8Bytes(UserDefinedType[str]):
    cache_ok = True

    def __init__(self, length: int) -> None:
        self.length = length

    def get_col_spec(self, **_: object) -> str:
        return f"VARBINARY({4 * self.length})"

    def result_processor(self, dialect: Dialect, coltype: object) -> Any:
        return lambda value: value.decode() if isinstance(value, bytes) else value


def exact_text(length: int) -> TypeEngine[str]:
    """Short text that is compared and ordered byte for byte, whatever the database's collation."""
    return (
        String(length)
        .with_variant(String(length, collation="C"), "postgresql")
        .with_variant(_Utf8Bytes(length), "mysql")
    )


LONG_TEXT = Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
# SQLite numbers only an INTEGER key by itself, and uses such a key as the row's address.
ROW_ID = BigInteger().with_variant(Integer(), "sqlite")
