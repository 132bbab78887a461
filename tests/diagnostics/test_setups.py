import pickle

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.urls import reverse

from diagnostics.forms import DiagnosticForm
from diagnostics.models import Setup
from diagnostics.services import setups
from registry.inventory.services import add_version
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.errors import Refused
from tenure_core.models import Entry, Notice
from tests.support.assessed import ask, assess, model_file, only
from tests.support.governance import fresh, gates_of, go_live
from tests.support.portfolio import ROLES, loans, start_monitoring, upload
from tests.support.scorer import scoring_server


def test_a_pickle_is_refused_with_the_way_to_convert_it_and_is_not_stored(cast, version, home):
    file = upload("", "model.skops")
    file.path.write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(Refused, match=r"skops\.io\.dump"):
        setups.attach_model(cast.owner, version, file)
    assert not list(home.glob("files/*/*"))


def test_a_validator_sets_limits_but_only_the_owner_says_which_model_it_is(cast, version, settings):
    settings.TENURE_ENDPOINTS.write_text('[scorer]\nurl = "http://127.0.0.1:1/"\nmodels = ["loan-default"]\n')
    assert setups.change_setup(cast.validator, version, {"bands": [0.5, 0.1, 0.5]}).bands == [0.1, 0.5]
    with pytest.raises(PermissionDenied):
        setups.change_setup(cast.validator, version, {"endpoint": "scorer"})
    with pytest.raises(PermissionDenied):
        setups.attach_model(cast.validator, version, model_file())
    with pytest.raises(PermissionDenied):
        setups.change_setup(cast.viewer, version, {"threshold": 0.1})


def test_an_endpoint_is_called_only_while_an_administrator_lists_it_for_the_model(cast, version, settings):
    start_monitoring(version)
    only(version, "implementation")
    with scoring_server(lambda rows: [1 / (1 + 2.718281828 ** (1 + row[0])) for row in rows]) as server:

        def list_for(key):
            url = f"http://127.0.0.1:{server.server_port}/invocations"
            settings.TENURE_ENDPOINTS.write_text(f'[scorer]\nurl = "{url}"\nmodels = ["{key}"]\n')

        list_for("another-model")
        with pytest.raises(ValidationError, match="not opened"):
            setups.change_setup(cast.owner, version, {"endpoint": "scorer"})
        list_for("loan-default")
        setups.change_setup(cast.owner, version, {"endpoint": "scorer"})
        assert assess(version).verdict == "pass"
        list_for("another-model")
        calls, assessment = len(server.seen), assess(version)
    assert (assessment.verdict, len(server.seen)) == ("error", calls)
    assert "no longer open" in assessment.summary


@pytest.mark.parametrize("key", DIAGNOSTICS)
def test_saving_a_diagnostics_form_untouched_keeps_its_defaults(key):
    blank = DiagnosticForm(key=key, setup=Setup(), schema=None)
    typed = {field.name: field.value() for field in blank if field.value() is not None}
    form = DiagnosticForm(typed, key=key, setup=Setup(), schema=None)
    assert form.is_valid(), form.errors
    assert DIAGNOSTICS[key](**form.parameters) == DIAGNOSTICS[key]()


def test_a_limit_is_checked_used_and_shown_in_the_history(cast, model, version, browse):
    start_monitoring(version)
    only(version, "performance")
    with pytest.raises(ValidationError, match="least_auc"):
        setups.configure_diagnostic(cast.validator, version, "performance", {"least_auc": 7})
    with pytest.raises(ValidationError, match="Say why"):
        setups.configure_diagnostic(cast.owner, version, "performance", enabled=False)
    setups.configure_diagnostic(cast.validator, version, "performance", {"least_auc": 0.95})
    assert assess(version).verdict == "fail"
    history = browse(cast.viewer).get(reverse("registry:history", args=[model.key, 1])).text
    assert "Performance: least auc" in history and "0.95" in history


