import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenure_core", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("title", models.CharField(max_length=300)),
                ("description", models.TextField(blank=True)),
                (
                    "severity",
                    models.CharField(
                        choices=[("high", "High"), ("medium", "Medium"), ("low", "Low")],
                        default="medium",
                        max_length=10,
                    ),
                ),
                ("due_on", models.DateField(verbose_name="due")),
                ("source", models.CharField(blank=True, max_length=100)),
                ("guards", models.JSONField(blank=True, default=list)),
                ("closed_at", models.DateTimeField(blank=True, null=True, verbose_name="closed")),
                ("closed_by_owner", models.BooleanField(default=False, verbose_name="self-approved")),
                ("resolution", models.TextField(blank=True)),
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
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="FindingNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("heading", models.CharField(blank=True, max_length=300)),
                ("text", models.TextField()),
                ("link", models.CharField(blank=True, max_length=300)),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="registry.finding"
                    ),
                ),
            ],
            options={
                "verbose_name": "note on finding",
                "ordering": ["pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="PredictiveModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "key",
                    models.CharField(
                        error_messages={"unique": "That key is taken."},
                        max_length=80,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9][a-z0-9_-]*\\Z", "Use lower-case letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                (
                    "purpose",
                    models.TextField(blank=True, help_text="What it predicts, and which decision that informs."),
                ),
                (
                    "tier",
                    models.CharField(
                        blank=True,
                        choices=[("high", "High"), ("medium", "Medium"), ("low", "Low")],
                        max_length=10,
                        verbose_name="risk tier",
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[("in_house", "Built in house"), ("vendor", "From a vendor")],
                        default="in_house",
                        max_length=10,
                    ),
                ),
                (
                    "developer",
                    models.CharField(blank=True, help_text="The team or vendor that built it.", max_length=300),
                ),
                ("approved_uses", models.TextField(blank=True)),
                ("limitations", models.TextField(blank=True, help_text="Where it is known or suspected not to work.")),
                ("next_review_on", models.DateField(blank=True, db_index=True, null=True, verbose_name="next review")),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Receives its alarms and reminders.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        help_text="Only this team can see the model.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenure_core.team",
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["name", "pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "health",
                    models.CharField(
                        choices=[
                            ("fail", "Fail"),
                            ("error", "Error"),
                            ("stale", "Stale"),
                            ("insufficient", "Insufficient"),
                            ("warn", "Warn"),
                            ("waiting", "Waiting"),
                            ("unmonitored", "Not monitored"),
                            ("pass", "Pass"),
                        ],
                        default="unmonitored",
                        editable=False,
                        max_length=15,
                    ),
                ),
                ("health_expires_at", models.DateTimeField(editable=False, null=True)),
                ("number", models.PositiveIntegerField()),
                (
                    "description",
                    models.TextField(
                        blank=True, help_text="Method, training data, what changed.", verbose_name="about this version"
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("development", "In development"),
                            ("validation", "In validation"),
                            ("approved", "Approved"),
                            ("live", "Live"),
                            ("suspended", "Suspended"),
                            ("retired", "Retired"),
                        ],
                        default="development",
                        max_length=15,
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="registry.predictivemodel",
                    ),
                ),
            ],
            options={
                "ordering": ["model_id", "-number"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="StageChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "from_stage",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("development", "In development"),
                            ("validation", "In validation"),
                            ("approved", "Approved"),
                            ("live", "Live"),
                            ("suspended", "Suspended"),
                            ("retired", "Retired"),
                        ],
                        max_length=15,
                    ),
                ),
                (
                    "to_stage",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("development", "In development"),
                            ("validation", "In validation"),
                            ("approved", "Approved"),
                            ("live", "Live"),
                            ("suspended", "Suspended"),
                            ("retired", "Retired"),
                        ],
                        max_length=15,
                    ),
                ),
                ("reason", models.TextField()),
                ("outstanding", models.JSONField(blank=True, default=list)),
                (
                    "moved_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="stage_changes", to="registry.version"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Retirement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("reason", models.TextField()),
                (
                    "options_weighed",
                    models.TextField(blank=True, help_text="Why recalibrating, retraining or restricting will not do."),
                ),
                (
                    "replacement",
                    models.CharField(blank=True, help_text="The model or process that takes over.", max_length=300),
                ),
                ("last_day", models.DateField(verbose_name="last day of use")),
                ("informed", models.TextField(blank=True, verbose_name="who was told")),
                (
                    "keep_years",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="years to keep the records",
                    ),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="retirements",
                        to="registry.predictivemodel",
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
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.version",
                        verbose_name="what is retired",
                    ),
                ),
            ],
            options={
                "verbose_name": "retirement decision",
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="predictivemodel",
            name="leading_version",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="registry.version",
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="findings", to="registry.version"
            ),
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("carry_on", "Carry on"),
                            ("recalibrate", "Recalibrate"),
                            ("retrain", "Retrain"),
                            ("suspend", "Suspend"),
                        ],
                        max_length=15,
                        verbose_name="decision",
                    ),
                ),
                ("rationale", models.TextField(help_text="The evidence weighed, and why it leads here.")),
                (
                    "completes_review",
                    models.BooleanField(
                        default=False,
                        help_text="The next one is then counted from today.",
                        verbose_name="this completes the periodic review",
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
                    "finding",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="registry.finding",
                        verbose_name="answers the finding",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="registry.version"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Agreement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "review_months",
                    models.PositiveSmallIntegerField(
                        default=12,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(60),
                        ],
                        verbose_name="months between reviews",
                    ),
                ),
                (
                    "first_review_on",
                    models.DateField(
                        blank=True,
                        help_text="Leave empty to count the interval from today.",
                        verbose_name="first review",
                    ),
                ),
                (
                    "retrain_when",
                    models.TextField(help_text="The calendar dates, checks or limits that call for retraining."),
                ),
                (
                    "allowed_changes",
                    models.TextField(blank=True, help_text="What retraining may change without a new audit."),
                ),
                (
                    "acceptance_criteria",
                    models.TextField(blank=True, help_text="What a retrained version must show before release."),
                ),
                (
                    "rollback",
                    models.TextField(blank=True, help_text="What happens if the new version turns out worse."),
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
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agreements",
                        to="registry.predictivemodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "retraining agreement",
                "ordering": ["model_id", "-number"],
                "abstract": False,
                "base_manager_name": "objects",
                "constraints": [models.UniqueConstraint(fields=("model", "number"), name="one_agreement_per_number")],
            },
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("model", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stage", "live")), fields=("model",), name="one_live_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None), models.Q(("source", ""), _negated=True)),
                fields=("source",),
                name="one_open_finding_per_source",
            ),
        ),
    ]
