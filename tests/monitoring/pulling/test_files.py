"""Files that are touched, copied, appended to and corrected."""

import datetime
import gzip

import pandas as pd
import pytest

from monitoring.models import Feed, Source, Taking
from monitoring.placing import places
from monitoring.pulling import job
from monitoring.pulling.digests import Digests, packed
from monitoring.services import datasets, sources
from monitoring.services.columns import change_columns
from monitoring.tables import table_of
from tenure.tables import propose_schema
from tenure.tables.formats import open_source
from tenure_core import files
from tenure_core.notices import inbox
from tests.support.places import FIRST, JANUARY, LAYOUTS, REST, attach, changed, held, ids, pull, remove, sizes, stored
from tests.support.portfolio import ROLES, loans, send, work_on_data


def test_a_file_that_grows_from_400_rows_to_600_gives_600_cases(version, shelf):
    [check] = attach(version, "calibration")
    for part in (FIRST, REST):
        shelf.append(part)
        pull()
    work_on_data()
    assert [(each.name, each.rows) for each in stored(version)] == [
        ("log.csv", 400),
        ("log (rows 401 to 600).parquet", 200),
    ]
    assert check.current_runs().get().rows_used == 600


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("how", ["withdrawn", "erased", "purged"])
def test_rows_that_were_removed_stay_out(cast, version, drop, how, layout):
    first, rest = (part.drop(columns=LAYOUTS[layout]) for part in (FIRST, REST))
    attach(version, without=LAYOUTS[layout])
    drop.append(first)
    pull()
    remove(cast, stored(version).get(), how)

    drop.touch("log.csv")
    drop.write("copy.csv", first)
    drop.write("shuffled.parquet", first.sample(frac=1, random_state=0)[first.columns[::-1]])
    pull()
    assert sizes(version) == []

    drop.write("renamed.csv", drop.remove("log.csv"))
    drop.append(rest, "renamed.csv")
    drop.publish("again")
    sources.add_source(cast.owner, version, "again", {})
    pull()
    assert sizes(version) == [200]


def test_rows_added_to_a_file_without_times_stand_in_the_period_that_it_names(version, drop):
    attach(version, without=["applied"])
    for part, name in ((FIRST, "2025-01.csv"), (loans("2025-02"), "2025-02.csv"), (REST, "2025-01.csv")):
        drop.append(part.drop(columns="applied"), name)
        pull()
    periods = [place.when for place in places(list(stored(version))).values()]
    assert periods == ["January 2025", "February 2025", "January 2025"]


def test_the_page_says_how_many_rows_were_left_out_and_an_upload_brings_them_back(cast, version, shelf, browse):
    attach(version)
    shelf.append(FIRST)
    pull()
    remove(cast, stored(version).get(), "erased")
    shelf.touch("log.csv")
    pull()
    assert "It left out 400 rows" in browse(cast.owner).get(version.url("monitoring:data")).text
    send(version, FIRST)
    assert sizes(version) == [400]


def test_erased_rows_stay_out_when_their_outcomes_are_filled_in_or_the_columns_change(cast, version, drop):
    attach(version)
    drop.write("log.csv", FIRST.assign(defaulted=None))
    pull()
    remove(cast, stored(version).get(), "erased")
    layout = Feed.of(version).schema.model_dump()
    layout["columns"] = [each | {"role": "ignore"} if each["name"] == "income" else each for each in layout["columns"]]
    change_columns(cast.owner, version, type(Feed.of(version).schema).checked(**layout), "No longer an input")
    drop.write("log.csv", JANUARY)
    pull()
    assert held(version) == ids(REST)


def test_files_that_a_change_of_columns_read_again_are_still_known(cast, version, drop):
    attach(version)
    for part in (FIRST, REST[:100]):
        drop.append(part)
        pull()
    change_columns(cast.owner, version, Feed.of(version).schema.model_copy(update={"zone": "Asia/Tokyo"}), "Zone")
    drop.append(REST[100:])
    pull()
    assert (sizes(version), Source.objects.get().rows_left_out) == ([400, 100, 100], 0)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_withdrawn_first", [True, False])
