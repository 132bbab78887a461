"""Batches with no time column."""

from datetime import UTC, datetime

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring.models import Dataset, Feed, Run
from monitoring.placing import places, places_among
from monitoring.services import datasets, periods
from monitoring.services.columns import change_columns
from registry.concerns.places import dossier_summary
from tenure.tables import amend_schema
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Notice
from tests.support.governance import fresh, go_live
from tests.support.portfolio import loans, start_monitoring, upload, verdicts, work_on_data

WITHOUT_TIMES = {"target": "defaulted", "prediction": "risk", "id": "loan_id"}
LABELS = {
    "with years": ["January 2026", "February 2026", "March 2026"],
    "without years": ["January", "February", "March"],
    "none": ["", "", ""],
}


def month(number, **options):
    return loans(f"2026-{number:02}", **options).drop(columns="applied")


def corrected(rows):
    return rows.assign(income=rows.income.mask(rows.index < 20, 0.5))


@pytest.fixture
def check(version):
    reference = loans("2024-12", 2000).drop(columns="applied")
    return start_monitoring(version, "calibration", roles=WITHOUT_TIMES, reference=reference, outcome_days=0)[0]


@pytest.fixture
def put(cast, version, check):
    def send(rows, name="loans.csv", covers="", **said):
        return datasets.add_data(cast.owner, version, "batch", upload(rows, name), covers=covers, **said)[0]

    return send


@pytest.fixture
def quarter(put):
    """January to March without labels. March is broken."""
    return [put(month(1), "jan.csv"), put(month(2), "feb.csv"), put(month(3, worse_by=2), "mar.csv")]


def in_order(version):
    batches = list(Dataset.not_withdrawn(version).filter(kind="batch").order_by("pk"))
    placed = places(batches)
    return sorted(batches, key=lambda each: placed[each.pk].order)


def withdraw(batch):
    datasets.withdraw_dataset(batch.version.model.owner, batch, "Wrong incomes")


def as_file(rows, name):
    return SimpleUploadedFile(name, rows.to_csv(index=False).encode())


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("route", ["page", "api"])
def test_a_corrected_january_does_not_hide_a_failing_march(cast, version, check, browse, api, route, labels):
    def send(rows, name, covers):
        given = {"kind": "batch", "file": as_file(rows, name), "covers": covers}
        if route == "page":
            assert browse(cast.owner).post(version.url("monitoring:upload"), given).status_code == 302
        else:
            answer = api(cast.owner).post("/api/v1/datasets/", given | {"version": "loan-default/1"}, "multipart")
            assert answer.status_code == 201
        work_on_data()

    for number, covers in enumerate(labels, 1):
        send(month(number, worse_by=2 * (number == 3)), f"{number}.csv", covers)
    january = Dataset.objects.get(name="1.csv").pk
    if route == "page":
        browse(cast.owner).post(f"/datasets/{january}/withdraw/", {"reason": "Wrong incomes"})
    else:
        api(cast.owner).post(f"/api/v1/datasets/{january}/withdraw/", {"reason": "Wrong incomes"})
    send(corrected(month(1)), "again.csv", labels[0])

    assert fresh(version).health == "fail"
    assert list(verdicts(check)) == (labels if labels[0] else ["again.csv", "2.csv", "3.csv"])
    assert check.current_runs().first().verdict == "fail"


@pytest.mark.parametrize(
    ("rows", "name", "evidence"),
    [
        (corrected(month(1)), "other.csv", "ids"),
        (month(1).head(260), "other.csv", "ids"),
        (corrected(month(1)).assign(loan_id=range(400), risk=0.3), "other.csv", "rows"),
        (month(1, seed=1), "jan.csv", "name"),
    ],
)
@pytest.mark.parametrize("comes_first", [False, True])
def test_a_replacement_is_recognised_whichever_came_first(version, put, quarter, rows, name, evidence, comes_first):
    if not comes_first:
        withdraw(quarter[0])
    again = put(rows, name)
    if comes_first:
        withdraw(quarter[0])
    assert in_order(version) == [again, *quarter[1:]]
    assert places([again])[again.pk].replacement == (quarter[0], evidence)


def test_a_chain_of_replacements_keeps_the_first_place_even_after_erasure(cast, version, put, quarter):
    datasets.erase_dataset(cast.admin, quarter[0], "It held names")
    second = put(corrected(month(1)), "second.csv")
    withdraw(second)
    third = put(month(1, seed=1), "second.csv")
    fourth = put(month(1, seed=2), "fourth.csv", replaces=third)
    withdraw(third)
    assert in_order(version) == [fourth, *quarter[1:]]


