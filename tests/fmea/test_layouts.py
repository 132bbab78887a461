"""FMEAs, hazard logs and risk registers as people lay them out."""

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile

from fmea.models import FailureMode
from tenure.errors import Refused
from tenure_site.cli import importing
from tests.support.sheets import as_submitted

NHS = """\
No.,Hazard Description,,,,Existing Controls,,Initial Risk Assessment,,,Additional Controls,,,\
Residual Risk Assessment,,,Status
,Effect,Hazard,Harm,Possible Causes,Design,,Severity,Likelihood,Risk,Training,,Owner,Severity,Likelihood,Risk,
,,,,,Description,Evidence,,,,Description,Evidence,,,,,
7,No alert,Feed stops,Late care,Outage,Banner,Test 9,Major,Medium,3,Drill,,Jo,Major,Very low,2,Open
"""
REGISTER = "Ref,Risk,Impact,Likelihood\nR1,Feed stops,High,Medium\nR2,Units change,Low,Very low\nR3,Drift,high,Low\n"


@pytest.fixture
def awkward(shared, load):
    return lambda name, **options: load((shared / "data/awkward" / name).read_bytes(), name, **options)


def test_the_columns_under_a_merged_header_are_kept(awkward):
    first, second = awkward("fmea_merged_header.xlsx")
    assert (first.rpn, second.rpn, first.notes) == (48, 84, "Working: 24\nWorking (column 6): 48")


@pytest.mark.parametrize(("name", "controls"), [("hazard_three_tiers.xlsx", 4), ("hazard_flat_headers.csv", 0)])
def test_the_nhs_layout_is_a_hazard_log(awkward, name, controls):
    [row] = awkward(name)
    assert (row.hazard_id, str(row), row.effect, row.hazard_status) == ("1", "Score is stale", "Late review", "open")
    assert (row.worksheet.method, row.risk.score, row.notes) == ("hazard", 3, "")
    said = [line.partition(": ")[2] for line in row.prevention.splitlines()]
    assert said == ["Age shown", "Test 4", "Induction", "Register"][:controls]


def test_a_whole_hazard_log_saved_as_csv_keeps_its_controls_and_residual_risk(load):
    [row] = load(NHS)
    assert (str(row), row.effect, row.cause, row.notes) == ("Feed stops", "No alert\nLate care", "Outage", "")
    assert row.prevention == "Design / Description: Banner\nDesign / Evidence: Test 9"
    assert (row.action, row.action_owner_name) == ("Training / Description: Drill", "Jo")
    assert (row.risk.score, row.new_risk.score) == (3, 2)
    assert load(NHS) == [row] and load.plan.counts["unchanged"] == 1


def test_a_residual_rating_is_never_taken_for_the_first(load):
    [row] = load("Hazard,Residual risk / Severity,Initial risk / Severity\nStale,Minor,Major\n")
    assert (row.hazard_severity, row.new_hazard_severity) == (4, 1)


def test_a_key_to_the_ratings_beside_the_table_rates_nothing(load):
    rows = load("Failure mode,Severity,,Severity,Meaning\nDrift,8,,10,Grave\nLoss,7,,5,Fair\n,,,1,Slight\n")
    assert [(row.severity, row.new_severity, row.notes) for row in rows] == [(8, None, ""), (7, None, "")]
    assert load.plan.notes == ['Left out, as a side table: "Severity (2)", "Meaning".']


def test_an_effect_on_something_is_the_effect(awkward, load):
    assert awkward("fmea_effect_header.csv")[0].effect == "No scores"
    assert load("Failure mode,Effects on the user,Effect on system\nDrift,Delay,Load\n")[1].effect == "Delay\nLoad"


def test_words_are_rated_as_a_person_says(awkward):
    rows = awkward("fmea_word_ratings.csv", values=["severity:High=8", "severity:Low=2"])
    assert [row.severity for row in rows] == [8, 2]


