from monitoring.services.datasets import withdraw_dataset
from tests.support.audits import dossier_text
from tests.support.portfolio import loans, send, start_monitoring, work_on_data


def test_a_file_or_result_is_found_by_its_period_name_or_kind(cast, version, browse):
    [check] = start_monitoring(version, "calibration", outcome_days=0)
    for number in (1, 2, 3):
        send(version, loans(f"2025-0{number}", worse_by=2 * (number == 3)), name=f"part {number}.csv")
    work_on_data()
    client = browse(cast.owner)

    def files(**query):
        return [each.name for each in client.get(version.url("monitoring:data"), query).context["datasets"]]

    def results(**query):
        return [each.period_label for each in client.get(check.get_absolute_url(), query).context["runs"]]

    assert files(find="2025-02") == files(find="PART 2") == ["part 2.csv"]
    assert files(only="reference") == ["reference.csv"]
    assert files(find="\x00", only="nonsense") == files()
    assert results(find="Jan-Feb 2025") == ["February 2025", "January 2025"]
    assert results(only="fail") == ["March 2025"]
    assert "No file matches" in client.get(version.url("monitoring:data"), {"find": "other"}).text


def test_the_dossier_lists_the_latest_withdrawn_files_and_counts_the_rest(cast, version, api, monkeypatch):
    monkeypatch.setattr("audits.dossier.contents.LISTED_FILES", 1)
    start_monitoring(version, "calibration")
    for number in (1, 2, 3):
        batch = send(version, loans(f"2025-0{number}", 20), name=f"part{number}.csv")
        withdraw_dataset(cast.owner, batch, "A slip")
    text = " ".join(dossier_text(api(cast.owner), "loan-default").split())
    assert "2 more files, which the attached ledger extract lists" in text
    assert "part3.csv, on" in text and "part2.csv, on" not in text
