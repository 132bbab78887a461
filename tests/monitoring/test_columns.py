import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from diagnostics.models import Assessment
from diagnostics.services import assessments
from monitoring.models import Baseline, Check, Dataset, Feed, Run
from monitoring.services import datasets
from monitoring.services.columns import change_columns
from monitoring.tables import table_of
from registry.models import PredictiveModel, Version
from tenure.errors import Refused
from tenure.tables import propose_schema
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tests.support.assessed import only
from tests.support.governance import fresh, go_live
from tests.support.portfolio import (
    ROLES,
    as_shown,
    confirm_columns,
    loans,
    send,
    start_monitoring,
    upload,
    verdicts,
    work_on_data,
)

ANSWERS = {"name": "Triage", "origin": "vendor", "outcome_days": 0, "influence": "alters"}


def offer(client, rows):
    file = SimpleUploadedFile("reference.csv", rows.to_csv(index=False).encode())
    return client.post("/register/", {"file": file}).url


def test_a_vendors_predictions_are_registered_and_judged_by_site_with_no_further_step(cast, browse, monkeypatch):
    monkeypatch.setattr("diagnostics.reports.pdf_of", lambda assessment: "")
    client = browse(cast.owner)
    address = offer(client, loans("2024-12", 600)[["region", "risk", "defaulted"]].rename(columns={"region": "site"}))
    page = client.get(address)
    assert "Predicts the chance that defaulted is 1." in page.text
    untouched = as_shown(page.context["form"])
    assert set(client.post(address, untouched).context["form"].errors) == set(ANSWERS)

    overview = client.post(address, untouched | ANSWERS | {"threshold": 0.3}).url
    assert "data-poll" in client.get(overview).text
    assert Check.objects.get(kind="performance").parameters["threshold"] == 0.3
    only(Version.objects.get(), "subgroups")
    work_on_data()
    assert "Subgroups and sites" in client.get(overview).text
    assessment = client.get(Assessment.objects.get().get_absolute_url()).text
    assert "north" in assessment.partition("<h3>Results</h3>")[0]


def test_a_changed_outcome_is_said_back_before_anything_is_saved(cast, browse):
    rows, client = loans("2024-12").rename(columns={"defaulted": "bought"}), browse(cast.owner)
    address = offer(client, rows.assign(default=(rows.income > 0).map({True: "yes", False: "no"})))
    typed = as_shown(client.get(address).context["form"]) | ANSWERS | {"role_5": "target", "role_6": "input"}
    page = client.post(address, typed)
    assert "Predicts the chance that bought is 1." in page.text and not PredictiveModel.objects.exists()
    assert client.post(address, page.context["form"].data.dict()).status_code == 302
    assert Feed.objects.get().schema.task == "binary"


def graded(rows):
    return rows.assign(defaulted=rows.defaulted * (1 + rows.index % 4))


def test_the_person_says_which_grades_count_as_yes_and_later_files_are_read_alike(cast, browse):
    client = browse(cast.owner)
    address = offer(client, graded(loans("2024-12")))
    for page in (client.get(address), confirm_columns(client, address, **ANSWERS)):
        assert "risk looks like a probability" in page.text and "Which values of defaulted count as yes?" in page.text
    typed = as_shown(page.context["form"]) | {"yes_5": ["2", "3", "4"]}
    page = client.post(address, typed)
    assert "Predicts the chance that defaulted is 2, 3 or 4. Counted as no: 0, 1." in page.text
    assert client.post(address, as_shown(page.context["form"])).status_code == 302

    version, later = Version.objects.get(), graded(loans("2025-01"))
    stored = pd.read_parquet(files.path(send(version, later).table)).set_index("loan_id").defaulted
    assert (stored[later.loan_id] == "yes").tolist() == (later.defaulted >= 2).tolist()
    with pytest.raises(Refused, match=r'"5" is not one of this model'):
        send(version, later.assign(defaulted=5))

    address = version.url("monitoring:change-columns")
    assert "These are the columns that it has now." in confirm_columns(client, address, reason="None").text
    confirm_columns(client, address, yes_5=["1", "2", "3", "4"], reason="Any arrears count")
    assert Feed.of(version).schema.no_values == ("0",)


@pytest.mark.parametrize(("positive", "words"), [(["1", "2", "3", "4"], "1, 2, 3 or 4"), ("4", "4")])
def test_the_api_takes_one_positive_outcome_or_several(cast, version, api, positive, words):
    file = SimpleUploadedFile("reference.csv", graded(loans("2024-12")).to_csv(index=False).encode())
    request = {"version": "loan-default/1", "file": file, "positive": positive, **ROLES}
    assert api(cast.owner).post("/api/v1/datasets/reference/", request, format="multipart").status_code == 201
    assert Feed.of(version).schema.positive_in_words == words


