"""A table that the client leaves in its engine."""

import ibis
import pytest

from tenure import Refused
from tenure.warehouse import extracting
from tests.support.portfolio import start_monitoring
from tests.support.scores import ROLES, scores


def test_a_token_that_only_sends_has_a_table_counted_and_learns_the_verdict(
    cast, version, client_of, run_jobs_while_waiting, monkeypatch
):
    monkeypatch.setattr(extracting, "MOST_DAYS", 4)
    start_monitoring(version, "quality", roles=ROLES, reference=scores("2025-01-01", 14, 400, 0))
    rows = scores("2025-03-03", 7, 5_000, 1)
    rows.loc[::60, "age"] = 100
    ours = client_of(cast.owner, model="loan-default", sends_only=True).version("loan-default")
    sent = [ours.send(ibis.memtable(rows), name="march") for _ in range(2)]
    assert sent[0]["id"] == sent[1]["id"]
    assert (sent[0]["name"], sent[0]["rows_counted"]) == ("march 2025-03-07 to 2025-03-09.parquet", 15_000)
    assert ours.wait().checks["Data quality"] == "warn"
    (run,) = ours.client.each("runs", version=ours.name, state="current")
    run = ours.client.get(f"runs/{run['id']}")
    (signal,) = run["result"]["signals"]
    assert (signal["key"], signal["value"]) == ("range", (rows["age"] == 100).mean())
    assert run["result"]["sampled"]["rows"] < 7_000


def test_a_version_without_a_reference_cannot_be_sent_a_table(version, owner):
    with pytest.raises(Refused, match="has no reference"):
        owner.version("loan-default", 1).send(ibis.memtable(scores("2025-03-03", 1, 10, 1)))
