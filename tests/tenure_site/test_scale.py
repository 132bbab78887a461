"""No page or list asks the database more for more models, and no tick for more history."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from registry.models import PredictiveModel
from registry.models.reminders import SummaryMark
from tenure_core.jobs.runner import tick
from tenure_site.urls import router
from tests.support import audits
from tests.support.cast import work
from tests.support.crowd import multiply
from tests.support.furnished import furnish

MOST_QUERIES = {"/": 45, "/registry/predictivemodel/": 25, "/models/loan-default/v1/": 120, "tick": 45}
MOST_FOR_A_LIST = 12
# A full page costs one more query, to count the rest.
LISTS = [f"/api/v1/{prefix}/?page_size=500" for prefix, viewset, _ in router.registry if hasattr(viewset, "list")]


def test_query_counts_are_the_same_for_three_models_as_for_nine(cast, model, browse, monkeypatch):
    audits.skip_typesetting(monkeypatch)
    furnish(cast, model)
    client = browse(cast.admin)

    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert (
                tick(["run-pdfs", "prune-broker", "verify-ledger"]) == []
                if address == "tick"
                else client.get(address).status_code == 200
            )
        return len(queries)

    def counts(first, last):
        multiply(first, last)
        # The copies came by way of no ledger entry, and some have work to be done.
        SummaryMark.objects.all().delete()
        work()
        return {address: count(address) and count(address) for address in (*MOST_QUERIES, *LISTS)}

    few, many = counts(1, 2), counts(3, 8)
    assert PredictiveModel.objects.count() == 9
    assert {address: (few[address], count) for address, count in many.items() if count != few[address]} == {}
    limits = dict.fromkeys(LISTS, MOST_FOR_A_LIST) | MOST_QUERIES
    assert {address: count for address, count in many.items() if count > limits[address]} == {}