def test_a_file_without_predictions_is_registered_only_on_purpose(cast, browse):
    client = browse(cast.owner)
    address = offer(client, loans("2024-12").drop(columns="risk"))
    page = confirm_columns(client, address, **ANSWERS)
    assert "There is no prediction" in page.text and not PredictiveModel.objects.exists()
    assert confirm_columns(client, address, **ANSWERS, without_predictions="on").status_code == 302
    assert not Assessment.objects.exists()


def test_changing_the_columns_reads_every_file_again(cast, version, browse):
    [quality] = start_monitoring(version, "quality", roles={"prediction": "risk", "time": "applied", "id": "loan_id"})
    batch = send(version, loans("2025-01", worse_by=2))
    work_on_data()
    address = version.url("monitoring:change-columns")
    answer = confirm_columns(browse(cast.owner), address, defaulted="target", region="group", reason="A slip")
    assert answer.status_code == 302 and Run.objects.get().state == "void"

    again = Dataset.in_use(version).get(kind="batch")
    assert (again.original, again.created_at, again.sent_by) == (batch.original, batch.created_at, cast.owner)
    assert Baseline.of(version).reason == "A slip" and Feed.of(version).schema.column("region").role == "group"
    assessments.cancel_assessment(cast.owner, Assessment.objects.get())
    work_on_data()
    assert verdicts(quality) == {"January 2025": "pass"}
    assert verdicts(Check.objects.get(kind="calibration")) == {"January 2025": "fail"} and verify_ledger() == []


def test_a_version_gains_the_present_rules_for_cells_when_its_files_are_read_again(cast, version):
    rows = loans("2024-12")
    schema = propose_schema(upload(rows).path, **ROLES).changed(literal_cells=True)
    datasets.set_reference(cast.owner, version, upload(rows), schema, diagnose=False)
    batch = send(version, loans("2025-01").assign(region="NULL"))

    feed = change_columns(cast.owner, version, Feed.of(version).schema.changed(favourable="below"), "A meaning")
    assert feed.schema.literal_cells and Dataset.in_use(version).get(kind="batch") == batch
    feed = change_columns(cast.owner, version, feed.schema, "For the present rules")
    again = Dataset.in_use(version).get(kind="batch")
    assert not feed.schema.literal_cells and table_of([again], feed.schema).levels("region").labels == []


def test_columns_that_one_file_does_not_fit_change_nothing(cast, version, api):
    start_monitoring(version, roles={"prediction": "risk", "target": "defaulted"}, reference=loans("2024-12"))
    send(version, loans("2025-01").drop(columns="applied"), name="undated.csv")
    feed, timed = Feed.of(version), propose_schema(upload(loans("2024-12")).path, **ROLES)
    with pytest.raises(Refused, match=r"undated\.csv has no column named .?applied"):
        change_columns(cast.owner, version, timed, "It has times")
    with pytest.raises(ValidationError, match="has now"):
        change_columns(cast.owner, version, feed.schema, "No change")
    assert Feed.of(version).layout == feed.layout and Dataset.in_use(version).count() == 2 and verify_ledger() == []

    go_live(cast, version)
    with pytest.raises(PermissionDenied, match="validator or approver"):
        change_columns(cast.owner, fresh(version), timed, "It has times")
    request = {"layout": feed.schema.model_dump(mode="json") | {"positive": "0"}, "reason": "It predicts repayment"}
    assert api(cast.validator).post(f"/api/v1/feeds/{feed.pk}/columns/", request).json()["layout"]["positive"] == "0"


def test_a_positive_outcome_left_from_another_column_is_dropped_but_can_be_given_again(cast, browse):
    rows, client = loans("2024-12"), browse(cast.owner)
    address = offer(client, rows.assign(grade=rows.defaulted * (1 + rows.index % 4)))
    page = confirm_columns(client, address, **ANSWERS, defaulted="ignore", grade="target")
    assert "risk looks like a probability" in page.text
    page = client.post(address, page.context["form"].data.dict() | {"yes_6": "1"})
    assert "grade is 1. Its 4 other values all count as no." in page.text


def test_the_page_reads_a_file_once_for_each_question_and_never_answers_for_another_file(cast, browse, monkeypatch):
    client = browse(cast.owner)
    rows = loans("2024-12", 200)
    address, other = offer(client, rows), offer(client, rows.assign(defaulted=rows.income))
    assert "Predicts the chance that defaulted is 1." in client.get(address).text
    assert "Predicts the chance" not in client.get(other).text

    for reader in ("preview", "settle_schema", "read_table", "open_source"):
        monkeypatch.setattr(f"monitoring.previews.{reader}", lambda *_: pytest.fail("The file was read again."))
    assert "Predicts the chance that defaulted is 1." in client.get(address).text
