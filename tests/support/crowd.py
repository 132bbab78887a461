"""Makes many models of one, in SQL. The copies' ledger entries are filler, so the ledger no longer verifies."""

import re

from django.db import connection, transaction
from django.db.models import Max

from registry.models import PredictiveModel
from tenure_core.models import Entry
from tenure_core.models.governed import governed_models

# Above every id of the original, so that copy number n of a row has its id plus n times this.
STRIDE = 1000
TOLD_APART = {("PredictiveModel", "name"), ("Finding", "source"), ("FailureMode", "action_identity")}


def kinds_fetched(queries):
    """A list's words cost one query for each kind of record in it, whichever kinds happen to fill its page."""
    return len({each[1] for query in queries if (each := re.search(r'WHERE "(\w+)"\."id" IN \(\d', query["sql"]))})


def numbers(first, last):
    return f"WITH RECURSIVE numbers(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})"


def copy_rows(model, first, last, changed, where="TRUE"):
    """`changed` has SQL for some columns, in which `n` is the number of the copy."""
    columns = [field.column for field in model._meta.concrete_fields]
    names, values = (
        ", ".join(f'"{name}"' for name in columns),
        ", ".join(changed.get(name, f'"{name}"') for name in columns),
    )
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"{numbers(first, last)} INSERT INTO {table} ({names}) SELECT {values} FROM numbers, {table} WHERE {where}"
        )


@transaction.atomic
def multiply(first, last, **varied):
    """Adds copies `first` to `last` of the only model. `varied` has more SQL for columns, by a record type's name."""
    original = PredictiveModel.objects.order_by("pk").first()
    copied = [model for model in governed_models() if model.subject_path is not None]
    copied += [model for model in governed_models() if model._meta.model_name == "signature" and model not in copied]
    for model in copied:
        lowest = model.objects.order_by("pk").values_list("pk", flat=True).first()
        if lowest is None:
            continue
        changed = {"subject_id": f"subject_id + n * {STRIDE}"}
        for field in model._meta.concrete_fields:
            if field.primary_key or field.related_model in copied:
                changed[field.column] = f'"{field.column}" + n * {STRIDE}'
            elif field.unique or (model.__name__, field.name) in TOLD_APART:
                changed[field.column] = f"""COALESCE(NULLIF(substr("{field.column}", 1, 50), '') || '-' || n, '')"""
        copy_rows(model, first, last, changed | varied.get(model.__name__, {}), f"id < {lowest + STRIDE - 1}")
    length = Entry.objects.aggregate(last=Max("sequence"))["last"] + 1
    filler = {"sequence": f"sequence - (n + 1) * {length}", "previous": "''", "digest": "''", "body_digest": "''"}
    filler |= {name: f"{name} + n * {STRIDE}" for name in ("subject_id", "record_id")}
    copy_rows(Entry, first, last, filler | varied.get("Entry", {}), f"subject_id = {original.pk} AND sequence > 0")
