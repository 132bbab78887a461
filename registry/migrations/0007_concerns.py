import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0006_alarms_by_key"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Concern",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=60)),
                ("key", models.TextField()),
                ("record_type", models.CharField(max_length=100)),
                ("record_id", models.BigIntegerField(null=True)),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(0, "Grave"), (1, "Wrong"), (2, "Missing"), (3, "Caution"), (4, "Note")]
                    ),
                ),
                ("urgency", models.IntegerField()),
                ("due_on", models.DateField(null=True)),
                ("since", models.DateField(null=True)),
                ("facts", models.JSONField()),
                ("link", models.TextField()),
                ("scope", models.CharField(max_length=10)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.predictivemodel"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConcernMark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scope", models.CharField(max_length=10)),
                ("basis", models.CharField(max_length=16)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.predictivemodel",
                    ),
                ),
            ],
        ),
        migrations.DeleteModel(
            name="SummaryMark",
        ),
        migrations.DeleteModel(
            name="DueSummary",
        ),
        migrations.DeleteModel(
            name="RememberedAnswer",
        ),
        migrations.DeleteModel(
            name="RiskSummary",
        ),
        migrations.AddIndex(
            model_name="concern",
            index=models.Index(fields=["due_on", "key"], name="registry_co_due_on_683bac_idx"),
        ),
        migrations.AddIndex(
            model_name="concern",
            index=models.Index(fields=["code", "urgency"], name="registry_co_code_461dfc_idx"),
        ),
        migrations.AddConstraint(
            model_name="concernmark",
            constraint=models.UniqueConstraint(fields=("model", "scope"), name="one_concern_mark"),
        ),
    ]