def test_what_every_batch_shares_is_no_evidence(version, put):
    """The same customers each month, in a file that always has the same name."""
    sent = [put(month(number).assign(loan_id=range(400))) for number in (1, 2, 3)]
    withdraw(sent[0])
    april = put(month(4, worse_by=2).assign(loan_id=range(400)))
    assert in_order(version) == [*sent[1:], april]

    again = put(corrected(month(1)).assign(loan_id=range(400)))
    assert in_order(version) == [again, *sent[1:], april]


def test_a_few_shared_cases_or_last_year_s_name_are_no_evidence(version, put, quarter, clock):
    withdraw(quarter[0])
    overlapping = put(month(4).assign(loan_id=[*month(1).loan_id[:120], *month(4).loan_id[120:]]), "apr.csv")
    clock(days=365)
    next_january = put(month(1, seed=1), "jan.csv")
    assert in_order(version)[-2:] == [overlapping, next_january]


def test_a_label_that_names_another_period_outweighs_a_replacement(version, put):
    wrong = put(month(3), covers="March 2025")
    february = put(month(2), covers="February 2026")
    withdraw(wrong)
    assert in_order(version) == [february]
    march = put(month(3), covers="March 2026")
    assert in_order(version) == [february, march]


def test_a_corrected_part_of_a_month_stays_before_the_other_part(version, put):
    first, second = (put(month(3, seed=seed), f"{seed}.csv", "March 2026") for seed in (0, 1))
    withdraw(first)
    again = put(corrected(month(3)), "again.csv", "2026-03")
    assert in_order(version) == [again, second]


def test_changing_the_columns_keeps_places_and_later_replacements_are_still_known(cast, version, put, quarter):
    withdraw(quarter[0])
    january = put(corrected(month(1)), "jan again.csv")
    put(month(2, seed=1), "feb again.csv", replaces=quarter[1])
    withdraw(quarter[1])
    file = upload(month(1))
    schema = Feed.of(version).schema
    columns = [
        each.model_copy(update={"kind": "text", "role": "ignore"}) if each.name == "income" else each
        for each in schema.columns
    ]
    change_columns(cast.owner, version, amend_schema(file.path, schema.model_copy(update={"columns": columns})), "Text")
    assert fresh(january).withdrawn_at
    assert [each.name for each in in_order(version)] == ["jan again.csv", "feb again.csv", "mar.csv"]

    withdraw(in_order(version)[0])
    put(month(1).assign(loan_id=range(400)), "jan at last.csv")
    assert [each.name for each in in_order(version)] == ["jan at last.csv", "feb again.csv", "mar.csv"]


def test_batches_that_an_earlier_release_stored_are_recognised_too(version, check, put, quarter):
    withdraw(quarter[0])
    put(corrected(month(1)), "again.csv")
    Dataset.objects.update(sketch=None)
    work_on_data()
    assert list(verdicts(check)) == ["again.csv", "feb.csv", "mar.csv"]


def arrivals(*sent, pulled=False):
    """Unsaved batches, from each one's label and day of arrival."""
    return [
        Dataset(
            pk=pk,
            kind="batch",
            original=str(pk),
            name=text if pulled else f"{pk}.csv",
            covers="" if pulled else text,
            source_id=1 if pulled else None,
            created_at=datetime.fromisoformat(day).replace(hour=12, second=pk % 60, tzinfo=UTC),
        )
        for pk, (text, day) in enumerate(sent, 1)
    ]


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ([("January", "2027-01-02")], "January 2026"),
        ([("January", "2027-01-31")], "January 2027"),
        ([("January", "2027-02-01")], "January 2027"),
        ([("January", "2027-01-02"), ("February", "2027-01-02"), ("March", "2027-01-02")], "January 2026"),
        ([("January", "2027-01-31"), ("February", "2027-01-31"), ("March", "2027-01-31")], "January 2026"),
        ([("March", "2027-01-25"), ("February", "2027-01-25"), ("January", "2027-01-31")], "January 2026"),
        ([("January", "2027-01-31"), ("February", "2027-02-28"), ("March 2026", "2027-03-01")], "January 2027"),
        ([("February", "2026-03-01"), ("December", "2027-01-01"), ("January", "2027-01-08")], "January 2027"),
        ([("February", "2027-01-31"), ("December", "2027-01-31"), ("January", "2027-01-31")], "January 2027"),
        ([("2 January", "2027-01-02")], "2 January 2027"),
        # It is already the third in Auckland.
        ([("3 January", "2027-01-02")], "3 January 2027"),
    ],
)
def test_a_label_without_a_year_is_counted_from_the_arrival(sent, meant):
    batches = arrivals(*sent)
    [january] = (each for each in batches if "January" in each.covers)
    place = places_among(batches)[january.pk]
    assert place.when == meant
    assert place.starts_at <= place.ends_at <= january.created_at


