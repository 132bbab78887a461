"""CPU seconds for a large import, and for the list, export and as-of view beside a long ledger."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.throwaway import Site, throwaway_site

OTHER_ENTRIES = 500_000


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"{what}: {time.process_time() - started:.2f}", flush=True)


def measure(site: Site) -> None:
    from django.db import connection
    from django.test import Client

    from registry.bulk.services import reassign_models
    from registry.importing.plan import MOST_WRITTEN, plan_import
    from registry.importing.services import import_models
    from registry.models import PredictiveModel
    from tenure_core.importing.mapping import Choices
    from tenure_core.importing.sheet import read_sheet
    from tenure_core.models import Head
    from tenure_core.services import add_team
    from tenure_core.uploads import Upload

    admin = site.admin
    rows = (f"Model {n},live,high,2025-01-01,Model {n // 2},Feed {n % 20},{n}" for n in range(1, MOST_WRITTEN))
    file = site.folder / "models.csv"
    file.write_text("name,stage,tier,last review,depends on,data sources,Cost\nModel 0,,,,,,\n" + "\n".join(rows))
    with timed(f"Plan {MOST_WRITTEN:,} rows"):
        plan = plan_import(admin, read_sheet(Upload(file, file.name), ()), Choices())
    with timed("Save them"):
        import_models(admin, plan)
    with timed("Reassign them"):
        reassign_models(admin, PredictiveModel.objects.all(), "Timing", team=add_team(admin, {"name": "Other"}))

    # Stand-ins for years of runs. They break the chain, which nothing here verifies.
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %s) "
            "INSERT INTO tenure_core_entry (sequence, previous, body_digest, digest, body, at, subject_id, "
            "record_type, record_id) SELECT n + %s, '', '', '', '{}', '2020-01-01', n %% %s, 'monitoring.run', n "
            "FROM numbers",
            [OTHER_ENTRIES, Head.objects.get().sequence, MOST_WRITTEN],
        )
    client = Client(headers={"host": "localhost"})
    client.force_login(admin)
    models = "/registry/predictivemodel/"
    client.get(models)
    for address in (models, f"{models}?q=model+17", f"{models}?export=xlsx", "/inventory/as-of/"):
        with timed(address):
            assert client.get(address).status_code == 200


if __name__ == "__main__":
    with throwaway_site() as site:
        measure(site)
