"""Ties stored alarms to their results, and takes all that has happened so far as told. Only working fields change."""

import re
from typing import Any

from django.db import migrations, models
from django.db.models import Max
from django.utils import timezone

# Until now an alarm knew its result only by its address.
ADDRESS = re.compile(r".*/(runs|assessments)/(\d+)/")
RECORD_NAMES = {"runs": "monitoring.run", "assessments": "diagnostics.assessment"}


def tie_alarms(apps: Any, schema_editor: Any) -> None:
    notes = apps.get_model("registry", "FindingNote").objects
    runs = apps.get_model("monitoring", "Run").objects
    for pk, link in list(notes.filter(author=None).values_list("pk", "link")):
        if not (found := ADDRESS.fullmatch(link)):
            continue
        results = [int(found[2])]
        if found[1] == "runs" and (run := runs.filter(pk=results[0], verdict="fail").first()):
            # A period that was judged again and still failed got no second alarm.
            again = runs.filter(of_check=run.of_check_id, period_key=run.period_key, state="current", verdict="fail")
            results += again.exclude(pk=run.pk).values_list("pk", flat=True)
        notes.filter(pk=pk).update(result_type=RECORD_NAMES[found[1]], result_id=results[0], results=results)


def take_as_told(apps: Any, schema_editor: Any) -> None:
    checks = apps.get_model("monitoring", "Check").objects
    runs = apps.get_model("monitoring", "Run").objects
    last = apps.get_model("tenure_core", "Entry").objects.aggregate(last=Max("sequence"))["last"]
    checks.update(concluded_through=last or 0, due_at=timezone.now())
    # Neither is trouble in itself, so what people last heard of is the result before.
    for pk, told in list(
        checks.filter(told_health__in=("insufficient", "inconclusive")).values_list("pk", "told_health")
    ):
        settled = runs.filter(of_check=pk, state="current", verdict__in=("pass", "warn", "fail"))
        before = settled.order_by("-starts_at").values_list("verdict", flat=True).first() or "pass"
        if told == "insufficient":
            checks.filter(pk=pk).update(told_health=before, told_of_silence=True)
        elif before == "pass":
            checks.filter(pk=pk).update(told_health=before)


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0008_cohorts"),
        ("registry", "0006_alarms_by_key"),
        ("tenure_core", "0005_messages_quote_by_key"),
    ]

    operations = [
        migrations.RemoveField(model_name="check", name="told_at"),
        migrations.AddField(model_name="check", name="concluded_through", field=models.BigIntegerField(default=0)),
        migrations.AddField(model_name="check", name="told_of_silence", field=models.BooleanField(default=False)),
        migrations.RunPython(tie_alarms, migrations.RunPython.noop),
        migrations.RunPython(take_as_told, migrations.RunPython.noop),
    ]
