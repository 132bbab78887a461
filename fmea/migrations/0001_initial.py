import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("monitoring", "0001_initial"),
        ("registry", "0001_initial"),
        ("tenure_core", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FailureMode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("step", models.CharField(blank=True, max_length=200)),
                ("failure_mode", models.TextField()),
                ("effect", models.TextField(blank=True)),
                (
                    "severity",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1, "A rating is a whole number from 1 to 10."),
                            django.core.validators.MaxValueValidator(10, "A rating is a whole number from 1 to 10."),
                        ],
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("prevention", models.TextField(blank=True, verbose_name="prevention control")),
                (
                    "occurrence",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1, "A rating is a whole number from 1 to 10."),
                            django.core.validators.MaxValueValidator(10, "A rating is a whole number from 1 to 10."),
                        ],
                    ),
                ),
                ("detection_control", models.TextField(blank=True)),
                (
                    "detection",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1, "A rating is a whole number from 1 to 10."),
                            django.core.validators.MaxValueValidator(10, "A rating is a whole number from 1 to 10."),
                        ],
                    ),
                ),
                ("action", models.TextField(blank=True)),
                ("action_due_on", models.DateField(blank=True, null=True, verbose_name="target date")),
                ("removed", models.BooleanField(default=False)),
                (
                    "action_owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Control",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "watched",
                    models.CharField(
                        blank=True,
                        help_text="What a person looks at, if no check does.",
                        max_length=300,
                        verbose_name="manual control",
                    ),
                ),
                (
                    "limit",
                    models.CharField(
                        blank=True, help_text="For a manual control. A check has its own limits.", max_length=300
                    ),
                ),
                (
                    "frequency",
                    models.CharField(
                        blank=True, help_text="For a manual control, such as “every quarter”.", max_length=100
                    ),
                ),
                (
                    "reaction",
                    models.TextField(
                        help_text="What is done, and by whom, when the limit is crossed.",
                        verbose_name="agreed reaction",
                    ),
                ),
                ("removed", models.BooleanField(default=False, verbose_name="remove this control")),
                (
                    "by_check",
                    models.ForeignKey(
                        blank=True,
                        help_text="When it fails, the finding names this failure mode and the reaction below.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="monitoring.check",
                        verbose_name="check",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Told of the finding, beside the model’s owner.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "failure_mode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="fmea.failuremode"
                    ),
                ),
            ],
            options={
                "ordering": ["failure_mode_id", "pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ActionClosure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("action_key", models.CharField(max_length=64, unique=True)),
                (
                    "outcome",
                    models.CharField(choices=[("done", "Done"), ("dropped", "Dropped")], default="done", max_length=10),
                ),
                ("note", models.TextField(help_text="What was done, or why it is no longer needed.")),
                (
                    "closed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "failure_mode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="fmea.failuremode"
                    ),
                ),
            ],
            options={
                "verbose_name": "end of an FMEA action",
                "ordering": ["pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Worksheet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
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
                "verbose_name": "FMEA worksheet",
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="failuremode",
            name="worksheet",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="failure_modes", to="fmea.worksheet"
            ),
        ),
        migrations.AddConstraint(
            model_name="worksheet",
            constraint=models.UniqueConstraint(fields=("version", "number"), name="one_worksheet_per_number"),
        ),
    ]
