import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenure_core.models.governed


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("monitoring", "0001_initial"),
        ("registry", "0001_initial"),
        ("tenure_core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="GuardRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("file", tenure_core.models.governed.StoredFileField(db_index=True, max_length=64)),
                ("limits", models.JSONField()),
                ("wording", models.JSONField()),
                ("make_up", models.JSONField(blank=True, default=dict, verbose_name="fitted to")),
                ("reason", models.TextField(blank=True, verbose_name="reason for the revision")),
                ("discarded", models.BooleanField(default=False)),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="monitoring.dataset",
                        verbose_name="fitted on",
                    ),
                ),
                (
                    "signature",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenure_core.signature",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.version"
                    ),
                ),
            ],
            options={
                "verbose_name": "guard",
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
                "constraints": [
                    models.UniqueConstraint(fields=("version", "number"), name="one_guard_per_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("discarded", False), ("signature", None)),
                        fields=("version",),
                        name="one_draft_guard",
                    ),
                ],
            },
        ),
    ]
