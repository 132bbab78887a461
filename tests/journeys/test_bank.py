"""A model trained on 2008 meets 2009 and 2010, through a real scheduler and worker on PostgreSQL and Redis."""

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.pdfs import text_of
from tests.support.servers import redis_server, wait_until

LEFT_OUT = ["duration", "emp.var.rate", "cons.price.idx", "cons.conf.idx", "euribor3m", "nr.employed"]
FAILURE_MODES = {
    "calibration": ("The share of clients who subscribe changes", "Stop budgeting from the scores, and recalibrate."),
    "drift": ("The campaign calls other kinds of client", "Compare with calibration before acting."),
}
PEOPLE = f"""
from tenure_core import services
admin = services.set_up("Test bank", dict(username="admin", name="Admin"), "{PASSWORD}", alone=False)
people = [
    services.add_person(admin, dict(username=role, name=role.title(), email=role + "@example.org"), "{PASSWORD}", role)
    for role in ("owner", "approver")
]
print(services.issue_token(people[0], people[0]))
"""
APPROVE = f"""
from fmea.models import Worksheet
from fmea.worksheets.services import approve_worksheet
from tenure_core.models import User
approve_worksheet(User.objects.get(username="approver"), Worksheet.objects.get(), "{PASSWORD}")
"""


def scored_calls(shared):
    calls = pd.read_csv(shared / "data/drift/bank_additional_full.csv").drop(columns=LEFT_OUT)
    inputs, in_2008 = calls.drop(columns=["period", "y"]), calls["period"] < "2009"
    prepare = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(prepare, LogisticRegression(max_iter=1000)).fit(inputs[in_2008], calls["y"][in_2008] == "yes")
    calls["p"] = model.predict_proba(inputs)[:, 1]
    return calls[in_2008], calls[~in_2008]


def test_calibration_fails_in_march_2009_and_one_finding_gathers_the_later_failures(
    shared, tmp_path, postgres, smtp, keep
):
    reference, later = scored_calls(shared)
    with redis_server(tmp_path) as broker:
        tenure = Installation(
            tmp_path, DATABASE_URL=postgres.new_database(), CELERY_BROKER_URL=broker.url, EMAIL_URL=smtp.url
        )
        owner = Api(tenure, tenure.python(PEOPLE))
        with tenure.running():
            roles = {"target": "y", "prediction": "p", "time": "period"}
            owner.upload(
                "datasets/register/",
                "2008.csv",
                reference.to_csv(index=False).encode(),
                name="Term deposit",
                outcome_days=0,
                **roles,
            )
            checks = {check["kind"]: check["id"] for check in owner.all("checks/")}
            worksheet = owner.post("worksheets/", version="term-deposit")["id"]
            for kind, (failure_mode, reaction) in FAILURE_MODES.items():
                ratings = {"severity": 7, "occurrence": 6, "detection": 3, "action": "Recalibrate every quarter"}
                row = owner.post("failure-modes/", worksheet=worksheet, failure_mode=failure_mode, **ratings)
                owner.post("controls/", failure_mode=row["id"], check=checks[kind], reaction=reaction)
            tenure.python(APPROVE)

            def current_runs():
                return owner.all(f"runs/?check={checks['calibration']}&state=current")[::-1]

            def calibration_alarms():
                findings = [each for each in owner.all("findings/") if "Calibration" in each["title"]]
                return [note["heading"] for finding in findings for note in finding["notes"]]

            for count, (month, calls) in enumerate(later.groupby("period"), 1):
                owner.upload("datasets/", f"{month}.csv", calls.to_csv(index=False).encode(), version="term-deposit")
                wait_until(lambda count=count: len(current_runs()) == count, f"the run for {month}")
            # Alarms follow once all of the version's checks have judged the month.
            wait_until(lambda: "November 2010" in calibration_alarms(), "the last alarm")
            wait_until(lambda: any("Calibration" in subject for subject in smtp.subjects()), "the mail")
            runs, findings = current_runs(), owner.all("findings/")
    tenure.run("report", "term-deposit", "--out", "report.pdf")
    tenure.run("verify", "--ledger")
    keep("bank.pdf", (tmp_path / "report.pdf").read_bytes)

    assert (runs[0]["period_label"], runs[0]["verdict"]) == ("March 2009", "fail")
    failed = [run["period_label"] for run in runs if run["verdict"] == "fail"]
    assert len(runs) == 19 and failed[-1] == "November 2010"
    [finding] = [each for each in findings if "Calibration" in each["title"]]
    assert [(mode["failure_mode"], mode["reaction"]) for mode in finding["failure_modes"]] == [
        FAILURE_MODES["calibration"]
    ]
    assert [note["heading"] for note in finding["notes"]] == failed

    [message] = [message for message in smtp.messages if "Calibration" in message["Subject"]]
    assert message["To"] == "owner@example.org"
    assert all(words in message.get_content() for words in ("March 2009", *FAILURE_MODES["calibration"]))

    monitoring, section = text_of((tmp_path / "report.pdf").read_bytes()).split("Calibration failed Open", 1)
    assert "First failure: March 2009" in monitoring
    for words in (*FAILURE_MODES["calibration"], "Owner, by mail on", *failed):
        assert words in section
