"""No page or list asks the database more for more models, and no tick for more history."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from registry.models import PredictiveModel
from tenure_core.api.paging import COUNTED_AHEAD
from tenure_core.jobs.runner import tick
from tenure_core.models import Job
from tenure_site.urls import router
from tests.support import audits
from tests.support.cast import work
from tests.support.crowd import kinds_fetched, multiply
from tests.support.furnished import furnish

MOST_QUERIES = {"/": 45, "/registry/predictivemodel/": 35, "/models/loan-default/v1/": 40, "tick": 40}
MOST_QUERIES |= {"/work/": 20, "/due/": 16, "/api/v1/waiting/": 16, "/api/v1/dashboard/": 28}
# An audit comes whole, and two of its queries read the words that its pins quote.
MOST_QUERIES |= {"/api/v1/audits/": 13}
MOST_FOR_A_LIST = 12
LISTS = [f"/api/v1/{prefix}/" for prefix, viewset, _ in router.registry if hasattr(viewset, "list")]


def test_query_counts_are_the_same_for_three_models_as_for_nine(cast, model, browse, monkeypatch):
    audits.skip_typesetting(monkeypatch)
    furnish(cast, model)
    client = browse(cast.admin)

    def count(address):
        if address != "tick":
            client.get(address)
        with CaptureQueriesContext(connection) as queries:
            assert (
                tick(["run-pdfs", "month-pdfs", "prune-broker", "verify-ledger"]) == []
                if address == "tick"
                else client.get(address).status_code == 200
            )
        # A page that has filled up asks once more, to count the rest.
        asked = len(queries) - any(f"LIMIT {COUNTED_AHEAD + 1}" in query["sql"] for query in queries)
        assert asked <= MOST_QUERIES.get(address, MOST_FOR_A_LIST), address
        return asked - kinds_fetched(queries)

    def counts(first, last):
        multiply(first, last)
        # The copies came by way of no ledger entry, so the worker has to be told to look.
        Job.objects.filter(kind="reminders").delete()
        work()
        return {address: count(address) for address in (*MOST_QUERIES, *LISTS)}

    few, many = counts(1, 2), counts(3, 8)
    assert PredictiveModel.objects.count() == 9
    assert {address: (few[address], count) for address, count in many.items() if count != few[address]} == {}
