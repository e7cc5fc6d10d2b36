"""Alembic's entry point. `store/migration.py` sets it up."""

from alembic import context

context.configure(**context.config.attributes["settings"])
with context.begin_transaction():
    context.run_migrations()
