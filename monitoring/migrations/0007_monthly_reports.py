import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenure_core.models.governed


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0006_a_source_starts_at_a_moment"),
        ("registry", "0005_inconclusive"),
    ]

    operations = [
        migrations.CreateModel(
            name="MonthlyReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("month", models.DateField()),
                ("pdf", tenure_core.models.governed.StoredFileField(blank=True, db_index=True, max_length=64)),
                ("drawn_from", models.CharField(blank=True, max_length=64)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.RemoveIndex(
            model_name="run",
            name="runs_without_pdf",
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["verdict", "state", "pdf"], name="alarms_without_pdf"),
        ),
        migrations.AddField(
            model_name="monthlyreport",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.version"
            ),
        ),
        migrations.AddConstraint(
            model_name="monthlyreport",
            constraint=models.UniqueConstraint(fields=("version", "month"), name="one_report_per_month"),
        ),
    ]