@pytest.mark.parametrize("mend", [lambda rows: changed(rows, [7, 8], risk=0.5), lambda rows: rows.drop(index=[7, 8])])
def test_a_withdrawn_file_that_is_corrected_is_taken_whole(cast, version, drop, mend, is_withdrawn_first, layout):
    wrong = FIRST.drop(columns=LAYOUTS[layout])
    attach(version, without=LAYOUTS[layout])
    drop.write("january.csv", wrong)
    pull()
    steps = [lambda: remove(cast, stored(version)[0], "withdrawn"), lambda: drop.write("january.csv", mend(wrong))]
    for step in steps if is_withdrawn_first else reversed(steps):
        step()
        pull()
    drop.touch("january.csv")
    drop.write("old copy.csv", wrong)
    pull()
    assert sum(sizes(version)) == len(mend(wrong))


def test_of_an_erased_file_only_the_rows_that_were_corrected_return(cast, version, drop):
    attach(version)
    drop.write("january.csv", FIRST)
    pull()
    remove(cast, stored(version).get(), "erased")
    drop.write("january.csv", changed(FIRST, [7, 8], risk=0.5))
    pull()
    assert held(version) == ids(FIRST[7:9])
    drop.write("january.csv", FIRST.assign(risk=FIRST["risk"] / 2))
    pull()
    assert sizes(version) == [2, 400]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_of_only_the_latest_rows_is_no_correction(cast, version, drop, order):
    attach(version)
    drop.write("latest.csv", FIRST[::order])
    pull()
    remove(cast, stored(version).get(), "withdrawn")
    drop.write("latest.csv", JANUARY[200:][::order])
    pull()
    assert held(version) == ids(REST)


def test_a_row_that_is_changed_back_is_taken_again_but_an_old_file_undoes_no_correction(version, drop):
    attach(version)
    for risk in (0.1, 0.2, 0.1, 0.2):
        drop.write("january.csv", changed(FIRST, [7], risk=risk))
        pull()
    drop.write("correction.csv", changed(FIRST, [7], risk=0.3)[7:8])
    pull()
    drop.write("copy.csv", drop.frames["january.csv"])
    drop.append(REST, "january.csv")
    pull()
    assert sizes(version) == [400, 1, 1, 1, 1, 200]
    assert table_of(stored(version)[1:5], Feed.of(version).schema).numbers("risk").tolist() == [0.2, 0.1, 0.2, 0.3]


def test_equal_rows_of_coarse_data_are_different_cases(cast, version, drop):
    def coarse(month):
        return loans(month).assign(income=1, risk=0.25).drop(columns=LAYOUTS["neither"])

    attach(version, without=LAYOUTS["neither"])
    drop.append(coarse("2025-01"))
    pull()
    remove(cast, stored(version).get(), "erased")
    for rows in (coarse("2025-02"), coarse("2025-03")[:1], coarse("2025-03")[:1]):
        drop.append(rows)
        pull()
    drop.write("april.csv", coarse("2025-04"))
    pull()
    assert sizes(version) == [400, 1, 1, 400]


def test_outcomes_of_people_who_are_scored_again_are_not_taken_for_repeats(version, drop):
    attach(version, holds="outcomes")
    outcomes = FIRST[["loan_id", "defaulted"]].assign(defaulted=0)
    for month, rows in {"january": [1], "february": [2]}.items():
        drop.write(f"{month}.csv", changed(outcomes, rows, defaulted=1))
        pull()
    assert sizes(version, "outcomes") == [400, 400]


def test_a_whole_extract_of_outcomes_gives_only_the_new_ones(version, drop):
    attach(version, holds="outcomes")
    for night in (200, 400, 600):
        drop.write(f"{night}.csv", JANUARY[:night][["loan_id", "defaulted"]].sort_values("loan_id"))
        pull()
    assert held(version, "outcomes") == ids(JANUARY)


def test_right_outcomes_stand_whole_when_the_wrong_ones_before_them_are_withdrawn(cast, version, drop):
    attach(version, holds="outcomes")
    right = FIRST[["loan_id", "defaulted"]]
    for name, rows in {"wrong.csv": right.assign(defaulted=0), "right.csv": right}.items():
        drop.write(name, rows)
        pull()
    remove(cast, stored(version, "outcomes")[0], "withdrawn")
    pull()
    assert held(version, "outcomes") == ids(FIRST)


