"""A strike takes words, and nothing that Tenure works out from them changes."""

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from audits.auditing import services as auditing
from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.models import Source
from monitoring.services import sources
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle.gates import outdated_evidence
from registry.models import Strike
from registry.policies import services as policies
from registry.strikes import facts
from registry.strikes import services as strikes
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import Reminder
from tenure_core.services import issue_token
from tenure_core.striking.redactions import StrikeWords
from tenure_core.striking.words import Words
from tests.support import audits, governance
from tests.support.cast import PASSWORD, work
from tests.support.governance import fresh, in_days
from tests.support.portfolio import start_monitoring
from tests.support.searching import tables_with_the_name
from tests.support.stored import PATIENT


def test_a_word_in_an_earlier_strikes_label_leaves_the_ledger_whole(cast, model, version):
    for words in (PATIENT, "Strike"):
        governance.raise_finding(cast, version, title=f"Fall of {words}")
        governance.strike(cast, model, words)
    assert verify_ledger() == []


@pytest.mark.parametrize("typed", ["zelda_oquill", "/data/zelda_oquill.csv", "2025-01-31_zelda_oquill.csv"])
def test_typed_text_that_looks_like_a_code_goes_from_its_copies_too(cast, model, version, typed):
    policies.add_custom_field(cast.admin, "Ward")
    inventory.change_model(cast.owner, model, {"custom": {"Ward": typed}})
    inventory.change_version(cast.owner, version, {"training_data": typed})
    governance.sign_audit(cast, fresh(version))
    governance.strike(cast, model, PATIENT)
    assert outdated_evidence(fresh(version)) == [] and tables_with_the_name() == [] and verify_ledger() == []


def test_a_files_name_that_begins_with_a_day_is_no_date():
    kept = ["2025-01-31", "2025-01-31T10:00:00.5+00:00"]
    struck = StrikeWords(Words(f"{PATIENT}\n31")).of_json([*kept, "2025-01-30_zelda_oquill.csv"])
    assert struck == [*kept, "2025-01-30_[struck out].csv"]


def test_a_name_that_is_also_a_column_leaves_signed_evidence_in_force(cast, model, version):
    start_monitoring(version, "calibration")
    governance.sign_audit(cast, version)
    column = version.snapshots.first().make_up["inputs"].split(", ")[0]
    governance.raise_finding(cast, version, title=f"Mrs {column.title()} fell")
    governance.strike(cast, model, column)
    assert outdated_evidence(fresh(version)) == []


@pytest.mark.parametrize("words", [PATIENT, "Action"])
def test_nobody_is_reminded_twice(cast, model, version, words):
    worksheet = start_worksheet(cast.owner, version)
    action = {"action": f"Action: ring {PATIENT}", "action_owner": cast.owner, "action_due_on": in_days(1)}
    row = add_failure_mode(
        cast.owner, worksheet, {"failure_mode": "A miss", "severity": 3, "occurrence": 2, "detection": 2, **action}
    )
    with writing(cast.admin, "administer") as write:
        # As the first release stored it, known by a digest of its wording.
        write.change(row, {"action_identity": ""})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    work()
    sent = set(Reminder.objects.values_list("pk", flat=True))
    old_keys = set(Reminder.objects.filter(item__startswith="action:").values_list("item", flat=True))
    governance.strike(cast, model, words)
    work()
    assert old_keys and set(Reminder.objects.values_list("pk", flat=True)) == sent
    assert not Reminder.objects.filter(item__in=old_keys).exists()


def test_a_waiting_request_for_several_names_forgets_the_one_that_is_struck(cast, model, version):
    governance.raise_finding(cast, version, title=f"{PATIENT} and Barnaby Vex")
    waiting = strikes.request_strike(cast.owner, model, f"{PATIENT}\nBarnaby Vex")
    governance.strike(cast, model, PATIENT)
    assert fresh(waiting).is_waiting and fresh(waiting).words == "Barnaby Vex" and tables_with_the_name() == []


def test_a_model_that_gained_the_name_while_the_strike_waited_is_asked_once_and_listed(cast, model, version):
    governance.raise_finding(cast, version, title=PATIENT)
    strike = strikes.request_strike(cast.validator, model, PATIENT)
    late, asked = (inventory.register_model(cast.owner, {"name": name, "purpose": PATIENT}) for name in ("A", "B"))
    strikes.request_strike(cast.owner, asked, PATIENT)
    strikes.sign_strike(cast.approver, strike, PASSWORD)
    assert [Strike.objects.get(model=each).is_waiting for each in (late, asked)] == [True, True]
    assert any(place.startswith("Other models") for place in facts.out_of_reach(fresh(strike)))


def test_it_lists_the_names_of_files_that_a_source_remembers(cast, model, version, settings, tmp_path):
    start_monitoring(version)
    settings.TENURE_SOURCES.write_text(f'[drop]\nkind = "folder"\npath = "{tmp_path}"\nmodels = ["{model.key}"]\n')
    sources.add_source(cast.owner, version, "drop", {"enabled": False})
    Source.objects.update(position={"seen": {"zelda_oquill.csv": "1:2:3"}})
    governance.raise_finding(cast, version, title=PATIENT)
    assert governance.strike(cast, model, PATIENT).fields_left == [["monitoring.source", "position"]]


def test_its_pages_do_not_grow_with_the_records_that_repeat_a_passage(cast, model, version, browse, monkeypatch):
    monkeypatch.setattr(facts, "MOST_LISTED", 2)
    finding = governance.raise_finding(cast, version)
    for _ in range(5):
        findings.comment_on_finding(cast.owner, finding, f"Rang {PATIENT}")
    strike = strikes.request_strike(cast.validator, model, PATIENT)
    preview = browse(cast.approver).get(strike.get_absolute_url()).text
    assert preview.count("Rang <del>") == 1 and "5 records" in preview
    strikes.sign_strike(cast.approver, strike, PASSWORD)
    assert "and 3 more" in browse(cast.approver).get(strike.get_absolute_url()).text


def test_a_tokens_name_loses_it_too(cast, model, version):
    issue_token(cast.owner, cast.owner, name=f"For the review of {PATIENT}")
    governance.raise_finding(cast, version, title=PATIENT)
    governance.strike(cast, model, PATIENT)
    assert tables_with_the_name() == []


def test_apostrophes_alone_are_no_name(cast, model):
    with pytest.raises(ValidationError, match="two letters"):
        strikes.request_strike(cast.owner, model, "\N{MODIFIER LETTER APOSTROPHE}" * 2)


def test_an_audit_can_be_repeated_after_one_of_its_files_was_erased(cast, model, version):
    audit = audits.fill_in(cast, auditing.start_audit(cast.validator, version, "vendor"))
    erased, _ = (
        auditing.attach_evidence(cast.validator, audit.answers.first(), ContentFile(name.encode(), name))
        for name in ("Zed.txt", "plan.txt")
    )
    audits.sign(cast.validator, audit)
    strikes.erase_file(cast.approver, governance.strike(cast, model, "Zed"), erased.record_name, erased.pk)

    repeat = auditing.start_audit(cast.validator, version, "vendor")
    assert [each.name for each in repeat.answers.first().attached] == ["plan.txt"]
