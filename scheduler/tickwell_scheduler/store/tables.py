"""The schema. Times are microseconds since 1970, UTC; enums hold the proto's numbers."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    String,
    Table,
    text,
)
from sqlalchemy.schema import SchemaItem

from tickwell.v1.types_pb2 import OUTCOME_LOST, RUN_STATE_SUCCEEDED
from tickwell_scheduler.store.column_types import LONG_TEXT, ROW_ID, exact_text

metadata = MetaData()

UNSUCCESSFUL = f"state <> {RUN_STATE_SUCCEEDED}"
LOST = f"outcome = {OUTCOME_LOST}"
TROUBLED = "(skip_record_id IS NOT NULL OR problem IS NOT NULL)"  # Of a job's schedule.


def _table(name: str, *items: SchemaItem, **options: Any) -> Table:
    mysql: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4"}
    return Table(f"tickwell_{name}", metadata, *items, **mysql, **options)


def _index(name: str, *columns: str, unique: bool = False, where: str | None = None) -> Index:
    """MySQL has no partial indexes, so `where` may only leave out rows that no query needs."""
    partial: dict[str, Any] = {}
    if where:
        partial = {"postgresql_where": text(where), "sqlite_where": text(where)}
    elif "id" in columns[1:]:
        # This leaves no row out, but bars the index to a statement that gives only an id. With
        # stale statistics, PostgreSQL would read all of it for each id of a batch.
        partial = {"postgresql_where": text(f"{columns[0]} IS NOT NULL")}
    return Index(f"tickwell_{name}", *columns, unique=unique, **partial)


def _given_id(name: str = "id") -> Column[int]:
    return Column(name, ROW_ID, primary_key=True, autoincrement=False)


def _number(name: str, kind: type[Integer] = BigInteger) -> Column[int]:
    return Column(name, kind, nullable=False, server_default="0")


# One row. Every release reads it before anything else, so its shape never changes.
schema = _table("schema", Column("oldest_release", String(40), primary_key=True))

# One row: who leads. The leader's loop and every change to a job lock it.
cluster = _table(
    "cluster",
    _given_id(),
    Column("name", exact_text(100), nullable=False),
    Column("secret", exact_text(100), nullable=False),
    _number("epoch"),
    Column("holder", exact_text(100)),
    Column("address", exact_text(300)),
    _number("heartbeat_at"),  # By the database's clock.
    _number("gave_way", SmallInteger),
    _number("jobs_version"),
)

counters = _table("counters", Column("name", exact_text(40), primary_key=True), _number("value"))

nodes = _table(
    "nodes",
    Column("address", exact_text(300), primary_key=True),
    Column("version", exact_text(40), nullable=False),
    _number("started_at"),
    _number("seen_at"),  # By the database's clock.
    _number("clock_offset"),
    Column("problems", LONG_TEXT, nullable=False),
)

executors = _table(
    "executors",
    _given_id(),
    Column("app", exact_text(100), nullable=False),
    Column("name", exact_text(200), nullable=False),
    Column("version", exact_text(40), nullable=False),
    Column("digest", exact_text(64), nullable=False),  # Of its declarations.
    Column("traits", LONG_TEXT, nullable=False),  # Its labels and what it allows, as JSON.
    _number("generation"),  # Shared by live executors with one digest; newer is higher.
    _number("slots", Integer),
    _number("threads", Integer),
    _number("connected", SmallInteger),
    _number("draining", SmallInteger),
    _number("joined_at"),
    _number("drained", SmallInteger),  # By an operator.
    _number("handlers", Integer),
    _number("grace"),  # Above zero if it is durable.
    Column("memo", LONG_TEXT),
    _index("executors_by_name", "app", "name", unique=True),
)

# The handlers of the executors that have a digest. See `offerings.py`.
offerings = _table(
    "offerings",
    Column("digest", exact_text(64), primary_key=True),
    Column("handlers", LONG_TEXT, nullable=False),
)

jobs = _table(
    "jobs",
    Column("id", ROW_ID, primary_key=True),
    Column("app", exact_text(100), nullable=False),
    Column("name", exact_text(100), nullable=False),
    # Protobuf messages, in base64. The first is the other two together, with its calendar's days.
    Column("definition", LONG_TEXT, nullable=False),
    Column("declared", LONG_TEXT),
    Column("overrides", LONG_TEXT),
    Column("mentions", LONG_TEXT),  # The jobs and the calendar that it names, for searching.
    Column("former_names", LONG_TEXT),  # A copy of its aliases.
    _number("version"),  # The cluster's jobs_version at its last change.
    _number("generation"),  # Of the executors whose declaration it follows.
    _number("paused", SmallInteger),
    _number("created_at"),
    _number("scheduled_at"),  # When its schedule was set.
    _number("ticked_at"),  # When next_tick_at was worked out.
    _number("last_tick_at"),  # The furthest tick that has had a run.
    _number("rate_at"),  # The earliest that its rate lets the next attempt start.
    Column("next_tick_at", BigInteger),
    Column("awaited_run_id", BigInteger),  # With a fixed delay: the run whose end it counts from.
    Column("skip_record_id", BigInteger),  # Grows while tick after tick is skipped.
    Column("heir_id", BigInteger),  # Set once it is retired: who takes its runs, or 0 for nobody.
    Column("problem", LONG_TEXT),
    _index("jobs_by_name", "app", "name", unique=True),
    _index("jobs_by_version", "version", "id"),
    _index("jobs_in_trouble", "paused", where=TROUBLED),
    sqlite_autoincrement=True,
    postgresql_with={"fillfactor": 45},  # With room on its page, a tick touches no index.
)

aliases = _table(
    "aliases",
    Column("app", exact_text(100), primary_key=True),
    Column("name", exact_text(100), primary_key=True),
    _number("job_id"),
)

job_versions = _table(
    "job_versions",
    Column("job_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("version", LONG_TEXT, nullable=False),  # A JobVersion, in base64.
)

apps = _table(
    "apps",
    Column("name", exact_text(100), primary_key=True),
    _number("paused", SmallInteger),
    _number("pause_new_schedules", SmallInteger),
)

calendars = _table(
    "calendars",
    Column("app", exact_text(100), primary_key=True),
    Column("name", exact_text(100), primary_key=True),
    Column("days", LONG_TEXT, nullable=False),  # Days, in base64.
)

# For a job that comes after several: how often each has succeeded for one due time.
joins = _table(
    "joins",
    Column("job_id", BigInteger, primary_key=True, autoincrement=False),
    Column("due_at", BigInteger, primary_key=True, autoincrement=False),
    Column("parent", exact_text(201), primary_key=True),  # JOB, or APP/JOB.
    _number("successes"),
    _number("updated_at"),
    Column("result", LONG_TEXT),  # The latest.
    _index("joins_by_age", "updated_at"),
)


def _run_columns(*own: Column[Any]) -> list[Column[Any]]:
    """What a run keeps when it moves from `runs` to `history`, and a table's own columns."""
    kept: list[Column[Any]] = [
        _given_id(),
        Column("job_id", BigInteger, nullable=False),
        _number("created_at"),
        _number("due_at"),
        Column("tick_at", BigInteger),
        Column("expires_at", BigInteger),
        Column("retry_of", BigInteger),
        Column("whole_id", BigInteger),  # For a shard.
        _number("attempt_id"),  # Its latest attempt, or 0.
        _number("tries", Integer),
        _number("snoozes", Integer),
        _number("priority", SmallInteger),
        _number("origin", SmallInteger),
        _number("cancel_requested", SmallInteger),  # 0, or a `Cancel` of `runs/cancellation.py`.
        Column("key", exact_text(200)),
        Column("error", LONG_TEXT),
        Column("context", LONG_TEXT),  # See `runs/context.py`.
        Column("arguments", LONG_TEXT, nullable=False),
    ]
    # PostgreSQL finds a column at once unless a null or a text comes before it.
    return sorted([*kept, *own], key=lambda it: (not isinstance(it.type, Integer), it.nullable))


