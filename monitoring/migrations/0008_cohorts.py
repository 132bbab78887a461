"""The worker fills in the cohorts, and the seals of the runs that stand."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def requeue_checks(apps: Any, schema_editor: Any) -> None:
    """A job's target was a check, and is now its version."""
    apps.get_model("tenure_core", "Job").objects.filter(kind="check").delete()
    apps.get_model("monitoring", "Check").objects.update(due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0007_monthly_reports"),
        ("registry", "0005_inconclusive"),
        ("tenure_core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cohort",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField(null=True)),
                ("count", models.PositiveBigIntegerField()),
                ("first_at", models.DateTimeField(null=True)),
                ("last_at", models.DateTimeField(null=True)),
                ("layers", models.JSONField()),
                ("prints", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["batch_id", "day"],
            },
        ),
        migrations.RemoveField(
            model_name="dataset",
            name="matched",
        ),
        migrations.AddField(
            model_name="dataset",
            name="counts",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="seal",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["of_check", "period_key"], name="monitoring__of_chec_5883ad_idx"),
        ),
        migrations.AddField(
            model_name="cohort",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="monitoring.dataset"
            ),
        ),
        migrations.AddField(
            model_name="cohort",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.version"
            ),
        ),
        migrations.DeleteModel(
            name="Match",
        ),
        migrations.AddIndex(
            model_name="cohort",
            index=models.Index(fields=["version", "day"], name="monitoring__version_4ff479_idx"),
        ),
        migrations.RunPython(requeue_checks, migrations.RunPython.noop),
    ]
