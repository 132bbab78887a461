"""A check's key starts as its name, so agreements that were signed with names stay as they are."""

from typing import Any

from django.db import migrations, models


def key_by_name(apps: Any, schema_editor: Any) -> None:
    apps.get_model("monitoring", "Check").objects.update(key=models.F("name"))


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0009_conclusions")]

    operations = [
        migrations.AddField("check", "key", models.CharField(default="", max_length=300), preserve_default=False),
        migrations.RunPython(key_by_name, migrations.RunPython.noop),
    ]
