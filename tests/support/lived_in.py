"""Six weeks in the life of five models, with every kind of signed record. `scripts/store-installation` keeps it."""

import json
from datetime import timedelta
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from audits.auditing import services as auditing
from audits.dossier import seal
from audits.dossier.services import issue_dossier
from fmea.controls.services import add_control
from fmea.drills.services import request_drill
from fmea.findings.services import add_unforeseen
from fmea.rows.services import add_failure_mode, close_action
from fmea.worksheets.services import approve_worksheet, start_worksheet
from registry.dependencies import services as relations
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import PredictiveModel
from registry.work.reminders import SendReminders
from tenure.sealing.keys import pem_of
from tenure_core.models import Head, Signed
from tenure_core.services import add_person
from tests.support import accounts, audits, governance
from tests.support.cast import PASSWORD, new_cast, new_model, work
from tests.support.furnished import furnish
from tests.support.governance import fresh, in_days
from tests.support.portfolio import loans, send, start_monitoring
from tests.support.sheets import imported
from tests.support.stored import PATIENT, STRUCK_PATIENT


def live_through(traveller, notes: Path) -> None:
    """`notes` gets what an administrator keeps outside the installation."""
    settings.TENURE_SOURCES = settings.TENURE_HOME / "scratch/sources.toml"
    cast = new_cast()
    loan = new_model(cast)
    sepsis = inventory.register_model(cast.owner, {"name": "Sepsis alert"}, stage="validation")
    churn = inventory.register_model(cast.outsider, {"name": "Churn"}, stage="validation")
    furnish(cast, loan)
    _reject(cast, churn)
    checkpoints = []
    for week, chapter in enumerate([_prepare, _release, _import_and_retire, _incident, _strike, _answer], start=1):
        inventory.change_model(cast.outsider, fresh(churn), {"purpose": f"Ranks leavers, as worded in week {week}."})
        chapter(cast, fresh(sepsis))
        inventory.change_model(cast.owner, fresh(loan), {"tags": f"week {week}"})
        checkpoints.append(Head.objects.get().checkpoint)
        traveller.shift(timedelta(weeks=1))
    audits.run_only(SendReminders.name)
    dossiers = [issue_dossier(cast.validator, fresh(sepsis)), issue_dossier(cast.outsider, fresh(churn))]
    kept = {
        "certificate": pem_of(seal.certificate()).decode(),
        "checkpoints": [*checkpoints, Head.objects.get().checkpoint],
        "dossiers": {dossier.model.key: dossier.file for dossier in dossiers},
    }
    notes.write_text(json.dumps(kept, indent=2) + "\n")
    for kind in apps.get_models():
        assert not issubclass(kind, Signed) or kind.objects.exclude(signature=None).exists(), f"No signed {kind}"


def _prepare(cast, model):
    version = model.leading
    governance.describe(cast, model)
    for purpose in ("Warns of sepsis.", "Warns ward staff of sepsis six hours ahead."):
        inventory.change_model(cast.owner, fresh(model), {"purpose": purpose, "fallback": "The early warning score"})
    relations.list_user(cast.owner, model, {"name": "Ward desk", "email": "ward@example.org"})
    accounts.add_regulator(cast, model.key, days=365)
    [check] = start_monitoring(version, "calibration")
    for month in ("2025-01", "2025-02", "2025-03", "2025-04"):
        send(version, loans(month))
    log = start_worksheet(cast.owner, version, {"method": "hazard"})
    ratings = {"hazard_severity": 5, "hazard_likelihood": 4, "new_hazard_likelihood": 2}
    words = {"failure_mode": "No alert", "action": "Hourly rounds", "drill_fault": "volume_drops"}
    hazard = add_failure_mode(cast.owner, log, words | ratings)
    add_control(cast.owner, {"failure_mode": hazard, "by_check": check, "reaction": "Tell the ward."})
    close_action(cast.owner, hazard, {"note": "The rounds are in place."})
    approve_worksheet(cast.approver, log, PASSWORD, reasons={hazard.key: "Every patient is seen anyway."})
    request_drill(cast.validator, hazard, trials=20)
    work()


