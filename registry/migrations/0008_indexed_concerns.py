from django.db import migrations, models

IS_DUE = ~models.Q(group="")
IS_TASK = models.Q(priority__isnull=False)


class Migration(migrations.Migration):
    dependencies = [("registry", "0007_concerns")]

    operations = [
        # Every concern is found again, with the new fields.
        migrations.RunSQL(["DELETE FROM registry_concernmark", "DELETE FROM registry_concern"], migrations.RunSQL.noop),
        migrations.AddField(
            "concern",
            "team",
            models.ForeignKey("tenure_core.team", models.PROTECT, related_name="+", db_index=False),
        ),
        migrations.AddField("concern", "group", models.CharField(default="", max_length=60)),
        migrations.AddField("concern", "priority", models.IntegerField(null=True)),
        migrations.AddIndex(
            "concern",
            models.Index("team", "due_on", "key", "group", "owner", "model", condition=IS_DUE, name="concerns_due"),
        ),
        migrations.AddIndex(
            "concern",
            models.Index("priority", "due_on", "since", "model", "key", condition=IS_TASK, name="concerns_to_do"),
        ),
        migrations.AddIndex(
            "concernmark", models.Index(fields=["scope", "basis"], name="registry_co_scope_20222b_idx")
        ),
        migrations.AddIndex("concernmark", models.Index(fields=["expires_at"], name="registry_co_expires_986498_idx")),
    ]
