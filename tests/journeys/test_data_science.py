"""docs/jobs/data-science.md: its Python runs as it is written, and its other steps are taken in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.audit_steps import fill_in_the_audit
from tests.journeys.fmea_steps import fill_in_the_fmea
from tests.support.installation import Installation
from tests.support.manual import SET_UP_ALONE, examples
from tests.support.pdfs import text_of
from tests.support.servers import HOST
from tests.support.visitor import Visitor

MONTHS = ["January 2012", "February 2012", "March 2012", "April 2012"]


class Scientist(Visitor):
    """Runs the page's blocks of Python in turn, in one namespace."""

    def __init__(self, page, picture, folder, capsys):
        super().__init__(page, picture, folder)
        self.blocks, self.names, self.capsys = examples("jobs/data-science.md", "python"), {}, capsys

    def runs_the_next_block(self):
        exec(self.blocks.pop(0), self.names)
        return self.capsys.readouterr().out

    def gate(self, title):
        return self.page.get_by_role("row").filter(has=self.page.get_by_text(title, exact=True))


def register_it(me):
    printed = me.runs_the_next_block()
    assert "Predicts the amount of cnt. It has 8 inputs" in printed
    assert re.search(r'^- Set aside.*"casual", "registered"', printed, re.MULTILINE)
    return me.names["first"]


def take_it_live(me, first):
    printed = me.runs_the_next_block()
    assert first.wait().ok and "bike-demand/1 may not be deployed" in printed

    me.sign_in(first.url, "owner")
    me.picture("registered")
    me.follow("Rate the model’s risk")
    for answer in ("Cause a material loss", "A product", "A person decides", "It is complex", "Within days"):
        me.page.get_by_label(answer).check()
    me.press("Save")
    me.tab("Retraining")
    me.follow("Record an agreement")
    for trigger in ("Calibration", "Performance"):
        expect(me.page.get_by_label(trigger, exact=True)).to_be_checked()
    criteria = me.page.get_by_role("group", name="Acceptance criteria")
    criteria.get_by_label("Measure").first.select_option(label="Mean absolute error")
    criteria.get_by_label("At most").first.fill("50")
    me.picture("agreement")
    me.press("Save")
    me.follow("Sign the agreement")
    me.sign_with("Sign")
    fill_in_the_fmea(me)
    fill_in_the_audit(me)
    me.follow("Go live")
    me.sign_with("Sign it live", "go-live", reason="December's forecasts were sound.")
    me.sees("Live")
    assert first.clearance()


def see_it_break(me, first):
    printed = me.runs_the_next_block()
    results = first.wait()
    for check in ("Calibration", "Performance"):
        assert [run.period for run in results.runs if (run.check, run.result.verdict) == (check, "fail")] == MONTHS
        assert f"{check}: fail from January 2012 to April 2012." in printed
    assert "predicts too low" in printed and "predicts too low" in text_of((me.folder / "january.pdf").read_bytes())
    [finding], task = first.findings(), first.retraining_task()
    assert finding["url"] in printed and task["url"] in printed

    me.page.goto(first.url)
    me.sees("January 2012", "broken")
    me.page.goto(task["url"])
    me.picture("task")
    me.page.goto(finding["url"])
    me.sees("Calibration")
    me.sees("Performance", "finding")
    me.follow("Record a decision")
    me.page.get_by_label("Retrain:").check()
    me.page.get_by_label(finding["title"]).check()
    me.sign_with("Sign the decision", "decision", reason="Demand has grown for good.")
    me.sees("The decision is signed.")
    assert {each["status"] for each in first.findings()} == {"answered"}


def retrain_it(me, first):
    printed = me.runs_the_next_block()
    second = me.names["second"]
    assert (second.number, second.wait().ok, "May 2012" in printed) == (2, True, True)
    assert not second.clearance()

    me.page.goto(second.url)
    me.tab("Retraining")
    me.follow("Review the change")
    me.sees("2012-01-01 to 2012-04-")
    me.sign_with("Sign the change review", "change-review", conclusion="Only the data is newer.")
    for gate in ("Signed audit", "Approved FMEA"):
        expect(me.gate(gate)).to_contain_text("Inherited from version 1")
    me.sign_with("Sign it live", "inherited", reason="It meets the agreement.")
    me.sees("Live")
    me.tab("Overview")
    me.sees("Retire version 1", "replaced")
    assert first.retraining_task() is None


def retire_the_old_version(me, first):
    me.follow("Retire version 1")
    me.fill(reason="Version 2 has taken its place.")
    me.picture("retirement")
    me.press("Save")
    me.follow("Sign the retirement")
    me.sign_with("Sign", "sign-retirement")
    me.sees("Retired", "retired")

    assert me.runs_the_next_block().startswith("bike-demand/2 may be deployed.\nCaution: ")
    assert {each["number"]: each["stage"] for each in first.client.each("versions")} == {1: "retired", 2: "live"}
    assert (first.findings(), len(first.findings("closed")), list(first.client.each("waivers"))) == ([], 1, [])


@pytest.fixture
def installation(tmp_path, monkeypatch, shared):
    installation = Installation(tmp_path)
    (tmp_path / "bike_hour.csv").symlink_to(shared / "data/drift/bike_hour.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", HOST)
    monkeypatch.setenv("TENURE_URL", installation.address)
    monkeypatch.setenv("TENURE_TOKEN", installation.python(SET_UP_ALONE))
    with installation.running():
        yield installation


def test_a_data_scientist_goes_from_a_script_to_a_retirement(installation, page, picture, capsys):
    me = Scientist(page, picture, installation.folder, capsys)
    first = register_it(me)
    for step in (take_it_live, see_it_break, retrain_it, retire_the_old_version):
        step(me, first)
    assert me.blocks == []
