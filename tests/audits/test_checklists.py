import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from audits.auditing import services as audits
from audits.catalogue import catalogue, shipped
from audits.checklists import services
from audits.datafiles import read_shipped
from audits.dossier.scopes import SAFETY_ARGUMENT, SECTIONS
from audits.evidence import TOPICS
from audits.frameworks import Framework, framework_named, frameworks
from audits.models import Audit
from registry.inventory import services as inventory
from registry.lifecycle.gates import gate_statuses
from registry.policies import services as policies
from tenure.errors import Refused
from tenure_core.errors import Conflict
from tests.support.audits import sign_audit
from tests.support.governance import fresh

LOW_RISK = dict.fromkeys(["harm", "reach", "oversight", "opacity", "feedback"], 0)
PHASES = [
    {
        "title": "Only phase",
        "questions": [
            {"id": "all", "task": "For all", "question": "Is it needed?"},
            {"id": "deep", "task": "For the riskiest", "question": "Is it stressed?", "from_tier": "high"},
        ],
    }
]


@pytest.fixture
def own(cast):
    key = services.copy_checklist(cast.admin, "vendor", "Our audit").key
    services.revise_checklist(cast.admin, key, {"phases": PHASES})
    return key


def in_the_way(version):
    [gate] = [each for each in gate_statuses(fresh(version)) if each.key == "audit"]
    return [obstacle.text for obstacle in gate.obstacles]


def test_six_checklists_ship_and_crisp_dm_has_24_tasks_in_six_phases():
    assert {key for key, _ in shipped()} == {
        *("crisp-dm", "reliability", "diagnostics", "debugging", "vendor", "safe-deployment")
    }
    assert [len(phase.questions) for phase in shipped()["crisp-dm", 1].phases] == [4, 4, 5, 4, 3, 4]


def test_every_question_has_guidance_and_every_topic_that_is_named_exists(db):
    questions = [question for checklist in shipped().values() for question in checklist.questions.values()]
    clauses = [
        clause for each in (*frameworks().values(), read_shipped(Framework, SAFETY_ARGUMENT)) for clause in each.clauses
    ]
    assert all(question.guidance for question in questions)
    assert {topic for each in (*questions, *clauses) for topic in each.evidence} <= TOPICS.keys()
    assert {topic.section for topic in TOPICS.values()} <= SECTIONS.keys()


def test_a_framework_is_found_as_people_write_it(db):
    typed = ["EU AI Act Annex IV", "SR 26-2", "SS1/23", "e23", "NIST AI RMF"]
    assert [framework_named(name).id for name in typed] == ["eu-ai-act", "sr-26-2", "ss1-23", "e-23", "nist-ai-rmf"]
    for unclear in ("23", "Basel", "-"):
        with pytest.raises(Refused, match="The frameworks are"):
            framework_named(unclear)


def test_an_audit_keeps_the_edition_that_it_began_with(cast, version, own):
    audit = audits.start_audit(cast.validator, version, own)
    reworded = [{"title": "New", "questions": [{"id": "all", "task": "For all", "question": "Is it wanted?"}]}]
    assert services.revise_checklist(cast.admin, own, {"phases": reworded}).edition == 3
    audit = Audit.objects.get()
    assert (audit.checklist_edition, [each.question for each in audit.asked()]) == (
        2,
        ["Is it needed?", "Is it stressed?"],
    )


def test_depth_follows_the_tier_and_a_shallow_audit_does_not_clear_a_model_that_is_rated_higher(cast, model, own):
    services.set_use(cast.admin, "crisp-dm", {"required_from": ""})
    services.set_use(cast.admin, own, {"required_from": "low"})
    policies.rate_model(cast.owner, model, LOW_RISK)
    assert [each.task for each in sign_audit(cast, fresh(model.leading), own).asked()] == ["For all"]
    assert in_the_way(model.leading) == []

    policies.rate_model(cast.owner, model, dict.fromkeys(LOW_RISK, 2))
    assert "made at the depth for low risk" in in_the_way(model.leading)[0]
    assert len(sign_audit(cast, fresh(model.leading), own).asked()) == 2
    assert in_the_way(model.leading) == []


def test_the_gate_asks_for_each_required_checklist_and_no_other_will_do(cast, model, version):
    sign_audit(cast, version, "debugging")
    assert in_the_way(version) == ["There is no signed audit against “CRISP-DM”."]
    sign_audit(cast, version)
    services.set_use(cast.admin, "vendor", {"required_from": "low", "vendors_only": True})
    assert in_the_way(version) == []
    inventory.change_model(cast.owner, model, {"origin": "vendor"})
    assert in_the_way(version) == ["There is no signed audit against “Vendor model”."]


def test_an_optional_audit_does_not_freshen_a_required_one_that_is_outdated(cast, version):
    inventory.change_version(cast.owner, version, {"architecture": "Trees"})
    sign_audit(cast, version)
    inventory.change_version(cast.owner, version, {"architecture": "A network"})
    sign_audit(cast, version, "vendor")
    assert "has changed in its architecture" in in_the_way(version)[0]


@pytest.mark.parametrize(
    ("phases", "complaint"),
    [
        ([], "at least 1"),
        (PHASES * 2, "appears twice"),
        ([{"title": "A", "questions": [{"id": "a", "task": "A", "question": "A?", "evidence": ["x"]}]}], "no evidence"),
        ([{"title": "A", "questions": [{"id": f"a{n}", "task": "A", "question": "?"} for n in range(301)]}], "at most"),
    ],
)
def test_a_checklist_that_cannot_be_asked_is_refused(cast, own, phases, complaint):
    with pytest.raises(ValidationError, match=complaint):
        services.revise_checklist(cast.admin, own, {"phases": phases})


def test_only_administrators_change_checklists_and_never_tenures_own(cast, own):
    with pytest.raises(PermissionDenied):
        services.revise_checklist(cast.validator, own, {"title": "Mine"})
    with pytest.raises(ValidationError, match="Copy it"):
        services.revise_checklist(cast.admin, "crisp-dm", {"title": "Mine"})


def test_two_administrators_editing_at_once_get_both_texts(cast, own):
    services.revise_checklist(cast.admin, own, {"about": "Theirs"}, seen_edition=2)
    with pytest.raises(Conflict) as raised:
        services.revise_checklist(cast.admin, own, {"about": "Mine"}, seen_edition=2)
    assert [(each.saved, each.yours) for each in raised.value.differences] == [("Theirs", "Mine")]


def test_the_api_copies_changes_and_gives_earlier_editions(cast, version, api):
    admin = api(cast.admin)
    address = (
        f"/api/v1/checklists/{admin.post('/api/v1/checklists/', {'copy_of': 'vendor', 'title': 'Ours'}).json()['id']}/"
    )
    assert admin.patch(address, {"phases": PHASES, "offered": False}).json()["edition"] == 2
    assert admin.get(address, {"edition": 1}).json()["phases"][0]["title"] == "What was disclosed"
    assert catalogue()["own-ours"].checklist.depths == {"high": 2, "medium": 1, "low": 1}
    refused = admin.post("/api/v1/audits/", {"version": "loan-default", "checklist": "own-ours"})
    assert "no longer on offer" in refused.json()["detail"]
