"""Short ways through the life of a model, for tests that are about something else."""

from contextlib import nullcontext
from datetime import timedelta

import time_machine
from django.utils import timezone

from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.lifecycle.gates import gate_statuses
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from registry.retirement import services as retirement
from registry.reviews import services as decisions
from registry.strikes import services as strikes
from retraining import services as agreements
from tests.support.audits import sign_audit
from tests.support.cast import PASSWORD
from tests.support.worksheets import approve_fmea

GATES_ON_DATA = ("diagnostics", "monitoring")


def in_days(days):
    return timezone.localdate() + timedelta(days)


def fresh(record):
    return type(record).objects.get(pk=record.pk)


def about(concerns):
    """The code and the record of each."""
    return [(each.code, each.record) for each in concerns]


def gates_of(version):
    return {gate.key: gate.state for gate in gate_statuses(fresh(version))}


def waive(cast, version, gate, days=365):
    terms = {"reason": "It cannot wait.", "expires_on": in_days(days)}
    return lifecycle.waive_gate(cast.approver, version, gate, terms, PASSWORD)


def go_live(cast, version, waiving=()):
    """Meets the gates that people meet by signing. Those that need data are waived if the test has not met them."""
    meet = {
        "record": lambda: describe(cast, fresh(version.model)),
        "audit": lambda: sign_audit(cast, fresh(version)),
        "fmea": lambda: approve_fmea(cast, fresh(version)),
        "agreement": lambda: agree(cast, fresh(version.model)),
    }
    for gate, state in gates_of(version).items():
        if state == "blocked" and gate in (*GATES_ON_DATA, *waiving):
            waive(cast, version, gate)
        elif state == "blocked":
            meet[gate]()
    return lifecycle.move_version(cast.approver, version, "live", "Ready", PASSWORD)


def draft_agreement(cast, model, **terms):
    usual = {"retrain_when": "The product changes.", "users": [cast.viewer.pk]}
    return agreements.draft_agreement(model.owner, model, usual | terms)


def in_time_for(day):
    """Goes back to a day that is past, so that something can be made due on it."""
    late = in_days(0) - day
    return time_machine.travel(timezone.now() - late) if late.days > 0 else nullcontext()


def sign_agreement(cast, agreement):
    for signer in (agreement.model.owner, cast.viewer):
        agreements.sign_agreement(signer, agreement, PASSWORD)
    return agreement


def agree(cast, model, **terms):
    return sign_agreement(cast, draft_agreement(cast, model, **terms))


def raise_finding(cast, version, **values):
    """One that is already overdue is raised on its due day."""
    values = {"title": "Gap", "due_on": in_days(30)} | values
    with in_time_for(values["due_on"]):
        return findings.open_finding(cast.validator, version, values)


def decide(cast, version, outcome="carry_on", finding=None, **values):
    usual = {"outcome": outcome, "reason": "Weighed.", "findings": [finding.pk] if finding else []}
    return decisions.decide(cast.approver, version, usual | values, PASSWORD)


def review(cast, version, outcome="carry_on", **values):
    return decide(cast, version, outcome, completes_review=True, problem="exists", **values)


def propose_retirement(cast, model, **plan):
    return retirement.propose_retirement(model.owner, model, {"reason": "Replaced", "last_day": in_days(0)} | plan)


def retire(cast, model, **plan):
    return retirement.sign_retirement(cast.approver, propose_retirement(cast, model, **plan), PASSWORD)


def describe(cast, model):
    """What every tier needs: a purpose and a rating, which is high."""
    inventory.change_model(model.owner, model, {"purpose": "Prices personal loans."})
    policies.rate_model(model.owner, model, dict.fromkeys(QUESTIONS, 2))


def strike(cast, model, words):
    return strikes.sign_strike(cast.approver, strikes.request_strike(cast.validator, model, words), PASSWORD)
