"""The outbox's tables. `tickwell.outbox.sqlalchemy.tables` has the same."""

from django.db import models

from tickwell.outbox.store import ENTRIES_TABLE, LEASES_TABLE
from tickwell.values.limits import NAME_LENGTH


class OutboxEntry(models.Model):
    id = models.BigAutoField(primary_key=True)
    app = models.CharField(max_length=NAME_LENGTH)
    line = models.CharField(max_length=32)
    action = models.CharField(max_length=16)
    body = models.TextField()
    retry_at_us = models.BigIntegerField()
    refusals = models.IntegerField()
    error = models.TextField()

    class Meta:
        db_table = ENTRIES_TABLE
        default_permissions = ()
        indexes = (
            models.Index(name="tickwell_outbox_ready", fields=["app", "retry_at_us", "id"]),
            models.Index(name="tickwell_outbox_line", fields=["line", "id"]),
        )


class OutboxLease(models.Model):
    app = models.CharField(max_length=NAME_LENGTH, primary_key=True)
    holder = models.CharField(max_length=200)
    until_us = models.BigIntegerField()

    class Meta:
        db_table = LEASES_TABLE
        default_permissions = ()