def _release(cast, model):
    audits.sign_audit(cast, model.leading)
    governance.agree(cast, model, retrain_when="The ward's case mix changes.")
    governance.go_live(cast, model.leading, waiving=governance.gates_of(model.leading))
    gap = governance.raise_finding(cast, fresh(model).leading, title="Few night cases in the reference")
    terms = {"reason": "Night staff are told.", "expires_on": in_days(300)}
    findings.accept_risk(cast.approver, gap, terms, PASSWORD)


def _reject(cast, model):
    details = {"username": "second-validator", "name": "Second validator", "email": "second-validator@example.org"}
    validator = add_person(cast.admin, details, PASSWORD, "validator", cast.other_team)
    audit = auditing.start_audit(validator, model.leading)
    for answer in audit.answers.all():
        verdict = {"answer": "not_met", "notes": "No evidence.", "judged_by": "An expert" if answer.needs_name else ""}
        auditing.answer_question(validator, answer, verdict)
    audits.sign(validator, auditing.change_audit(validator, audit, {"conclusion": "Rejected"}), "failed")


def _import_and_retire(cast, model):
    rows = "name,stage,tier,owner,team\nScorecard,live,low,owner,Modelling\nOld pricing,live,low,owner,Modelling\n"
    imported(cast.admin, rows)
    governance.retire(cast, PredictiveModel.objects.get(key="old-pricing"))


def _incident(cast, model):
    """A patient's name is typed wherever it can be, and is left there."""
    version = model.leading
    report = {
        "title": f"Missed sepsis in {PATIENT}",
        "description": f"{PATIENT} was admitted overnight, and no alert fired.",
        "severity": "high",
        "occurred_on": in_days(-1),
        "report_by": in_days(15),
    }
    incident = governance.raise_finding(cast, version, **report)
    curly = PATIENT.replace("'", "’")
    evidence = SimpleUploadedFile(f"{PATIENT}.txt", f"Observations of {PATIENT}".encode())
    findings.comment_on_finding(cast.owner, incident, f"The lactate of {curly} came late.", evidence)
    findings.comment_on_finding(cast.validator, incident, f"The chart is filed under {PATIENT.upper()}.")
    incident = findings.change_finding(cast.owner, fresh(incident), {"root_cause": f"Late results for {PATIENT}."})
    offered = {"failure_mode": incident.title, "cause": incident.root_cause}
    row = add_unforeseen(cast.owner, incident, offered | {"hazard_severity": 2, "hazard_likelihood": 2})
    reasons = {each.key: "Every patient is seen anyway." for each in row.worksheet.rows()}
    approve_worksheet(cast.approver, fresh(row.worksheet), PASSWORD, reasons=reasons)
    lifecycle.move_version(cast.owner, fresh(version), "suspended", f"Until the case of {PATIENT} is understood.")


def _strike(cast, model):
    report = {"title": f"Late alert for {STRUCK_PATIENT}", "description": f"{STRUCK_PATIENT} waited an hour."}
    finding = governance.raise_finding(cast, model.leading, **report)
    findings.comment_on_finding(cast.owner, finding, f"{STRUCK_PATIENT} has gone home.")
    governance.strike(cast, model, STRUCK_PATIENT)


def _answer(cast, model):
    version = model.leading
    terms = {"reason": f"The case of {PATIENT} is still being looked into.", "expires_on": in_days(300)}
    lifecycle.waive_gate(cast.approver, version, "findings", terms, PASSWORD)
    governance.go_live(cast, fresh(version), waiving=governance.gates_of(version))
    governance.review(cast, fresh(version), reason=f"Weighed, with what happened to {PATIENT}.")
