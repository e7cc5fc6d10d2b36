"""Statements as PostgreSQL takes them: text, and a list of arguments."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Dialect, Executable
from sqlalchemy.sql.compiler import SQLCompiler

from tickwell_scheduler.store.tx import Parameters

_PLACE = re.compile(r"\$(\d+)")
_LOCKS = re.compile(r"\bFOR (UPDATE|SHARE|NO KEY|KEY)\b")


class Text:
    def __init__(self, compiled: SQLCompiler) -> None:
        self.sql = compiled.string
        self.only_looks = self.sql.startswith("SELECT ") and not _LOCKS.search(self.sql)
        self.table: object = getattr(compiled.statement, "table", None)  # The one that it changes.
        self.as_row: Callable[[Any], Any] | None = None  # Known from its first answer.
        names = compiled.positiontup or []
        binds = {name: compiled.binds[name] for name in names}
        self._fixed = {name: it.effective_value for name, it in binds.items() if not it.required}
        self.places = [
            (name, bind.type.dialect_impl(compiled.dialect).bind_processor(compiled.dialect))
            for name, bind in binds.items()
        ]

    def arguments(self, parameters: Parameters) -> list[object]:
        values = {**self._fixed, **parameters}
        return [adapt(values[name]) if adapt else values[name] for name, adapt in self.places]


def text_of(statement: Executable, dialect: Dialect, parameters: Parameters) -> Text | None:
    """None for a statement whose text depends on its parameters."""
    assert isinstance(statement, ClauseElement)
    compiled = statement.compile(dialect=dialect, column_keys=list(parameters))
    assert isinstance(compiled, SQLCompiler)
    varies = compiled.post_compile_params or compiled.literal_execute_params
    return None if varies else Text(compiled)


@lru_cache(maxsize=256)
def as_one(writes: tuple[Text, ...]) -> str:
    """One statement that makes all of the changes, and takes their arguments in order."""
    parts, before = [], 0
    for text in writes:
        parts.append(_shifted(text.sql, before))
        before += len(text.places)
    *others, last = parts
    named = ", ".join(f"write_{number} AS ({sql})" for number, sql in enumerate(others))
    return f"WITH {named} {last}" if others else last


def _shifted(sql: str, by: int) -> str:
    return _PLACE.sub(lambda place: f"${int(place[1]) + by}", sql)