def test_a_meaning_holds_for_the_rating_after_the_action_and_for_a_number(load):
    values = ["severity:high=8", "occurrence:3-4=4", "detection:0=1", "severity:Medium=5"]
    [row] = load("Failure mode,S,O,D,New severity\nDrift,High,3-4,0,HIGH\n", values=values)
    assert (row.ratings, row.new_severity) == ([8, 4, 1], 8)
    assert 'Not used, as no row that is read has the word: "severity:medium=5".' in load.plan.notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": ["severity:High=11"]}, 'cannot mean "11"'),
        ({"values": ["effect:High=8"]}, "not for effect"),
        ({"values": ["severity:High=4"], "five_by_five": True}, "none of detection"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(load, options, cause):
    with pytest.raises(Refused, match=cause):
        load("Failure mode,S,D\nDrift,High,3\n", **options)


def test_a_registers_impact_is_a_rating_whose_words_are_asked_about(awkward, load):
    with pytest.raises(Refused):
        awkward("risk_register.csv")
    asked = [(each.field, each.text) for each in load.plan.questions if each.field == "severity"]
    assert asked == [("severity", "High"), ("severity", "Critical")] and "--five-by-five" in load.plan.notes[0]
    rows = awkward("risk_register.csv", values=["severity:High=4", "severity:Critical=5"], five_by_five=True)
    assert [(row.hazard_id, str(row), row.effect, row.ratings) for row in rows] == [
        ("R1", "Feed stops", "", [4, 3]),
        ("R2", "Units change", "", [5, 2]),
    ]


def test_a_register_rated_out_of_five_is_offered_the_matrix(awkward):
    with pytest.raises(Refused, match="--five-by-five"):
        awkward("risk_register_5x5.csv")
    rows = awkward("risk_register_5x5.csv", five_by_five=True)
    assert (str(rows[0]), [row.risk.score for row in rows]) == ("Risk 0", [3, 3, 3, 5, 5, 2])


def test_the_page_asks_about_a_registers_words_and_offers_the_matrix(cast, version, browse):
    client = browse(cast.owner)
    address = client.post(version.url("fmea:import"), {"file": SimpleUploadedFile("f.csv", REGISTER.encode())}).url
    page = client.get(address)
    assert page.context["problems"][0].startswith("In 2 rows (line 2 and line 4)")
    matrix = {"five_by_five": "on"}
    page = client.post(address, as_submitted(page) | matrix | {"value:severity:high": "8"})
    assert [row["question"].text for row in page.context["questions"]] == ["High", "Low"]
    answers = {"value:hazard_severity:high": "4", "value:hazard_severity:low": "1"}
    page = client.post(address, as_submitted(page) | matrix | answers)
    assert "five_by_five" not in page.context["form"].fields
    client.post(address, as_submitted(page))
    assert [row.ratings for row in FailureMode.objects.all()] == [[4, 3], [1, 1], [4, 2]]


def test_the_api_takes_meanings_and_the_matrix(cast, version, api):
    body = {"file": SimpleUploadedFile("f.csv", REGISTER.encode()), "version": "loan-default", "five_by_five": True}
    body["value"] = ["severity:High=Major", "severity:Low=1"]
    assert api(cast.owner).post("/api/v1/worksheets/import/", body, format="multipart").status_code == 200
    assert [row.ratings for row in FailureMode.objects.all()] == [[4, 3], [1, 1], [4, 2]]


def test_the_command_takes_meanings_and_the_matrix(version, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "create_or_upgrade_installation", lambda: None)
    (tmp_path / "f.csv").write_text(REGISTER)
    options = "--model loan-default --five-by-five --value severity:High=4 --value severity:Low=1 --leave-out Ref"
    arguments = [str(tmp_path / "f.csv"), *options.split()]
    assert "3 rows added" in CliRunner().invoke(importing.import_fmea, [*arguments, "--dry-run"]).stdout
    assert not FailureMode.objects.exists()
    assert CliRunner().invoke(importing.import_fmea, arguments).exit_code == 0
    assert [(row.hazard_id, row.risk.score) for row in FailureMode.objects.all()] == [("", 3), ("", 1), ("", 3)]
