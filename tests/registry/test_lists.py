import io

import pytest
from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from python_calamine import CalamineWorkbook

from registry.bulk.services import rate_models, reassign_models
from registry.dependencies import services as relations
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import PredictiveModel
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from tenure_core.models import Entry, Head, Notice
from tests.support.cast import PASSWORD
from tests.support.governance import fresh, in_days, raise_finding
from tests.support.sheets import imported, rows_of

MODELS, FINDINGS = "/registry/predictivemodel/", "/registry/finding/"


@pytest.fixture
def models(cast):
    imported(
        cast.admin,
        "name,stage,tier,owner,tags,vendor,origin,next review,approved,depends on,Région\n"
        f'A,live,high,owner,"retail, irb",Acme,vendor,{in_days(-1)},yes,B,Zürich\n'
        "B,suspended,,owner,retail credit,,,,,,\nC,live,low,teammate,,,,,,A,\nD,,,owner,,,,,,,\n",
    )
    lifecycle.void_model(cast.owner, PredictiveModel.objects.get(key="d"), "A duplicate")
    return {model.key: model for model in PredictiveModel.objects.all()}


def test_the_list_and_its_export_follow_the_search_and_filters(cast, browse, models):
    client = browse(cast.viewer)
    expected = {
        **{"": "ABC", "void=only": "D", "void=also": "ABCD", "tier__exact=": "B", "tier__exact=low": "C"},
        **{"attention=review_overdue": "A", "attention=trouble_upstream": "AC", "attention=no_approval": "C"},
        **{"tag=retail": "A", "origin__exact=vendor": "A", "leading_version__stage__exact=live": "AC"},
        **{f"owner__id__exact={cast.teammate.pk}": "C", f"team__id__exact={cast.other_team.pk}": ""},
        **{"q=acme": "A", "q=ZÜRICH+retail": "A", 'q="retail credit"': "B", "q=Région": "", "health=fail": ""},
    }
    for query, names in expected.items():
        assert "".join(map(str, client.get(f"{MODELS}?{query}").context["cl"].result_list)) == names, query
        assert "".join(row["name"] for row in rows_of(client.get(f"{MODELS}?{query}&export=csv").content)) == names
    assert "Narrowed by the link" in client.get(f"{MODELS}?leading_version__stage__in=live,approved").text
    page = client.get(MODELS).text
    assert "Narrowed by the link" not in page
    assert (page.count("</span>Trouble upstream"), page.count("</span>No approval")) == (2, 1)
    assert rows_of(browse(cast.outsider).get(f"{MODELS}?export=csv").content) == []


def test_findings_filter_by_incident_overdue_and_accepted(cast, browse, version):
    raise_finding(cast, version, title="A", report_by=in_days(3))
    raise_finding(cast, version, title="B", due_on=in_days(-1))
    accepted = raise_finding(cast, version, title="C", due_on=in_days(-1))
    findings.accept_risk(cast.approver, accepted, {"reason": "Small", "expires_on": in_days(9)}, PASSWORD)
    for query, titles in {
        "incident=yes": "A",
        "status=overdue": "B",
        "status=accepted": "C",
        "status=open": "CBA",
    }.items():
        rows = rows_of(browse(cast.viewer).get(f"{FINDINGS}?{query}&export=csv").content)
        assert "".join(row["title"] for row in rows) == titles


def test_queries_do_not_grow_with_the_rows(cast, browse, models):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for address in (f"{MODELS}?q=e", f"{FINDINGS}?", reverse("registry:as-of") + "?"):
                assert client.get(address).status_code == client.get(f"{address}&export=xlsx").status_code == 200
        return len(captured)

    client = browse(cast.owner)
    raise_finding(cast, models["a"].leading)
    few = queries()
    for draft in imported(cast.admin, "name,depends on\n" + "".join(f"M{n},B\n" for n in range(5))).outcomes:
        raise_finding(cast, draft.model.leading)
    assert queries() == few