def test_a_group_is_left_out_and_brought_back_in_one_step(cast, version, browse, api):
    refits = sorted(key for key, kind in DIAGNOSTICS.items() if kind.needs == "refit")
    setups.change_setup(cast.owner, version, {"production_days": 30})
    request, client = {"version": "loan-default/1", "key": "refit", "enabled": False}, api(cast.owner)
    before = Entry.objects.count()
    assert "Say why" in client.post("/api/v1/diagnostic-setups/configure/", request).text
    answer = client.post("/api/v1/diagnostic-setups/configure/", request | {"reason": "Too slow"})
    assert (answer.json()["left_out"], Entry.objects.count()) == (refits, before + 1)

    assert "Run these again" in browse(cast.owner).get(version.url("diagnostics:catalogue")).text
    browse(cast.owner).post(version.url("diagnostics:group"), {"key": "refit", "enabled": "on"})
    assert Setup.of(version).left_out == []


def test_a_stale_set_up_form_leaves_a_newer_threshold_alone(cast, version, browse):
    start_monitoring(version, threshold=0.3)
    typed = {"every_days": 0, "production_days": 30, "threshold": 0.2, "initial-threshold": 0.2}
    browse(cast.owner).post(version.url("diagnostics:setup"), typed)
    assert (Setup.of(version).production_days, Setup.of(version).threshold) == (30, 0.3)
    browse(cast.owner).post(version.url("diagnostics:setup"), typed | {"threshold": 0.4})
    assert Setup.of(version).threshold == 0.4


def test_a_new_version_takes_over_the_limits_and_schedule_but_not_what_was_left_out(cast, version):
    reference, limit = loans("2024-12", 200), {"least_sensitivity": 0.8}
    start_monitoring(version, reference=reference)
    setups.configure_diagnostic(cast.validator, version, "subgroups", limit)
    setups.configure_diagnostic(cast.owner, version, "refit", enabled=False, reason="It cannot be refitted.")
    setups.change_setup(cast.owner, version, {"every_days": 30})
    second, other_kind = (add_version(cast.owner, version.model) for _ in range(2))
    start_monitoring(second, reference=reference)
    ask(second)
    setups.configure_diagnostic(cast.validator, version, "subgroups", {"least_sensitivity": 0.1})

    taken = Setup.objects.get(version=second)
    assert (list(taken.parameters), taken.left_out, taken.every_days) == (["subgroups"], [], 30) and taken.due_at
    assert limit.items() <= taken.parameters["subgroups"].items()
    start_monitoring(other_kind, reference=reference, roles=ROLES | {"positive": 0})
    assert Setup.of(other_kind).parameters == {}


def test_reviewers_hear_when_a_live_versions_limits_change(cast, version):
    told = Notice.objects.filter(key__startswith="oversight:")
    setups.configure_diagnostic(cast.owner, version, "calibration", {"ratio_limit": 2})
    go_live(cast, version)
    setups.configure_diagnostic(cast.owner, fresh(version), "calibration", {"ratio_limit": 2})
    assert not told.exists()
    setups.configure_diagnostic(cast.owner, fresh(version), "calibration", {"ratio_limit": 10})
    assert {cast.validator, cast.approver} <= {notice.user for notice in told.filter(title__contains="diagnostics")}


def test_a_pass_does_not_meet_limits_that_were_set_after_it(cast, version, browse):
    start_monitoring(version, reference=loans("2024-12", 500))
    only(version, "calibration")
    passed = assess(version)
    assert gates_of(version)["diagnostics"] == "passed"
    setups.configure_diagnostic(cast.validator, version, "calibration", {"ratio_limit": 1.2})
    assert gates_of(version)["diagnostics"] == "blocked"
    assert "Limits have changed since this ran: Calibration." in browse(cast.viewer).get(passed.get_absolute_url()).text
    assess(version)
    assert gates_of(version)["diagnostics"] == "passed"
    setups.change_setup(cast.owner, version, {"threshold": 0.3})
    assert gates_of(version)["diagnostics"] == "blocked"