def test_a_batch_placed_by_arrival_does_not_hide_the_month_in_which_it_came():
    batches = arrivals(("December 2025", "2026-01-03"), ("", "2026-02-03"), ("February 2026", "2026-03-03"))
    batches += arrivals(*[("", "2026-01-01")] * 3, ("", "2026-04-03"), ("March 2026", "2026-04-20"))[3:]
    placed = places_among(batches)
    assert sorted(placed, key=lambda pk: placed[pk].order) == [1, 2, 3, 5, 4]


def test_a_pulled_file_is_ordered_by_the_date_in_its_name_and_an_upload_is_not():
    names = ["2026/03/scores.csv", "scores_2026_02.csv", "model 2019.csv", "march.csv", "2031-01.csv"]
    batches = arrivals(*[(name, "2026-06-01") for name in names], pulled=True)
    placed = places_among(batches)
    assert sorted(placed, key=lambda pk: placed[pk].order) == [2, 1, 3, 4, 5]
    assert all(placed[each.pk].ends_at == each.created_at and not placed[each.pk].is_stated for each in batches)
    batches[0].source_id = None
    assert places_among(batches)[1].basis == "arrival"


def test_a_date_that_never_changes_places_no_pulled_file():
    batches = arrivals(("model-2024-03.csv", "2026-05-01"), ("model-2024-03.csv", "2026-06-01"), pulled=True)
    assert [each.basis for each in places_among(batches).values()] == ["arrival", "arrival"]


def test_outcomes_are_due_from_the_end_of_the_period(cast, version, check, put):
    datasets.change_feed(cast.owner, Feed.of(version), {"outcome_days": 90})
    put(month(1), covers="January 2025")
    put(month(2), "unlabelled.csv")
    work_on_data()
    assert list(verdicts(check)) == ["January 2025"]


def test_a_period_that_has_not_begun_is_refused(cast, version, check, browse):
    given = {"kind": "batch", "file": as_file(month(1), "a.csv"), "covers": "March 2099"}
    page = browse(cast.owner).post(version.url("monitoring:upload"), given)
    assert "had not begun" in page.context["form"].errors["covers"][0]
    assert not Dataset.objects.filter(kind="batch").exists()


def test_the_pages_and_the_api_say_where_a_batch_is_placed_and_why(cast, version, check, browse, api):
    client = browse(cast.owner)
    why = "Placed by its arrival, since “03/04/2026” could have the day or the month first."
    given = {"kind": "batch", "file": as_file(month(1), "a.csv"), "covers": "03/04/2026"}
    assert why in client.post(version.url("monitoring:upload"), given, follow=True).text
    work_on_data()
    assert why in client.get(version.url("monitoring:data")).text
    assert why in client.get(Run.objects.get().get_absolute_url()).text
    batch, reference = api(cast.owner).get("/api/v1/datasets/").json()["results"]
    assert (batch["place"]["basis"], batch["place"]["why"], batch["place"]["first_day"]) == ("arrival", why, None)
    assert reference["place"] is None


def test_a_withdrawal_leads_to_the_form_that_sends_its_replacement(cast, version, quarter, browse):
    client = browse(cast.owner)
    address = f"{version.url('monitoring:upload')}?replaces={quarter[0].pk}"
    assert address in client.post(f"/datasets/{quarter[0].pk}/withdraw/", {"reason": "Wrong"}, follow=True).text
    chosen = client.get(address).context["form"]["replaces"].value()
    given = {"kind": "batch", "file": as_file(month(1, seed=1), "new.csv"), "replaces": chosen}
    reply = client.post(address, given, follow=True).text
    assert "It takes the place of jan.csv, as was stated. Other batches stand after it." in reply
    assert address not in client.get(version.url("monitoring:data")).text


