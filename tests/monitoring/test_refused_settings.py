"""A setting that can match nothing in the data is refused, wherever it is given."""

import pytest
from click.testing import CliRunner
from django.core.exceptions import ValidationError

import tenure
from diagnostics.services.setups import change_setup
from monitoring.models import Feed
from monitoring.services import checks, datasets
from monitoring.services.columns import change_columns
from registry.inventory.services import add_version
from registry.models import PredictiveModel
from tenure.checks.control_chart import ControlChart
from tenure.checks.performance import Performance
from tenure.commands.main import main
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload
from tests.support.tasks import predictions_of

OFF_SCALE = r"Each prediction is a probability.*at most 1\. For 30%, write 0\.3"


def with_channel(month="2024-12"):
    rows = loans(month)
    return rows.assign(channel=["broker"] * 300 + ["branch"] * 97 + ["quillfeather"] * 3)


def share_of(level):
    return {"statistic": "share", "column": "channel", "level": level}


@pytest.mark.parametrize(
    ("kind", "parameters", "said"),
    [
        ("control_chart", share_of("Broker"), 'as the data does: "broker"'),
        ("control_chart", share_of("Quillfeather"), 'commonest values are "broker"'),
        ("quality", {"rules": ['if channel = "Broker" then income > 0']}, 'as the data does: "broker"'),
        ("quality", {"rules": ['channel in ("broker", "BRANCH")']}, 'as the data does: "branch"'),
        ("quality", {"columns": ["Channel"]}, "Channel"),
        ("drift", {"columns": ["Channel"]}, "Channel"),
        ("fairness", {"columns": ["Channel"]}, "Channel"),
        ("fairness", {"favourable_classes": ["0"]}, "predicts classes"),
    ],
)
def test_a_check_that_names_what_the_data_lacks_is_refused(cast, api, version, kind, parameters, said):
    start_monitoring(version, roles=ROLES | {"group": "channel"}, reference=with_channel())
    body = {"version": "loan-default/1", "kind": kind, "parameters": parameters}
    answer = api(cast.owner).post("/api/v1/checks/", body, format="json")
    assert answer.status_code == 400
    assert said in answer.json()["detail"]
    assert "quillfeather" not in answer.json()["detail"]


def test_a_level_may_be_rare_or_new_and_a_rule_may_allow_one_that_never_came(cast, version):
    start_monitoring(version, reference=with_channel())
    chart = checks.add_check(cast.owner, version, "control_chart", share_of("quillfeather"))
    checks.add_check(cast.owner, version, "quality", {"rules": ['channel in ("broker", "branch", "online")']})
    with pytest.raises(ValidationError, match="online"):
        checks.change_check(cast.owner, chart, {"parameters": {"level": "online"}})
    send(version, loans("2025-01").assign(channel="online"))
    checks.change_check(cast.owner, chart, {"parameters": {"level": "online"}})


def test_a_favourable_class_must_be_one_of_the_model(cast, version):
    rows, roles, _ = predictions_of("labels")
    start_monitoring(version, roles=roles, reference=rows)
    with pytest.raises(ValidationError, match='as the data does: "a"'):
        checks.add_check(cast.owner, version, "fairness", {"favourable_classes": ["A"]})
    checks.add_check(cast.owner, version, "fairness", {"favourable_classes": ["a"]})


def test_a_threshold_of_30_on_probabilities_is_refused_on_the_server(cast, api, version):
    with upload(loans("2024-12")).path.open("rb") as file:
        body = {"name": "Other", "file": file, "threshold": 30, **ROLES}
        answer = api(cast.owner).post("/api/v1/datasets/register/", body, format="multipart")
    assert "write 0.3" in answer.json()["fields"]["threshold"][0]
    assert not PredictiveModel.objects.filter(name="Other").exists()

    start_monitoring(version)
    for attempt in (
        lambda: datasets.change_feed(cast.owner, Feed.of(version), {"threshold": 30}),
        lambda: change_setup(cast.owner, version, {"threshold": 30}),
        lambda: change_setup(cast.owner, version, {"bands": [0, 0.1, 30]}),
    ):
        with pytest.raises(ValidationError, match=OFF_SCALE):
            attempt()


def test_a_threshold_in_percent_does_not_pass_to_probabilities(cast, model, version):
    rows = loans("2024-12")
    start_monitoring(version, reference=rows.assign(risk=100 * rows.risk, share=rows.risk), threshold=30)
    with pytest.raises(ValidationError, match="present one"):
        datasets.set_reference(cast.owner, version, upload(rows), reason="Newer")
    schema = Feed.of(version).schema
    roles = {"risk": "aside", "share": "prediction"}
    columns = [each.model_copy(update={"role": roles.get(each.name, each.role)}) for each in schema.columns]
    with pytest.raises(ValidationError, match="change that first"):
        change_columns(cast.owner, version, schema.changed(columns=columns), "The wrong column")
    second = add_version(cast.owner, model)
    with pytest.raises(ValidationError, match="last version’s"):
        start_monitoring(second)
    start_monitoring(second, threshold=0.3)


def test_the_library_and_the_commands_refuse_the_same(tmp_path):
    rows = with_channel()
    baseline = tenure.Baseline.fit(rows, **ROLES)
    for attempt in (
        lambda: tenure.Baseline.fit(rows, threshold=30, **ROLES),
        lambda: baseline.check(rows, checks=[Performance(threshold=30)]),
        lambda: tenure.diagnose(rows, threshold=30, **ROLES),
        lambda: tenure.diagnose(rows, bands=[30], **ROLES),
        lambda: tenure.Guard.fit(rows, threshold=30, **ROLES),
    ):
        with pytest.raises(tenure.Refused, match=OFF_SCALE):
            attempt()
    with pytest.raises(tenure.Refused, match="as the data does"):
        baseline.check(rows, checks=[ControlChart(**share_of("Broker"))])

    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    (plan := tmp_path / "checks.toml").write_text(
        '[control_chart]\nstatistic="share"\ncolumn="channel"\nlevel="Broker"'
    )
    ended = CliRunner().invoke(main, ["check", str(path), str(path), "--checks", str(plan)])
    assert (ended.exit_code, "as the data does" in ended.output) == (2, True)
