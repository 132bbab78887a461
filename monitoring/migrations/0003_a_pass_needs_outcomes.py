"""Health is worked out, not governed, so the stored states can be brought into line with the new rule."""

from typing import Any

from django.db import migrations
from django.utils import timezone

OF_OUTCOMES = ("auc", "brier", "observed_expected", "rmse", "mae")


def judges_outcomes(check: Any) -> bool:
    return check.kind in ("calibration", "performance") or check.parameters.get("statistic") in OF_OUTCOMES


def revise_health(apps: Any, schema_editor: Any) -> None:
    checks = apps.get_model("monitoring", "Check").objects.filter(enabled=True)
    versions = apps.get_model("registry", "Version").objects
    for feed in apps.get_model("monitoring", "Feed").objects.filter(version__health="pass"):
        predicts = any(column.get("role") in ("prediction", "class_probability") for column in feed.layout["columns"])
        if predicts and not any(map(judges_outcomes, checks.filter(version=feed.version_id))):
            versions.filter(pk=feed.version_id).update(health="inconclusive")
    # The methods have changed, so each check's newest period is judged again at once.
    checks.update(due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0002_inconclusive_and_quarters"), ("registry", "0005_inconclusive")]

    operations = [migrations.RunPython(revise_health, migrations.RunPython.noop)]
