"""A model that has one of every kind of record, with markup in whatever people type."""

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from diagnostics.services import setups
from monitoring.services import sources
from registry.dependencies import services as relations
from registry.findings import outside_events
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.policies import services as policies
from registry.strikes import services as strikes
from retraining import services as agreements
from tenure_core.ledger.write import writing
from tests.support import accounts, audits, governance, guards, pipelines, worksheets
from tests.support.assessed import ask, model_file, only
from tests.support.cast import MARKUP, PASSWORD, work
from tests.support.governance import in_days
from tests.support.portfolio import loans, send, start_monitoring


def furnish(cast, model):
    version, record = model.leading, {"architecture": MARKUP, "training_data": MARKUP}
    policies.add_custom_field(cast.admin, MARKUP)
    inventory.change_model(cast.owner, model, {"name": f"Loan default {MARKUP}", "purpose": MARKUP, "tags": MARKUP})
    inventory.change_model(cast.owner, model, {"custom": {MARKUP: MARKUP}}, reason=MARKUP)
    inventory.change_version(cast.owner, version, record)
    relations.add_dependency(cast.owner, model, {"source": MARKUP, "note": MARKUP})
    relations.list_user(cast.owner, model, {"name": MARKUP, "email": "desk@example.org"})
    check = _data(cast, version)
    worksheets.furnish(cast, version, check)
    audits.furnish(cast, version)
    guards.furnish(cast, version)
    accounts.furnish(cast, version)
    pipelines.furnish(cast, version)

    governance.agree(cast, model, retrain_when=MARKUP, other_criteria=MARKUP, allowed_changes=["inputs"])
    governance.go_live(cast, version, waiving=["record", "audit", "fmea", "guard"])
    second = inventory.add_version(cast.owner, model, MARKUP, "validation", **record)
    agreements.review_change(cast.validator, second, MARKUP, PASSWORD)
    draft = governance.draft_agreement(cast, model, trigger_checks=[MARKUP])
    # As an earlier release could store it, with a measure that nothing gives.
    with writing(cast.owner, "propose", draft) as write:
        write.change(draft, {"criteria": [{"measure": MARKUP, "least": 1}]})
    governance.review(cast, version, "retrain", reason=MARKUP)
    governance.propose_retirement(cast, model, reason=MARKUP, last_day=in_days(900))
    incident = governance.raise_finding(cast, version, title=MARKUP, report_by=in_days(15))
    findings.comment_on_finding(cast.owner, incident, MARKUP, _evidence())
    strikes.request_strike(cast.owner, model, MARKUP)
    news = {"title": MARKUP, "kind": "data", "description": MARKUP, "source": MARKUP}
    outside_events.record_event(cast.owner, news | {"happened_on": in_days(0), "review_by": in_days(5)})
    work()
    audits.furnish_dossiers(cast, model)


def _data(cast, version):
    [check] = start_monitoring(version, "calibration")
    folder = settings.TENURE_HOME.parent
    settings.TENURE_SOURCES.write_text(f'[drop]\nkind = "folder"\npath = "{folder}"\nmodels = ["loan-default"]\n')
    sources.add_source(cast.owner, version, "drop", {"enabled": False})
    send(version, loans("2025-01", worse_by=2), name="<script>x.csv")
    only(version, "performance", "recalibration")
    ask(version, send(version, loans("2025-02"), "external", "<script>x.csv"))
    ask(version)
    work()
    setups.attach_model(cast.owner, version, model_file(name="<script>x.skops"))
    return check


def _evidence():
    return SimpleUploadedFile("<script>x.txt", b"Evidence")
