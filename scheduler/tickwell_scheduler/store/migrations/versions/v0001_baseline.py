"""The first schema."""

import sqlalchemy as sa

from tickwell_scheduler.store.migrations import steps
from tickwell_scheduler.store.migrations.steps import LONG_TEXT, ROW_ID, exact_text

revision = "0001"
down_revision = None


def upgrade() -> None:
    steps.create_table(
        "tickwell_schema",
        sa.Column("oldest_release", sa.String(40), primary_key=True),
    )

    steps.create_table(
        "tickwell_cluster",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("name", exact_text(100), nullable=False),
        sa.Column("secret", exact_text(100), nullable=False),
        sa.Column("epoch", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("holder", exact_text(100)),
        sa.Column("address", exact_text(300)),
        sa.Column("heartbeat_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("gave_way", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("jobs_version", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_counters",
        sa.Column("name", exact_text(40), primary_key=True),
        sa.Column("value", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_nodes",
        sa.Column("address", exact_text(300), primary_key=True),
        sa.Column("version", exact_text(40), nullable=False),
        sa.Column("started_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("seen_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("clock_offset", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("problems", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_executors",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("app", exact_text(100), nullable=False),
        sa.Column("name", exact_text(200), nullable=False),
        sa.Column("version", exact_text(40), nullable=False),
        sa.Column("digest", exact_text(64), nullable=False),
        sa.Column("traits", LONG_TEXT, nullable=False),
        sa.Column("generation", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("slots", sa.Integer, nullable=False, server_default="0"),
        sa.Column("threads", sa.Integer, nullable=False, server_default="0"),
        sa.Column("connected", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("draining", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("joined_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("drained", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("handlers", sa.Integer, nullable=False, server_default="0"),
        sa.Column("grace", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("memo", LONG_TEXT),
    )
    steps.create_index(
        "tickwell_executors_by_name", "tickwell_executors", ["app", "name"], unique=True
    )

    steps.create_table(
        "tickwell_offerings",
        sa.Column("digest", exact_text(64), primary_key=True),
        sa.Column("handlers", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_jobs",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("app", exact_text(100), nullable=False),
        sa.Column("name", exact_text(100), nullable=False),
        sa.Column("definition", LONG_TEXT, nullable=False),
        sa.Column("declared", LONG_TEXT),
        sa.Column("overrides", LONG_TEXT),
        sa.Column("mentions", LONG_TEXT),
        sa.Column("former_names", LONG_TEXT),
        sa.Column("version", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("generation", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("paused", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("scheduled_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("ticked_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("last_tick_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("rate_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("next_tick_at", sa.BigInteger),
        sa.Column("awaited_run_id", sa.BigInteger),
        sa.Column("skip_record_id", sa.BigInteger),
        sa.Column("heir_id", sa.BigInteger),
        sa.Column("problem", LONG_TEXT),
        autoincrement=True,
        fillfactor=45,
    )
    steps.create_index("tickwell_jobs_by_name", "tickwell_jobs", ["app", "name"], unique=True)
    steps.create_index(
        "tickwell_jobs_by_version",
        "tickwell_jobs",
        ["version", "id"],
        postgresql_where="version IS NOT NULL",
    )
    steps.create_index(
        "tickwell_jobs_in_trouble",
        "tickwell_jobs",
        ["paused"],
        where="(skip_record_id IS NOT NULL OR problem IS NOT NULL)",
    )

    steps.create_table(
        "tickwell_aliases",
        sa.Column("app", exact_text(100), primary_key=True),
        sa.Column("name", exact_text(100), primary_key=True),
        sa.Column("job_id", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_job_versions",
        sa.Column("job_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("version", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_apps",
        sa.Column("name", exact_text(100), primary_key=True),
        sa.Column("paused", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("pause_new_schedules", sa.SmallInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_calendars",
        sa.Column("app", exact_text(100), primary_key=True),
        sa.Column("name", exact_text(100), primary_key=True),
        sa.Column("days", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_joins",
        sa.Column("job_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("due_at", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("parent", exact_text(201), primary_key=True),
        sa.Column("successes", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("updated_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("result", LONG_TEXT),
    )
    steps.create_index("tickwell_joins_by_age", "tickwell_joins", ["updated_at"])

    steps.create_table(
        "tickwell_runs",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("job_id", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("due_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("attempt_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
        sa.Column("snoozes", sa.Integer, nullable=False, server_default="0"),
        sa.Column("priority", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("origin", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("cancel_requested", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("lane", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("ready_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("claimed_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("size", sa.Integer, nullable=False, server_default="0"),
        sa.Column("is_successor", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("watched", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("tick_at", sa.BigInteger),
        sa.Column("expires_at", sa.BigInteger),
        sa.Column("retry_of", sa.BigInteger),
        sa.Column("whole_id", sa.BigInteger),
        sa.Column("expires_after", sa.BigInteger),
        sa.Column("unique_for", sa.BigInteger),
        sa.Column("successor_id", sa.BigInteger),
        sa.Column("arguments", LONG_TEXT, nullable=False),
        sa.Column("key", exact_text(200)),
        sa.Column("error", LONG_TEXT),
        sa.Column("context", LONG_TEXT),
        sa.Column("progress", LONG_TEXT),
    )
    steps.create_index(
        "tickwell_runs_by_expiry", "tickwell_runs", ["expires_at"], where="expires_at IS NOT NULL"
    )
    steps.create_index(
        "tickwell_runs_by_key",
        "tickwell_runs",
        ["key", "job_id", "is_successor"],
        unique=True,
        where="key IS NOT NULL",
    )
    steps.create_index(
        "tickwell_runs_by_lane",
        "tickwell_runs",
        ["lane", "ready_at", "id"],
        postgresql_where="lane IS NOT NULL",
    )
    steps.create_index(
        "tickwell_runs_by_tick",
        "tickwell_runs",
        ["tick_at", "job_id"],
        unique=True,
        where="tick_at IS NOT NULL",
    )
    steps.create_index(
        "tickwell_runs_by_whole", "tickwell_runs", ["whole_id"], where="whole_id IS NOT NULL"
    )

    steps.create_table(
        "tickwell_history",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("job_id", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("due_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("attempt_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
        sa.Column("snoozes", sa.Integer, nullable=False, server_default="0"),
        sa.Column("priority", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("origin", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("cancel_requested", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("ended_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("state", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("tick_at", sa.BigInteger),
        sa.Column("expires_at", sa.BigInteger),
        sa.Column("retry_of", sa.BigInteger),
        sa.Column("whole_id", sa.BigInteger),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("key_held_until", sa.BigInteger),
        sa.Column("retried_as", sa.BigInteger),
        sa.Column("skipped_through", sa.BigInteger),
        sa.Column("error_group", sa.BigInteger),
        sa.Column("arguments", LONG_TEXT, nullable=False),
        sa.Column("key", exact_text(200)),
        sa.Column("error", LONG_TEXT),
        sa.Column("context", LONG_TEXT),
        sa.Column("executor", exact_text(200)),
        sa.Column("result", LONG_TEXT),
    )
    steps.create_index("tickwell_history_by_age", "tickwell_history", ["state", "ended_at"])
    steps.create_index(
        "tickwell_history_by_held_key",
        "tickwell_history",
        ["key", "key_held_until"],
        where="key_held_until IS NOT NULL",
    )
    steps.create_index(
        "tickwell_history_by_job",
        "tickwell_history",
        ["job_id", "id"],
        postgresql_where="job_id IS NOT NULL",
    )
    steps.create_index(
        "tickwell_history_by_job_and_state",
        "tickwell_history",
        ["job_id", "state", "id"],
        where="state <> 3",
    )
    steps.create_index(
        "tickwell_history_by_key", "tickwell_history", ["key", "id"], where="key IS NOT NULL"
    )
    steps.create_index(
        "tickwell_history_by_state", "tickwell_history", ["state", "id"], where="state <> 3"
    )
    steps.create_index(
        "tickwell_history_by_tick",
        "tickwell_history",
        ["tick_at", "job_id"],
        where="tick_at IS NOT NULL",
    )
    steps.create_index(
        "tickwell_history_by_whole", "tickwell_history", ["whole_id"], where="whole_id IS NOT NULL"
    )

    steps.create_table(
        "tickwell_attempts",
        sa.Column("run_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("started_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("ended_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("number", sa.Integer, nullable=False, server_default="0"),
        sa.Column("outcome", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("executor", exact_text(200), nullable=False),
        sa.Column("error", LONG_TEXT),
        sa.Column("traceback", LONG_TEXT),
    )
    steps.create_index(
        "tickwell_attempts_by_loss", "tickwell_attempts", ["id"], where="outcome = 7"
    )

    steps.create_table(
        "tickwell_logs",
        sa.Column("run_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("attempt_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("text", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_rollups",
        sa.Column("span", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("app", exact_text(100), primary_key=True),
        sa.Column("at", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("succeeded", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("failed", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("cancelled", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("expired", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("skipped", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("failed_attempts", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_0", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_1", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_2", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_3", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_4", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_5", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_6", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_7", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_8", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_9", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_10", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_11", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_12", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_13", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_14", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_15", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_16", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_17", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_18", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_19", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lateness_20", sa.BigInteger, nullable=False, server_default="0"),
    )
    steps.create_index("tickwell_rollups_by_age", "tickwell_rollups", ["span", "at"])

    steps.create_table(
        "tickwell_lanes",
        sa.Column("lane", ROW_ID, primary_key=True, autoincrement=False),
    )

    steps.create_table(
        "tickwell_arrivals",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("lane", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("ready_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("run_id", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_notices",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("run_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("state", sa.SmallInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_receipts",
        sa.Column("id", exact_text(32), primary_key=True),
        sa.Column("fingerprint", exact_text(16), nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("answer", LONG_TEXT, nullable=False),
    )
    steps.create_index("tickwell_receipts_by_age", "tickwell_receipts", ["created_at"])

    steps.create_table(
        "tickwell_tokens",
        sa.Column("digest", exact_text(64), primary_key=True),
        sa.Column("name", exact_text(100), nullable=False),
        sa.Column("live_name", exact_text(100)),
        sa.Column("grants", LONG_TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("revoked_at", sa.BigInteger),
    )
    steps.create_index("tickwell_tokens_by_name", "tickwell_tokens", ["live_name"], unique=True)

    steps.create_table(
        "tickwell_users",
        sa.Column("name", exact_text(100), primary_key=True),
        sa.Column("password_hash", exact_text(200)),
        sa.Column("disabled", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("created_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("signed_in_at", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_roles",
        sa.Column("user_name", exact_text(100), primary_key=True),
        sa.Column("app", exact_text(100), primary_key=True),
        sa.Column("role", sa.SmallInteger, nullable=False, server_default="0"),
    )
    steps.create_index("tickwell_roles_by_app", "tickwell_roles", ["app"])

    steps.create_table(
        "tickwell_sessions",
        sa.Column("digest", exact_text(64), primary_key=True),
        sa.Column("user_name", exact_text(100), nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False, server_default="0"),
    )
    steps.create_index("tickwell_sessions_by_age", "tickwell_sessions", ["expires_at"])
    steps.create_index("tickwell_sessions_by_user", "tickwell_sessions", ["user_name"])

    steps.create_table(
        "tickwell_links",
        sa.Column("digest", exact_text(64), primary_key=True),
        sa.Column("user_name", exact_text(100), nullable=False),
        sa.Column("kind", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("makers_grants", LONG_TEXT, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False, server_default="0"),
    )
    steps.create_index("tickwell_links_by_age", "tickwell_links", ["expires_at"])
    steps.create_index("tickwell_links_by_user", "tickwell_links", ["user_name"])

    steps.create_table(
        "tickwell_throttles",
        sa.Column("digest", exact_text(64), primary_key=True),
        sa.Column("drained_at", sa.BigInteger, nullable=False, server_default="0"),
    )
    steps.create_index("tickwell_throttles_by_age", "tickwell_throttles", ["drained_at"])

    steps.create_table(
        "tickwell_audit",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("actor", exact_text(100), nullable=False),
        sa.Column("by_token", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("action", exact_text(100), nullable=False),
        sa.Column("app", exact_text(100), nullable=False),
        sa.Column("kind", exact_text(40), nullable=False),
        sa.Column("name", exact_text(200), nullable=False),
        sa.Column("before_json", LONG_TEXT, nullable=False),
        sa.Column("after_json", LONG_TEXT, nullable=False),
        autoincrement=True,
    )
    steps.create_index(
        "tickwell_audit_by_actor",
        "tickwell_audit",
        ["actor", "id"],
        postgresql_where="actor IS NOT NULL",
    )
    steps.create_index("tickwell_audit_by_age", "tickwell_audit", ["at"])
    steps.create_index(
        "tickwell_audit_by_app", "tickwell_audit", ["app", "id"], postgresql_where="app IS NOT NULL"
    )
    steps.create_index(
        "tickwell_audit_by_name",
        "tickwell_audit",
        ["name", "id"],
        postgresql_where="name IS NOT NULL",
    )

    steps.create_table(
        "tickwell_failures",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("job_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("number", sa.Integer, nullable=False, server_default="0"),
        sa.Column("run_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("ended_at", sa.BigInteger, nullable=False, server_default="0"),
    )

    steps.create_table(
        "tickwell_alerts",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("app", exact_text(100), nullable=False),
        sa.Column("job_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("node", exact_text(300), nullable=False),
        sa.Column("since_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("number", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("run_id", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("detail", LONG_TEXT, nullable=False),
        sa.Column("threshold", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("paused", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("clock_offset", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("opened_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("failed_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("told_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("well_since", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("closed_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("muted", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("dismissed", sa.SmallInteger, nullable=False, server_default="0"),
    )
    steps.create_index(
        "tickwell_alerts_by_closing",
        "tickwell_alerts",
        ["closed_at", "id"],
        postgresql_where="closed_at IS NOT NULL",
    )
    steps.create_index("tickwell_alerts_by_job", "tickwell_alerts", ["job_id", "closed_at"])

    steps.create_table(
        "tickwell_alert_rules",
        sa.Column("app", exact_text(100), primary_key=True),
        sa.Column("job_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("rule", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_alert_channels",
        sa.Column("name", exact_text(100), primary_key=True),
        sa.Column("url", LONG_TEXT, nullable=False),
        sa.Column("service", LONG_TEXT, nullable=False),
        sa.Column("address", LONG_TEXT, nullable=False),
        sa.Column("email", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("only_when_named", sa.SmallInteger, nullable=False, server_default="0"),
        sa.Column("last_sent_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("last_error_at", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("last_error", LONG_TEXT, nullable=False),
    )

    steps.create_table(
        "tickwell_alert_news",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("channel", exact_text(100), nullable=False),
        sa.Column("email", exact_text(254), nullable=False),
        sa.Column("alert_id", sa.BigInteger, nullable=False, server_default="0"),
        autoincrement=True,
    )
    steps.create_index("tickwell_alert_news_by_alert", "tickwell_alert_news", ["alert_id"])
    steps.create_index(
        "tickwell_alert_news_by_recipient",
        "tickwell_alert_news",
        ["channel", "email", "id"],
        postgresql_where="channel IS NOT NULL",
    )

    # A claim gives each run a second entry, which would otherwise split every page.
    steps.leave_room_in_primary_key("tickwell_runs", 48)
    steps.create_counter("next_id")
    steps.create_counter("epoch")
    steps.require_release("0.1.0")