def test_a_part_is_read_as_its_whole_file_would_be(version, drop):
    attach(version)
    rows = JANUARY.iloc[[-1, 0]].assign(income=[1234.5, 1234], risk=[0.5, 0.125])
    lines = [
        "loan_id;applied;income;region;risk;defaulted\n",
        "007;31/01/2025 10:00;1.234,5;NA;0,5;1\n",
        "008;02/01/2025 10:00;1.234;NA;0,125;0\n",
    ]
    for last in (2, 3):
        drop.put("log.csv", "".join(lines[:last]).encode())
        pull()
    table = table_of(stored(version), Feed.of(version).schema)
    assert [table.numbers(name).tolist() for name in ("income", "risk")] == [list(rows["income"]), list(rows["risk"])]
    assert table.levels("loan_id").labels == ["007", "008"]
    assert f"{stored(version)[1].first_at:%d %B}" == "02 January"


def test_a_bad_new_row_is_named_by_its_line_in_the_file(version, drop):
    attach(version)
    drop.append(FIRST)
    pull()
    drop.append(changed(REST.astype({"risk": object}), [9], risk="high"))
    pull()
    assert Source.objects.get().refused["log.csv"].startswith("log.csv, line 411, column risk")
    drop.write("log.csv", JANUARY)
    pull()
    assert (sizes(version), Source.objects.get().refused) == ([400, 200], {})


def test_a_row_dated_years_ahead_holds_up_no_other(cast, version, drop):
    attach(version)
    drop.write("log.csv", changed(FIRST, [7], applied=pd.Timestamp("2205-01-01")))
    pull()
    assert sizes(version) == [399] and inbox(cast.owner).count() == 1
    assert "line 9, column applied: the time is over a year ahead" in Source.objects.get().refused["log.csv"]
    drop.write("log.csv", FIRST)
    pull()
    assert (held(version), Source.objects.get().refused) == (ids(FIRST), {})


def test_erasing_names_the_other_files_that_hold_the_same_cases(cast, version, drop, browse):
    attach(version)
    for rows in (FIRST.assign(defaulted=None), FIRST, JANUARY):
        drop.write("log.csv", rows)
        pull()
    first, second, _ = stored(version)
    page = browse(cast.admin).post(f"/datasets/{first.pk}/erase/", {"reason": "Personal data"}, follow=True)
    assert "some of its cases are also in log.csv (version 1)" in page.text
    assert datasets.erase_dataset(cast.admin, second, "Personal data")


def test_no_cell_is_kept_to_know_erased_rows_by(cast, version, drop):
    attach(version)
    drop.append(FIRST)
    pull()
    dataset = stored(version).get()
    remove(cast, dataset, "erased")
    taking = Taking.objects.get()
    assert not files.exists(dataset.original) and taking.cases == "" and len(taking.rows) < 11 * 400


def test_digests_stay_what_installations_have_stored():
    row = pd.DataFrame({"loan_id": ["a", "b"], "applied": "2025-01-02 10:00", "risk": [0.25, 0.5], "defaulted": [1, 0]})
    digests = Digests(open_source(row), propose_schema(row, **ROLES))
    assert (packed(digests.rows), packed(digests.cases)) == ("XhrVNCLnfxjVY2mU+Ufd6A==", "qRqHO/y17qQnNx2u2ZpLaw==")


def test_a_file_that_was_also_uploaded_is_stored_once_and_stays_out_with_it(cast, version, drop):
    attach(version)
    upload = send(version, FIRST)
    drop.append(FIRST)
    pull()
    assert list(stored(version)) == [upload]
    remove(cast, upload, "erased")
    drop.append(REST)
    pull()
    assert held(version) == ids(REST)


def pull_as_released(cast, version, drop, frame, how):
    """As 0.1.0 stored a pulled file: whole, and with no digests."""
    drop.write("log.csv", frame)
    pull()
    if how:
        remove(cast, stored(version).get(), how)
    Taking.objects.all().delete()


