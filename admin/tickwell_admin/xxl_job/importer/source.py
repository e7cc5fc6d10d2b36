"""Reads XXL-JOB's tables in one read-only transaction, whichever release since 2.2 made them."""

import asyncio
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import asyncmy
from asyncmy.errors import MySQLError

from tickwell.errors import InvalidInput, Unavailable
from tickwell_admin.xxl_job.importer.address import connection_to

_CONNECT_SECONDS = 10
_READ_SECONDS = 300


# Each field is the column of that name. A NULL gives the default.
class Group(NamedTuple):
    id: int
    app_name: str = ""
    address_type: int = 0
    address_list: str = ""


class Job(NamedTuple):
    id: int
    job_group: int = 0
    job_desc: str = ""
    author: str = ""
    alarm_email: str = ""
    schedule_type: str = "CRON"
    schedule_conf: str = ""
    misfire_strategy: str = "DO_NOTHING"
    executor_route_strategy: str = ""
    executor_handler: str = ""
    executor_param: str = ""
    executor_block_strategy: str = ""
    executor_timeout: int = 0
    executor_fail_retry_count: int = 0
    glue_type: str = "BEAN"
    glue_source: str = ""
    child_jobid: str = ""
    trigger_status: int = 0
    trigger_next_time: int = 0

    @property
    def place(self) -> str:
        return f"job {self.id}"


class Glue(NamedTuple):
    id: int
    job_id: int = 0
    glue_type: str = ""
    glue_source: str = ""
    glue_remark: str = ""
    add_time: datetime | str = ""


class User(NamedTuple):
    id: int
    username: str = ""
    role: int = 0
    permission: str = ""


class Source(NamedTuple):
    database: str
    groups: list[Group]
    jobs: list[Job]
    history: list[Glue]
    users: list[User]
    since_3_2: bool  # GLUE_PYTHON has meant Python 3 since then.
    has_group_tokens: bool


# What a field's column is called in 2.2, or in 3.5.
_OTHER_NAMES = {"schedule_conf": "job_cron", "job_desc": "name"}
_NOT_IN_2_2 = ("schedule_type", "misfire_strategy")


def read_source(url: str) -> Source:
    arguments = connection_to(url)
    where = f"{arguments['host']}:{arguments['port']}/{arguments['database']}"
    try:
        return asyncio.run(asyncio.wait_for(_read(arguments), _READ_SECONDS))
    except (MySQLError, OSError, EOFError) as error:
        reason = error.args[-1] if error.args else "no answer in time"
        raise Unavailable(f"Cannot read XXL-JOB's database at {where}: {reason}") from None


async def _read(arguments: dict[str, Any]) -> Source:
    connection = await asyncio.wait_for(asyncmy.connect(**arguments), _CONNECT_SECONDS)
    async with connection, connection.cursor() as cursor:
        await cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        await cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
        await cursor.execute(
            "SELECT table_name, column_name FROM information_schema.columns "
            "WHERE table_schema = DATABASE()"
        )
        schema = _Schema(arguments["database"], await cursor.fetchall())
        return Source(
            arguments["database"],
            await schema.read(cursor, "xxl_job_group", Group),
            await schema.read(cursor, "xxl_job_info", Job),
            await schema.read(cursor, "xxl_job_logglue", Glue),
            await schema.read(cursor, "xxl_job_user", User),
            since_3_2=schema.has("xxl_job_user", "token"),
            has_group_tokens=schema.has("xxl_job_group", "access_token"),
        )


class _Schema:
    """Only the columns that are needed are read, and so never a password's hash or a token."""

    def __init__(self, database: str, columns: Iterable[tuple[str, str]]) -> None:
        self._database = database
        self._tables = {(table.lower(), column.lower()): table for table, column in columns}

    def has(self, table: str, column: str) -> bool:
        return (table, column) in self._tables

    async def read[Row: (Group, Job, Glue, User)](
        self, cursor: Any, table: str, kind: type[Row]
    ) -> list[Row]:
        if not self.has(table, "id"):
            raise InvalidInput(
                f"The database {self._database} has no table {table} that this user may read. "
                "It must be that of XXL-JOB 2.2 or later, with SELECT granted."
            )
        columns = ", ".join(self._column(table, field) for field in kind._fields)
        await cursor.execute(f"SELECT {columns} FROM `{self._tables[table, 'id']}` ORDER BY id")
        defaults = [kind._field_defaults.get(field) for field in kind._fields]
        return [
            kind._make(
                d if value is None else value for value, d in zip(row, defaults, strict=True)
            )
            for row in await cursor.fetchall()
        ]

    def _column(self, table: str, field: str) -> str:
        for column in (field, _OTHER_NAMES.get(field, field)):
            if self.has(table, column):
                return f"`{column}`"
        if field in _NOT_IN_2_2:
            return "NULL"
        raise InvalidInput(f"{table} has no column {field}, as it has in XXL-JOB 2.2 to 3.5.")