def test_every_list_exports_and_holds_no_secret(cast, browse, models):
    for kind in admin.site._registry:
        address = reverse(f"admin:{kind._meta.app_label}_{kind._meta.model_name}_changelist")
        assert browse(cast.admin).get(f"{address}?export=xlsx").content.startswith(b"PK")
        assert cast.admin.password not in browse(cast.admin).get(f"{address}?export=csv").text
        assert browse(cast.viewer).get(f"{address}?export=csv").status_code == (
            403 if kind.subject_path is None else 200
        )
    assert browse(cast.admin).get(f"{MODELS}?export=pdf").status_code == 400


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_importing_an_export_changes_nothing(cast, browse, models, kind):
    policies.add_custom_field(cast.admin, "Owner")
    awkward = {"name": "=1+1\nTwo", "purpose": "- a\r\n- b", "problem": "'=x", "vendor": "007", "tags": "a;b, NA"}
    inventory.change_model(cast.owner, models["a"], awkward | {"custom": {"Owner": "@desk"}})
    inventory.add_version(cast.owner, models["a"], "Next")
    relations.add_dependency(cast.owner, models["a"], {"source": "Core; old"})
    relations.add_dependency(
        cast.admin, models["a"], {"upstream": inventory.register_model(cast.outsider, {"name": "Z"})}
    )
    content, before = browse(cast.owner).get(f"{MODELS}?void=also&export={kind}").content, Head.objects.get().sequence
    plan = imported(cast.owner, content, name=f"models.{kind}")
    assert [(row.action, row.notes) for row in plan.outcomes] == [("unchanged", [])] * 4
    assert Head.objects.get().sequence == before
    if kind == "xlsx":
        row = (
            CalamineWorkbook.from_filelike(io.BytesIO(content))
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()[1]
        )
        assert {"=1+1\nTwo", "007", in_days(-1), "b\nA model that you may not see"} <= set(row)
    else:
        assert rows_of(content)[0]["name"] == "'=1+1\nTwo"


def test_all_filtered_models_are_reassigned_with_their_former_owners_findings(cast, browse, models):
    theirs = raise_finding(cast, models["a"].leading)
    other = raise_finding(cast, models["a"].leading, owner=cast.admin)
    client, address = browse(cast.admin), f"{reverse('registry:reassign')}?owner__id__exact={cast.owner.pk}"
    form = {"models": client.get(address).context["form"].initial["models"], "owner": cast.teammate.pk}
    done = client.post(address, form | {"reason": "Leaving", "with_findings": "on"}, follow=True)
    assert "Reassigned 2 models and 1 open finding." in done.text
    assert [fresh(each).owner for each in (models["b"], theirs, other)] == [cast.teammate, cast.teammate, cast.admin]
    assert Entry.objects.filter(subject_id=models["b"].pk).first().content["reason"] == "Leaving"
    assert Notice.objects.filter(user=cast.teammate, key__startswith="reassignment").count() == 1


def test_ticking_models_reassigns_only_those(cast, browse, models):
    ticked = {"action": "reassign", "_selected_action": [models["b"].pk], "index": 0}
    assert list(browse(cast.owner).post(MODELS, ticked, follow=True).context["shown"]) == [models["b"]]


def test_one_model_that_cannot_be_reassigned_stops_all(cast, models):
    foreign, before = inventory.register_model(cast.outsider, {"name": "Z"}), Head.objects.get().sequence
    with pytest.raises(ValidationError, match="Z: Choose someone who holds the role"):
        reassign_models(cast.admin, [models["a"], foreign], "Why", cast.teammate)
    with pytest.raises(PermissionDenied):
        reassign_models(cast.owner, [models["a"]], "Why", cast.outsider, cast.other_team)
    assert (Head.objects.get().sequence, fresh(models["a"]).owner) == (before, cast.owner)


def test_ticked_models_are_rated_together_or_not_at_all(cast, browse, models):
    def tiers():
        return [fresh(models[key]).tier for key in "abc"]

    def rate(person):
        client, ticked = browse(person), [models[key].pk for key in "ab"]
        page = client.post(MODELS, {"action": "rate", "_selected_action": ticked, "index": 0}, follow=True)
        answers = dict.fromkeys(QUESTIONS, 1) | page.context["form"].initial
        return client.post(page.redirect_chain[-1][0], answers, follow=True).text

    assert "A: It is rated high now. Only a validator" in rate(cast.owner) and tiers() == ["high", "", "low"]
    with pytest.raises(ValidationError, match="Nothing is rated"):
        rate_models(cast.owner, [models["b"], models["a"]], answers=dict.fromkeys(QUESTIONS, 1))
    assert tiers() == ["high", "", "low"]
    assert "Rated 2 models as medium risk." in rate(cast.validator) and tiers() == ["medium", "medium", "low"]
