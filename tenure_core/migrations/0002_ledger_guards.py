from typing import Any

from django.db import migrations

MESSAGE = "Ledger entries cannot be changed or deleted"
# SQLite drops a table's triggers when a migration rebuilds it, so one that alters the entry table must add them again.
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER ledger_refuses_{event.lower()} BEFORE {event} ON tenure_core_entry "
        f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
        for event in ("UPDATE", "DELETE")
    ],
    "postgresql": [
        f"CREATE FUNCTION ledger_refuses() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '{MESSAGE}'; END $$",
        "CREATE TRIGGER ledger_refuses BEFORE UPDATE OR DELETE OR TRUNCATE ON tenure_core_entry "
        "FOR EACH STATEMENT EXECUTE FUNCTION ledger_refuses()",
    ],
}


def start_ledger(apps: Any, schema_editor: Any) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)
    apps.get_model("tenure_core", "Head").objects.create()


class Migration(migrations.Migration):
    dependencies = [("tenure_core", "0001_initial")]
    operations = [migrations.RunPython(start_ledger)]