# Unfinished runs. `lanes.py` says what a lane is. A claim changes only numbers that are never null,
# so the row keeps its size and InnoDB rewrites it in place.
runs = _table(
    "runs",
    *_run_columns(
        _number("lane"),
        _number("ready_at"),  # When its next attempt may start.
        _number("claimed_at"),
        Column("expires_after", BigInteger),  # Set if its expiry moves with its due time.
        Column("unique_for", BigInteger),
        Column("successor_id", BigInteger),  # It may have been cancelled since.
        _number("size", Integer),  # Of its arguments and context, in characters.
        _number("is_successor", SmallInteger),
        _number("watched", SmallInteger),  # Its end leaves a notice.
        Column("progress", LONG_TEXT),
    ),
    _index("runs_by_whole", "whole_id", where="whole_id IS NOT NULL"),
    _index("runs_by_lane", "lane", "ready_at", "id"),
    _index("runs_by_key", "key", "job_id", "is_successor", unique=True, where="key IS NOT NULL"),
    _index("runs_by_tick", "tick_at", "job_id", unique=True, where="tick_at IS NOT NULL"),
    _index("runs_by_expiry", "expires_at", where="expires_at IS NOT NULL"),
)

# Ended runs. A successful attempt is kept in its run's row, so most runs write nothing else.
history = _table(
    "history",
    *_run_columns(
        Column("started_at", BigInteger),
        _number("ended_at"),
        Column("key_held_until", BigInteger),
        Column("retried_as", BigInteger),
        Column("skipped_through", BigInteger),
        Column("error_group", BigInteger),  # For a failed run.
        _number("state", SmallInteger),
        Column("executor", exact_text(200)),  # Of the attempt that succeeded.
        Column("result", LONG_TEXT),
    ),
    _index("history_by_job", "job_id", "id"),
    _index("history_by_age", "state", "ended_at"),
    _index("history_by_state", "state", "id", where=UNSUCCESSFUL),
    # MySQL goes without: there, every successful run would pay for it.
    _index("history_by_job_and_state", "job_id", "state", "id", where=UNSUCCESSFUL),
    _index("history_by_key", "key", "id", where="key IS NOT NULL"),
    _index("history_by_held_key", "key", "key_held_until", where="key_held_until IS NOT NULL"),
    _index("history_by_whole", "whole_id", where="whole_id IS NOT NULL"),
    _index("history_by_tick", "tick_at", "job_id", where="tick_at IS NOT NULL"),
)

