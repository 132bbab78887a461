"""Records as labelled lines of text, the same on a page and in the audit PDF."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.utils import formats, timezone
from django.utils.text import capfirst

from tenure.formats import counted
from tenure_core.access import restrict
from tenure_core.models import Actor, Governed

from .models import Agreement, Decision, PredictiveModel, Retirement, Version
from .models.agreements import CHANGES
from .tiering import QUESTIONS, tier_from

Facts = list[tuple[str, str]]
# The inventory fields of OSFI E-23 that people type in. They are shown even when empty.
EXPECTED = ("purpose", "origin", "developer", "reviewer", "approver", "approved_uses", "limitations")


def facts_of(record: Governed, names: Iterable[str], expected: Iterable[str] = (), **worded: Any) -> Facts:
    """`worded` gives the text of those that need more than their value."""
    facts = []
    for name in names:
        field: Any = record._meta.get_field(name)
        value = worded[name] if name in worded else getattr(record, name)
        if isinstance(value, list):
            value = "\n".join(map(str, value))
        elif isinstance(value, date):
            value = formats.date_format(value)
        elif value is True:
            value = "Yes"
        elif field.choices:
            value = dict(field.flatchoices).get(value)
        if value or name in expected:
            facts.append((capfirst(field.verbose_name), str(value or "Not stated")))
    return facts


def model_facts(model: PredictiveModel) -> Facts:
    names = [name for name in model.editable_fields if name != "custom"]
    names += ["key", "last_review_on", "next_review_on", "void_reason"]
    return [*facts_of(model, names, EXPECTED), *model.custom.items()]


def tier_facts(model: PredictiveModel) -> Facts:
    facts = [("Risk tier", model.get_tier_display() or "Not rated, so it is held to the policy for high risk")]
    if model.tier_reason:
        given = f"The answers give {tier_from(model.tier_answers)}. " if model.tier_answers else ""
        facts.append(("Why", given + model.tier_reason))
    scores = model.tier_answers
    return facts + [(each.text, each.answers[scores[key]]) for key, each in QUESTIONS.items() if key in scores]


def version_facts(version: Version) -> Facts:
    approval = formats.date_format(version.approved_on) if version.approved_on else ""
    if version.approved_before_tenure:
        approval = ", ".join(filter(None, ["Approved before Tenure", approval]))
    elif version.lacks_approval:
        approval = "It is live, and no approval is on record"
    names = ["description", "approved_on", "deployed_on", "restrictions", *Version.TRAINING_RECORD]
    registered = formats.date_format(timezone.localdate(version.created_at))
    return [("Registered", registered), *facts_of(version, names, approved_on=approval)]


def agreement_facts(agreement: Agreement) -> Facts:
    return facts_of(
        agreement,
        agreement.editable_fields,
        trigger_limits=agreement.triggers,
        allowed_changes=", ".join(label for name, label in CHANGES.items() if name in agreement.allowed_changes),
        criteria=agreement.acceptance,
        users=list(agreement.named_users()),
    )


def decision_facts(decision: Decision) -> Facts:
    return facts_of(decision, [name for name in decision.editable_fields if name != "outcome"])


def retirement_facts(retirement: Retirement, reader: Actor | None = None) -> Facts:
    """Dependants that the reader may not see are only counted. A stored document has no one reader."""
    dependants = PredictiveModel.objects.filter(pk__in=retirement.acknowledged)
    own = restrict(dependants, reader) if reader else dependants.none()
    others = len(retirement.acknowledged) - len(own)
    return facts_of(
        retirement,
        retirement.editable_fields,
        version=retirement.version or "The whole model",
        acknowledged=[*own, *[f"{counted(others, 'model')} not named here"] * bool(others)],
    )
