import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring.models import Baseline, Check, Dataset, Feed, Run
from monitoring.services import datasets, registration
from registry.inventory import services as inventory
from registry.models import Finding, PredictiveModel
from tenure.errors import Refused
from tenure.tables import propose_schema
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Entry
from tests.support.governance import fresh
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, verdicts, work_on_data


def stored(home):
    return {path for path in home.rglob("*") if path.is_file()}


def test_the_same_rows_twice_are_one_batch_even_in_another_format(cast, version, tmp_path, home):
    start_monitoring(version)
    first, before = send(version, loans("2025-01")), stored(home)
    loans("2025-01").to_parquet(tmp_path / "again.parquet")

    for again in (upload(loans("2025-01"), "again.csv"), datasets.Upload(tmp_path / "again.parquet", "again.parquet")):
        assert datasets.add_data(cast.owner, version, "batch", again) == (first, False)
    assert stored(home) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.to_csv(index=False) + "a,b,c,d,e,f,g,h\n", r"loans\.csv.*402"),
        (
            lambda rows: rows.astype({"applied": str}).assign(applied=lambda r: r.applied.mask(r.index == 3, "soon")),
            r"loans\.csv.*5.*applied",
        ),
        (lambda rows: rows.drop(columns="applied"), "applied"),
        (lambda rows: rows.drop(columns="risk"), "no column named .?risk"),
        (lambda rows: rows.assign(applied="2090-01-01"), "over a year ahead"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_stores_nothing(version, home, spoil, message):
    start_monitoring(version)
    before = stored(home), Entry.objects.count()
    with pytest.raises(Refused, match=message):
        send(version, spoil(loans("2025-01")))
    assert (stored(home), Entry.objects.count()) == before


def test_registering_from_a_file_is_all_or_nothing(cast, home):
    file = upload(loans("2024-12"))
    schema = propose_schema(file.path, **ROLES)
    with pytest.raises(ValidationError):
        registration.register_from_file(cast.owner, {"name": "Loans"}, file, schema, {"outcome_days": 9999})
    assert not PredictiveModel.objects.exists() and not stored(home)

    model = registration.register_from_file(cast.owner, {"name": "Loans"}, file, schema, {})
    assert {"drift", "calibration", "quality"} <= set(
        Check.objects.filter(version=model.leading).values_list("kind", flat=True)
    )


def test_a_preview_belongs_to_the_session_that_uploaded_it(cast, browse):
    file = SimpleUploadedFile("loans.csv", loans("2024-12").to_csv(index=False).encode())
    address = browse(cast.owner).post("/register/", {"file": file}).url
    assert "loan_id" in browse(cast.owner).get(address).text
    assert browse(cast.outsider).get(address).status_code == 404


def test_a_new_reference_changes_the_columns_only_once_all_data_is_withdrawn(cast, version):
    start_monitoring(version)
    without_time = {"target": "defaulted", "prediction": "risk"}
    with pytest.raises(ValidationError, match="already confirmed"):
        start_monitoring(version, roles=without_time)

    datasets.withdraw_dataset(cast.owner, Dataset.objects.get(), "Wrong roles")
    start_monitoring(version, roles=without_time)
    assert Feed.of(version).schema.named("time") is None


def test_replacing_the_reference_needs_a_reason_and_leaves_earlier_results_standing(cast, version):
    [check] = start_monitoring(version, "drift")
    for month in ("2025-01", "2025-02"):
        send(version, loans(month))
    work_on_data()
    newer = upload(loans("2025-02", 2000, seed=1), "newer.csv")
    with pytest.raises(ValidationError, match="Say why"):
        datasets.set_reference(cast.owner, version, newer)

    datasets.set_reference(cast.owner, version, newer, reason="A new product")
    work_on_data()
    assert (Baseline.of(version).reason, Baseline.of(version).set_by) == ("A new product", cast.owner)
    assert [str(run.baseline) for run in check.current_runs()] == ["newer.csv", "reference.csv"]


def test_withdrawing_a_file_voids_its_runs_and_restores_the_earlier_result(cast, version):
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work_on_data()
    sound = check.current_runs().get()
    wrong = send(version, loans("2025-01", 800, worse_by=3, seed=1))
    work_on_data()
    assert verdicts(check) == {"January 2025": "fail"}

    datasets.withdraw_dataset(cast.owner, wrong, "Another model’s file")
    work_on_data()
    assert check.current_runs().get() == sound
    assert Run.objects.get(verdict="fail").state == "void"
    assert Finding.objects.get().status == "open" and Finding.objects.get().notes.get().is_void


def test_a_withdrawn_file_can_be_sent_again_and_is_judged_again(cast, version):
    [check] = start_monitoring(version, "calibration")
    batch = send(version, loans("2025-01"))
    work_on_data()
    datasets.withdraw_dataset(cast.owner, batch, "A slip")
    work_on_data()
    assert verdicts(check) == {}
    send(version, loans("2025-01"))
    work_on_data()
    assert verdicts(check) == {"January 2025": "pass"}


def test_an_administrator_erases_rows_at_once_and_the_ledger_still_verifies(cast, version, browse):
    start_monitoring(version, "calibration")
    batch = send(version, loans("2025-01"))
    work_on_data()
    with pytest.raises(PermissionDenied):
        datasets.erase_dataset(cast.owner, batch, "Personal data")

    assert datasets.erase_dataset(cast.admin, batch, "Personal data")
    assert not files.path(batch.original).exists() and not files.path(batch.table).exists()
    assert browse(cast.owner).get(f"/datasets/{batch.pk}/download/").status_code == 404
    assert Run.objects.get().state == "void"
    assert verify_ledger() == []


def test_erasing_never_takes_bytes_that_another_model_needs(cast, version):
    other = inventory.register_model(cast.owner, {"name": "Other"}).leading
    for each in (version, other):
        start_monitoring(each)
    assert not datasets.erase_dataset(cast.admin, Dataset.objects.get(version=version), "Personal data")
    assert verify_ledger() == []


def test_downloading_rows_is_a_permission_of_its_own(cast, version, browse, api):
    start_monitoring(version)
    pk = Dataset.objects.get().pk
    for person, status in [(cast.validator, 200), (cast.viewer, 403), (cast.approver, 403), (cast.admin, 403)]:
        assert browse(person).get(f"/datasets/{pk}/download/").status_code == status
        assert api(person).get(f"/api/v1/datasets/{pk}/file/").status_code == status


def test_checks_follow_columns_that_are_declared_afresh(cast, version):
    drift, calibration = start_monitoring(version, "drift", "calibration")
    datasets.withdraw_dataset(cast.owner, Dataset.objects.get(), "The roles were wrong.")
    start_monitoring(version, roles={"prediction": "risk"})
    send(version, loans("2025-01"))
    work_on_data()
    assert list(verdicts(drift)) == ["loans.csv"] and not fresh(calibration).enabled


@pytest.mark.parametrize("column", ["defaulted", "risk"])
def test_a_new_reference_must_have_the_outcome_and_the_prediction(cast, version, column):
    start_monitoring(version)
    with pytest.raises(Refused, match=f"no column named .?{column}"):
        datasets.set_reference(cast.owner, version, upload(loans("2025-01").drop(columns=column)), reason="Newer")


def test_a_batch_without_times_is_named_by_the_period_that_its_sender_gives(cast, version, browse):
    [check] = start_monitoring(version, "calibration", roles={"target": "defaulted", "prediction": "risk"})
    work_on_data()
    assert fresh(check).waiting_for == "No batch has arrived yet."
    file = SimpleUploadedFile("late.csv", loans("2025-01").to_csv(index=False).encode())
    page = browse(cast.owner).post(
        version.url("monitoring:upload"), {"kind": "batch", "file": file, "covers": "First quarter"}, follow=True
    )
    assert "data-poll" in page.text and "No batch has arrived" not in page.text
    work_on_data()
    assert verdicts(check) == {"First quarter": "pass"}