@pytest.mark.parametrize("layout", ["ids and times", "neither"])
@pytest.mark.parametrize("how", [None, "withdrawn", "erased", "purged"])
def test_a_file_that_was_pulled_before_digests_were_kept_is_known_again(cast, version, drop, how, layout):
    first, rest = (part.drop(columns=LAYOUTS[layout]) for part in (FIRST, REST))
    attach(version, without=LAYOUTS[layout])
    pull_as_released(cast, version, drop, first, how)
    for part in (first[:0], rest[:100], rest[100:]):
        drop.append(part)
        pull()
    assert sizes(version) == ([100, 100] if how else [400, 100, 100])


def test_a_withdrawal_during_a_pull_is_not_written_over(cast, version, drop, monkeypatch):
    attach(version)
    drop.write("january.csv", FIRST)
    pull()
    drop.write("january.csv", changed(FIRST, [7], risk=0.5))
    save = job.Pull._save

    def withdraw_first(*given, **fields):
        monkeypatch.setattr(job.Pull, "_save", save)
        remove(cast, stored(version).get(), "withdrawn")
        save(*given, **fields)

    monkeypatch.setattr(job.Pull, "_save", withdraw_first)
    pull()
    assert sizes(version) == [400] and stored(version).get().name == "january.csv"


@pytest.mark.parametrize("layout", ["ids and times", "neither"])
def test_a_spark_folder_is_one_batch_once_it_is_whole_and_may_be_added_to(cast, browse, version, shelf, layout):
    rows = JANUARY.drop(columns=LAYOUTS[layout])
    attach(version, without=LAYOUTS[layout])
    first, later = (f"scores.parquet/part-0000{{}}-{job * 32}-c000.snappy.parquet" for job in "ab")
    shelf.write(first.format(0), rows[:200])
    shelf.write("scores.parquet/_temporary/0/part-00001.parquet", rows[200:400])
    shelf.put("terms.pdf", b"%PDF")
    pull()
    client = browse(cast.owner)
    assert sizes(version) == []
    assert client.get(f"/api/v1/sources/{Source.objects.get().pk}/").json()["passed_over"] == [
        {"reason": "format", "count": 1, "names": ["terms.pdf"]},
        {"reason": "being_written", "count": 1, "names": [f"scores.parquet ({'a' * 32}).zip"]},
    ]
    assert "terms.pdf" in client.get(version.url("monitoring:data")).text

    shelf.write(first.format(1), shelf.remove("scores.parquet/_temporary/0/part-00001.parquet"))
    shelf.put("scores.parquet/_SUCCESS", b"")
    pull()
    shelf.write(later.format(0), rows[400:])
    pull()
    assert sizes(version) == [400, 200]
    assert [each["reason"] for each in Source.objects.get().passed_over] == ["format"]


def test_times_that_look_like_others_are_refused_with_their_cause(version, shelf):
    attach(version)
    today = datetime.datetime.now(datetime.UTC).date()
    seconds = (today - datetime.date(1960, 1, 1)).days * 86_400
    shelf.write("sas.csv", JANUARY[:2].assign(applied=seconds))
    shelf.write("teradata.csv", JANUARY[:2].assign(applied=[f"{today:%y}/01/01", f"{today:%y}/01/02"]))
    pull()
    refused = Source.objects.get().refused
    assert sizes(version) == [] and "SAS" in refused["sas.csv"] and "Teradata" in refused["teradata.csv"]


def test_compressed_files_and_parquet_with_no_ending_are_pulled(version, shelf):
    attach(version)
    shelf.put("a.csv.gz", gzip.compress(JANUARY[:100].to_csv(index=False).encode()))
    shelf.put("b", JANUARY[100:300].to_parquet())
    shelf.put("c.json", JANUARY[300:].to_json(orient="records", date_format="iso").encode())
    pull()
    assert sorted(sizes(version)) == [100, 200, 300]


def test_rows_that_are_added_to_a_file_keep_their_limits(version, drop):
    attach(version)
    for part in (FIRST, REST):
        drop.append(part.assign(income="<1,000.50"))
        pull()
    schema = Feed.objects.get().schema
    assert [table_of([each], schema).reporting_limits for each in stored(version)] == [{"income": [1000.5]}] * 2