def test_only_an_earlier_batch_of_the_same_version_can_be_replaced(cast, version, put, quarter):
    with pytest.raises(ValidationError, match="Choose one of this version’s batches"):
        put(month(4), replaces=Dataset.objects.get(kind="reference"))
    for other in quarter[:2]:
        with pytest.raises(ValidationError, match="came before this one"):
            periods.correct_period(cast.owner, quarter[0], "", "A slip", other)


def test_the_same_rows_under_another_label_are_refused(put, quarter):
    april = put(month(4), covers="April 2026")
    for same in ("", "April 2026", "2026-04"):
        assert put(month(4), covers=same) == april
    for said in ({"covers": "May 2026"}, {"covers": "Q2 2026"}, {"covers": "wave 2"}, {"replaces": quarter[0]}):
        with pytest.raises(ValidationError, match=r"already here.*April 2026.*Correct the period"):
            put(month(4), **said)
    with pytest.raises(ValidationError, match="already here"):
        put(month(1), covers="January 2026")


def test_correcting_a_period_moves_its_results_and_the_health(cast, version, check, put, browse):
    put(month(3, worse_by=2), covers="March 2026")
    late = put(month(1, rows=4000), "late.csv")
    work_on_data()
    assert list(verdicts(check)) == ["March 2026", "late.csv"]

    client, address = browse(cast.owner), f"/datasets/{late.pk}/period/"
    for covers, cause in [("03/01/2026", "day or the month"), ("January 2099", "had not begun")]:
        assert cause in client.post(address, {"covers": covers, "reason": "Forgotten"}).text
    client.post(address, {"covers": "January 2026", "reason": "Forgotten"})
    work_on_data()
    assert list(verdicts(check)) == ["January 2026", "March 2026"]
    assert fresh(version).health == "fail"
    assert "Corrected the period of" in client.get(version.url("registry:history")).text
    assert verify_ledger() == []


def test_a_result_moves_when_its_batch_turns_out_to_be_a_replacement(version, check, put, quarter):
    put(corrected(month(1)), "again.csv")
    work_on_data()
    withdraw(quarter[0])
    work_on_data()
    assert list(verdicts(check)) == ["again.csv", "feb.csv", "mar.csv"]
    assert fresh(version).health == "fail"


def test_the_owner_alone_cannot_move_a_failure_back_or_a_sound_batch_past_it(cast, version, put, api):
    go_live(cast, version)
    sent = [put(month(1), covers="January 2026"), put(month(3, worse_by=2), covers="March 2026")]
    work_on_data()
    for batch, covers in zip(sent, ("April 2026", "March 2025"), strict=True):
        given = {"covers": covers, "reason": "A slip"}
        assert api(cast.owner).post(f"/api/v1/datasets/{batch.pk}/period/", given).status_code == 403
    answer = api(cast.validator).post(f"/api/v1/datasets/{sent[1].pk}/period/", given).json()
    assert (answer["place"]["first_day"], answer["place"]["last_day"]) == ("2025-03-01", "2025-03-31")
    assert Notice.objects.filter(user=cast.approver, title__endswith="corrected the period of loans.csv").exists()
    [told] = [each.text for each in dossier_summary(fresh(version.model)) if "moved the batch" in each.text]
    assert "Period: March 2026 → March 2025. Reason: A slip" in told


def test_nor_withdraw_a_sound_batch_whose_place_a_failing_one_would_take(cast, version, put):
    go_live(cast, version)
    january = put(month(1), "export.csv")
    put(month(2), "feb.csv")
    put(month(3, worse_by=2), "export.csv")
    work_on_data()
    with pytest.raises(PermissionDenied, match="would move back"):
        withdraw(january)


def test_placing_takes_one_query(version, quarter, django_assert_num_queries):
    withdraw(quarter[0])
    with django_assert_num_queries(1):
        places(quarter[1:])


def test_ids_that_recur_are_other_cases_once_the_period_is_put_right(cast, check, put):
    put(month(1).assign(loan_id=range(400)), covers="January 2026")
    mislabelled = put(month(2).assign(loan_id=range(400)), covers="January 2026")
    work_on_data()
    assert fresh(mislabelled).tally.new == 0
    periods.correct_period(cast.owner, mislabelled, "February 2026", "A slip")
    work_on_data()
    assert (fresh(mislabelled).tally.new, list(verdicts(check))) == (400, ["January 2026", "February 2026"])