# Attempts that ended without settling their run as succeeded.
attempts = _table(
    "attempts",
    Column("run_id", BigInteger, primary_key=True, autoincrement=False),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    _number("started_at"),
    _number("ended_at"),
    _number("number", Integer),
    _number("outcome", SmallInteger),
    Column("executor", exact_text(200), nullable=False),
    Column("error", LONG_TEXT),
    Column("traceback", LONG_TEXT),
    _index("attempts_by_loss", "id", where=LOST),  # A late result may name only its attempt.
)

logs = _table(
    "logs",
    Column("run_id", BigInteger, primary_key=True, autoincrement=False),
    Column("attempt_id", BigInteger, primary_key=True, autoincrement=False),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("text", LONG_TEXT, nullable=False),
)

# What ended in each minute and hour, by app. See `rollups.py`.
ROLLUP_COUNTS = (
    *("succeeded", "failed", "cancelled", "expired", "skipped", "failed_attempts"),
    *(f"lateness_{bucket}" for bucket in range(21)),
)
rollups = _table(
    "rollups",
    Column("span", BigInteger, primary_key=True, autoincrement=False),
    Column("app", exact_text(100), primary_key=True),
    Column("at", BigInteger, primary_key=True, autoincrement=False),
    *map(_number, ROLLUP_COUNTS),
    _index("rollups_by_age", "span", "at"),
)

# The lanes that have been used, apart from each job's lane for priority 0.
lanes = _table("lanes", _given_id("lane"))

# Word for the leader that runs began to wait. It deletes each row that it has read.
arrivals = _table(
    "arrivals",
    Column("id", ROW_ID, primary_key=True),
    _number("lane"),
    _number("ready_at"),
    _number("run_id"),
)

# Word for the leader that a watched run has ended, or, if its state is running, is to be killed.
notices = _table(
    "notices",
    Column("id", ROW_ID, primary_key=True),
    _number("run_id"),
    _number("state", SmallInteger),
)

receipts = _table(
    "receipts",
    Column("id", exact_text(32), primary_key=True),
    Column("fingerprint", exact_text(16), nullable=False),
    _number("created_at"),
    Column("answer", LONG_TEXT, nullable=False),  # A protobuf message, in base64.
    _index("receipts_by_age", "created_at"),
)

tokens = _table(
    "tokens",
    Column("digest", exact_text(64), primary_key=True),
    Column("name", exact_text(100), nullable=False),
    Column("live_name", exact_text(100)),  # Null once revoked, which frees the name.
    Column("grants", LONG_TEXT, nullable=False),  # One to a line.
    _number("created_at"),
    Column("revoked_at", BigInteger),
    _index("tokens_by_name", "live_name", unique=True),
)

users = _table(
    "users",
    Column("name", exact_text(100), primary_key=True),
    Column("password_hash", exact_text(200)),  # Argon2, with its salt and its costs.
    _number("disabled", SmallInteger),
    _number("created_at"),
    _number("signed_in_at"),
)

