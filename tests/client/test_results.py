"""What a script learns once the checks have run."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest

from tenure import Refused
from tenure.client.results import CheckResults
from tests.support.cast import work
from tests.support.governance import agree, go_live
from tests.support.pdfs import text_of
from tests.support.portfolio import loans, start_monitoring


def printed(*checks):
    """Each check is a name and its verdicts, one for each day."""

    def runs(verdicts):
        days = (f"2025-01-{day:02}" for day in range(1, 32))
        return [
            {"id": 1, "period_label": day, "starts_at": day, "rows_read": 1}
            | {"result": {"verdict": verdict, "summary": "Said\x1b[2J."}}
            for day, verdict in zip(days, verdicts, strict=False)
        ]

    standing = [{"name": name, "verdict": each[-1], "waiting_for": "", "runs": runs(each)} for name, each in checks]
    version = SimpleNamespace(name="a/1", url="", client=SimpleNamespace(connection=SimpleNamespace(url="")))
    return repr(CheckResults.of(version, {"verdict": "warn", "checks": standing}, [], None))


def test_a_failure_is_told_once_with_its_periods_and_what_it_opened(cast, model, version, owner, browse, tmp_path):
    start_monitoring(version, "quality", "calibration")
    agree(cast, model, trigger_checks=["Calibration"])
    go_live(cast, version)
    ours = owner.live("loan-default")
    assert (ours.findings(), ours.retraining_task()) == ([], None)
    ours.send(pd.concat([loans("2025-01"), *(loans(month, worse_by=1.5) for month in ("2025-02", "2025-03"))]))
    work()
    results = ours.wait()
    text = repr(results)

    grid = [re.split(r"\s{2,}", line.strip()) for line in text.split("\n\n")[1].splitlines()]
    assert grid == [
        ["Data quality", "Calibration"],
        ["January 2025", "pass", "pass"],
        ["February 2025", "pass", "fail"],
        ["March 2025", "pass", "fail"],
        ["Overall", "pass", "fail"],
    ]
    latest = results.runs[-1].result
    assert f"Calibration: fail from February 2025 to March 2025. Latest: {latest.summary}" in text
    assert text.count(latest.advice) == 1 and "Data quality: pass" not in text
    [finding], task = ours.findings(), ours.retraining_task()
    assert (results.findings, results.retraining_task, ours.findings("closed")) == ([finding], task, [])

    visitor = browse(cast.viewer)
    pages = [visitor.get(path).text for path in re.findall(rf"{owner.connection.url}(\S+)", text)]
    for page, words in zip(pages, ("March 2025", finding["title"], "Retrain"), strict=True):
        assert words in page

    assert "February 2025" in text_of(ours.result_pdf("Calibration", "February 2025", tmp_path).read_bytes())
    with pytest.raises(Refused, match=r"no result for May 2025\. Its latest is for March 2025"):
        ours.result_pdf("Calibration", "May 2025", tmp_path)
    with pytest.raises(Refused, match="Its checks are: Data quality, Calibration"):
        ours.result_pdf("Drift")
    assert "report for February 2025" in text_of(ours.monthly_pdf("2025-02", tmp_path).read_bytes())
    with pytest.raises(Refused, match=r"no report for 2025-05\. Its latest is for 2025-03"):
        ours.monthly_pdf("2025-05")


def test_a_long_history_stays_short_and_keeps_its_gravest_spell():
    text = printed(("Drift", ["fail", "fail", *["pass", "warn"] * 14]))
    assert "(18 earlier)" in text and "Not shown: 12 more spells" in text and len(text.splitlines()) < 30
    assert text.index("Drift: fail from 2025-01-01 to 2025-01-02") < text.index("Drift: warn in 2025-01-30")
    assert "\x1b" not in text


def test_two_checks_of_one_name_keep_their_own_verdicts():
    lines = printed(("Drift", ["fail"]), ("Drift", ["pass"])).splitlines()
    assert [line.split() for line in lines[2:4]] == [["Drift", "Drift", "(2)"], ["2025-01-01", "fail", "pass"]]


def test_an_inconclusive_model_is_ok_and_may_be_deployed_but_a_failing_one_is_not_ok(cast, version, owner):
    start_monitoring(version, "performance")
    ours = owner.version("loan-default")
    ours.send(loans("2025-01", 60, seed=2))
    work()
    results = ours.wait()
    assert (results.verdict, results.ok, results.findings) == ("inconclusive", True, [])
    go_live(cast, version)
    clearance = ours.clearance()
    assert clearance and any("“Performance” is inconclusive" in each for each in clearance.cautions)

    backwards = loans("2025-02", 1000)
    ours.send(backwards.assign(risk=1 - backwards.risk))
    work()
    results = ours.wait()
    assert (results.verdict, results.ok) == ("fail", False)
