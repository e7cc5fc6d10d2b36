from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="OutboxEntry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("app", models.CharField(max_length=100)),
                ("line", models.CharField(max_length=32)),
                ("action", models.CharField(max_length=16)),
                ("body", models.TextField()),
                ("retry_at_us", models.BigIntegerField()),
                ("refusals", models.IntegerField()),
                ("error", models.TextField()),
            ],
            options={
                "db_table": "tickwell_outbox",
                "default_permissions": (),
                "indexes": [
                    models.Index(name="tickwell_outbox_ready", fields=["app", "retry_at_us", "id"]),
                    models.Index(name="tickwell_outbox_line", fields=["line", "id"]),
                ],
            },
        ),
        migrations.CreateModel(
            name="OutboxLease",
            fields=[
                ("app", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("holder", models.CharField(max_length=200)),
                ("until_us", models.BigIntegerField()),
            ],
            options={"db_table": "tickwell_outbox_lease", "default_permissions": ()},
        ),
    )