roles = _table(
    "roles",
    Column("user_name", exact_text(100), primary_key=True),
    Column("app", exact_text(100), primary_key=True),  # '*' for every app.
    _number("role", SmallInteger),
    _index("roles_by_app", "app"),
)

sessions = _table(
    "sessions",
    Column("digest", exact_text(64), primary_key=True),
    Column("user_name", exact_text(100), nullable=False),
    _number("expires_at"),
    _index("sessions_by_user", "user_name"),
    _index("sessions_by_age", "expires_at"),
)

links = _table(
    "links",
    Column("digest", exact_text(64), primary_key=True),
    Column("user_name", exact_text(100), nullable=False),  # Empty for the first administrator.
    _number("kind", SmallInteger),
    Column("makers_grants", LONG_TEXT, nullable=False),
    _number("expires_at"),
    _index("links_by_user", "user_name"),
    _index("links_by_age", "expires_at"),
)

# Failed sign-ins, by name and by address. See `accounts/throttle.py`.
throttles = _table(
    "throttles",
    Column("digest", exact_text(64), primary_key=True),
    _number("drained_at"),
    _index("throttles_by_age", "drained_at"),
)

audit = _table(
    "audit",
    Column("id", ROW_ID, primary_key=True),
    _number("at"),
    Column("actor", exact_text(100), nullable=False),
    _number("by_token", SmallInteger),
    Column("action", exact_text(100), nullable=False),
    Column("app", exact_text(100), nullable=False),
    Column("kind", exact_text(40), nullable=False),
    Column("name", exact_text(200), nullable=False),
    Column("before_json", LONG_TEXT, nullable=False),
    Column("after_json", LONG_TEXT, nullable=False),
    _index("audit_by_age", "at"),
    _index("audit_by_app", "app", "id"),
    _index("audit_by_actor", "actor", "id"),
    _index("audit_by_name", "name", "id"),
    sqlite_autoincrement=True,
)

# For the alerts' watch: how many runs of a job one transaction failed. It deletes what it has read.
failures = _table(
    "failures",
    Column("id", ROW_ID, primary_key=True),
    _number("job_id"),
    _number("number", Integer),
    _number("run_id"),  # The newest of them.
    _number("ended_at"),
)

alerts = _table(
    "alerts",
    _given_id(),
    _number("kind", SmallInteger),
    Column("app", exact_text(100), nullable=False),  # Empty for an alert about a node.
    _number("job_id"),  # Zero for one about a whole app.
    Column("node", exact_text(300), nullable=False),
    _number("since_at"),
    _number("number"),
    _number("run_id"),
    Column("detail", LONG_TEXT, nullable=False),
    _number("threshold"),
    _number("paused", SmallInteger),
    _number("clock_offset"),
    _number("opened_at"),
    _number("failed_at"),  # Of its latest failure.
    _number("told_at"),  # Zero until it has been announced.
    _number("well_since"),  # Zero while the trouble lasts.
    _number("closed_at"),
    _number("muted", SmallInteger),
    _number("dismissed", SmallInteger),
    _index("alerts_by_closing", "closed_at", "id"),
    _index("alerts_by_job", "job_id", "closed_at"),
)

alert_rules = _table(
    "alert_rules",
    Column("app", exact_text(100), primary_key=True),  # Empty for the cluster's.
    Column("job_id", BigInteger, primary_key=True, autoincrement=False),  # Zero for an app's.
    Column("rule", LONG_TEXT, nullable=False),  # An AlertRule without its names, in base64.
)

alert_channels = _table(
    "alert_channels",
    Column("name", exact_text(100), primary_key=True),
    Column("url", LONG_TEXT, nullable=False),
    Column("service", LONG_TEXT, nullable=False),
    Column("address", LONG_TEXT, nullable=False),  # What may be shown of the URL.
    _number("email", SmallInteger),
    _number("only_when_named", SmallInteger),
    _number("last_sent_at"),
    _number("last_error_at"),
    Column("last_error", LONG_TEXT, nullable=False),
)

# Alerts that someone has yet to hear of. All the rows for one recipient go as one message.
alert_news = _table(
    "alert_news",
    Column("id", ROW_ID, primary_key=True),
    Column("channel", exact_text(100), nullable=False),
    Column("email", exact_text(254), nullable=False),  # Empty for the channel's own recipients.
    _number("alert_id"),
    _index("alert_news_by_recipient", "channel", "email", "id"),
    _index("alert_news_by_alert", "alert_id"),
    sqlite_autoincrement=True,
)
