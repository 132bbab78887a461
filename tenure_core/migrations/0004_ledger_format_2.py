from collections import defaultdict
from typing import Any

from django.db import migrations, models

from tenure.sealing.chain import ATTESTATION_TYPE, extend_strand, head_digest
from tenure_core.ledger.appending import append
from tenure_core.models.governed import plain

NAME = "tenure_core.0004_ledger_format_2"
MESSAGE = "Ledger entries cannot be changed or deleted"
KEPT = ("sequence", "previous", "body_digest", "digest", "at", "actor_id", "subject_id", "record_type", "record_id")
OLD, NEW = (", ".join(f"{row}.{column}" for column in KEPT) for row in ("OLD", "NEW"))
# Only the body may change, and only by naming the entry that is about to be written, which must vouch for it.
IS_STRIKE = "COALESCE(NEW.struck_by, 0) = (SELECT sequence + 1 FROM tenure_core_head)"
TRIGGERS = {
    "sqlite": [
        "DROP TRIGGER ledger_refuses_update",
        "CREATE TRIGGER ledger_refuses_update BEFORE UPDATE ON tenure_core_entry "
        f"WHEN ({OLD}) IS NOT ({NEW}) OR NOT ({IS_STRIKE}) BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END",
    ],
    "postgresql": [
        "DROP TRIGGER ledger_refuses ON tenure_core_entry",
        "CREATE TRIGGER ledger_refuses BEFORE DELETE OR TRUNCATE ON tenure_core_entry "
        "FOR EACH STATEMENT EXECUTE FUNCTION ledger_refuses()",
        "CREATE FUNCTION ledger_refuses_update() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"IF ({OLD}) IS DISTINCT FROM ({NEW}) OR NOT ({IS_STRIKE}) THEN RAISE '{MESSAGE}'; END IF; RETURN NEW; END $$",
        "CREATE TRIGGER ledger_refuses_update BEFORE UPDATE ON tenure_core_entry "
        "FOR EACH ROW EXECUTE FUNCTION ledger_refuses_update()",
    ],
}


def let_strikes_through(apps: Any, schema_editor: Any) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def attest_histories(apps: Any, schema_editor: Any) -> None:
    """No head was kept while these entries were written, so each model's history gains an entry that says so."""
    strands: dict[int, dict[str, str]] = defaultdict(dict)
    entries = apps.get_model("tenure_core", "Entry").objects.exclude(subject_id=None).order_by("sequence")
    columns = entries.values_list("subject_id", "record_type", "sequence", "at", "digest")
    for model, record_type, sequence, at, digest in columns.iterator():
        extend_strand(strands[model], record_type, sequence, plain(at), digest)
    for model, own in sorted(strands.items()):
        head = head_digest(model, own)
        apps.get_model("tenure_core", "ModelHead").objects.create(pk=model, strands=own, digest=head)
        about: dict[str, Any] = {"record_type": ATTESTATION_TYPE, "record_id": model, "subject_id": model}
        append(apps, "history_attested", **about, state={"head": head}, migration=NAME)


class Migration(migrations.Migration):
    dependencies = [("tenure_core", "0003_receipt_address")]
    operations = [
        migrations.CreateModel(
            name="ModelHead",
            fields=[
                ("subject_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("strands", models.JSONField(default=dict)),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField("entry", "struck_by", models.BigIntegerField(null=True)),
        migrations.AddField("signature", "entries", models.JSONField(blank=True, default=list)),
        migrations.RunPython(let_strikes_through),
        migrations.RunPython(attest_histories),
    ]
