"""Carrying out a planned import: all of it, or none."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from django.core.exceptions import PermissionDenied, ValidationError

from registry.inventory.queries import models_address
from registry.inventory.review_dates import schedule_review
from registry.inventory.services import change_model, change_version
from registry.models import CustomField, Dependency, PredictiveModel, Stage, StageChange, Version
from registry.models.inventory import BEFORE_APPROVAL
from tenure.errors import Refused
from tenure.formats import counted
from tenure_core import clock
from tenure_core.access import require, teams_where
from tenure_core.importing.importer import Importer
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor, Entry, Grant, Head, Team, User
from tenure_core.notices import notify
from tenure_core.roles import Role

from .drafts import ImportPlan, ModelDraft
from .fields import USUAL_HEADERS
from .plan import plan_import

# A plan rests on these, so it is out of date once any of them has changed.
PLANNED_FROM = (PredictiveModel, Version, Dependency, CustomField, Team, User, Grant)
VERSION_STATUS = ("stage", "deployed_on", "approved_on", "approved_before_tenure", "restrictions")
SOON_DAYS = 30


def inventory_importer(actor: Actor) -> Importer[ImportPlan]:
    if isinstance(actor, User) and not teams_where(actor, "edit").exists():
        raise PermissionDenied("Importing models needs the role of owner or administrator.")
    return Importer(USUAL_HEADERS, partial(plan_import, actor), partial(import_models, actor))


def import_models(actor: Actor, plan: ImportPlan) -> None:
    """Takes a plan that was made for this actor. Afterwards each of its drafts has its model."""
    plan.refuse_if_faulty()
    drafts = [draft for draft in plan.outcomes if draft.action != "unchanged"]
    # A row that was matched by name is remembered, so that nobody is asked about it twice.
    matched = [draft for draft in plan.outcomes if not draft.is_repeat and not draft.cells.get("key")]
    if not drafts and not matched:
        return
    first = (drafts or matched)[0]
    team = first.model.team if first.model else first.values["team"]
    with writing(actor, "edit" if drafts else "view", PredictiveModel(team_id=team.pk)) as write:
        kinds = [kind.record_name for kind in PLANNED_FROM]
        if Entry.objects.filter(sequence__gt=plan.sequence, record_type__in=kinds).exists():
            raise Refused("The inventory changed while the file was being read. Nothing is imported: try again.")
        _prepare(write, plan, drafts)
        for draft in drafts:
            origin = f"Imported from {plan.sheet.name}, {draft.place}."
            reason = " ".join([origin, *draft.wording])
            try:
                if draft.model:
                    _change(write, draft, draft.model, reason)
                else:
                    draft.model = _register(write, draft, origin, reason)
            except ValidationError as error:
                raise Refused(f"{draft.place.capitalize()}: {' '.join(error.messages)} Nothing is imported.") from None
        for draft in drafts:
            _link(write, draft)
        for draft in {*drafts, *matched}:
            PredictiveModel.objects.filter(key=draft.key).update(import_digest=draft.digest)
        _send_summaries(write, plan, drafts)


def _prepare(write: Write, plan: ImportPlan, drafts: Sequence[ModelDraft]) -> None:
    owners = (draft.values["owner"] for draft in drafts if "owner" in draft.values)
    if stand_in := next((owner for owner in owners if owner.pk is None), None):
        write.add(Grant(user=write.add(stand_in), role=Role.ADMINISTRATOR), "granted")
    for record in (*plan.new_fields, *plan.new_teams):
        require(write.actor, "administer")
        write.add(record, reason=f"For the import of {plan.sheet.name}.")


def _register(write: Write, draft: ModelDraft, origin: str, reason: str) -> PredictiveModel:
    status = draft.status
    model = PredictiveModel(
        key=draft.key,
        custom=draft.custom,
        tier=status.get("tier", ""),
        tier_reason=status.get("tier_reason", ""),
        last_review_on=status.get("last_review_on"),
        planned_review_on=status.get("next_review_on"),
        imported_on=clock.today(),
        **draft.values,
    )
    require(write.actor, "edit", model)
    write.add(model, "imported", reason)
    past = {name: status[name] for name in VERSION_STATUS if name in status}
    version = model.leading_version = write.add(Version(model=model, number=1, **draft.version, **past), "imported")
    model.save(update_fields=["leading_version"])
    if version.stage not in BEFORE_APPROVAL:
        change = StageChange(
            version=version, from_stage=Stage.PROPOSED, to_stage=version.stage, reason=origin, moved_by=write.user
        )
        write.add(change, "recorded")
    schedule_review(write, model)
    return model


def _change(write: Write, draft: ModelDraft, model: PredictiveModel, reason: str) -> None:
    change_model(write.actor, model, draft.values | {"custom": draft.custom}, reason=reason)
    if draft.version:
        change_version(write.actor, model.leading, draft.version, reason=reason)
    if draft.status:
        write.change(model, draft.status, "risk_rated", reason)
        schedule_review(write, model)


def _link(write: Write, draft: ModelDraft) -> None:
    for each in draft.upstream:
        write.add(Dependency(model=draft.model, upstream=each.model if isinstance(each, ModelDraft) else each))
    for source in draft.sources:
        write.add(Dependency(model=draft.model, source=source))


def _send_summaries(write: Write, plan: ImportPlan, drafts: Sequence[ModelDraft]) -> None:
    """One to each owner about their own models, and one to the importer about all."""
    by_person = defaultdict[User, list[PredictiveModel]](list)
    for model in (draft.model for draft in drafts if draft.model):
        for person in {model.owner, write.user or model.owner}:
            by_person[person].append(model)
    key = f"import:{Head.objects.get().sequence}"
    today = clock.today()
    for person, models in by_person.items():
        waits = [(model.next_review_on - today).days for model in models if model.next_review_on]
        counts = {
            "Live with no approval on record": sum(model.leading.lacks_approval for model in models),
            "Review overdue": sum(days < 0 for days in waits),
            f"Review due within {SOON_DAYS} days": sum(0 <= days <= SOON_DAYS for days in waits),
            "Risk not rated": sum(not model.tier and not model.leading.is_retired for model in models),
        }
        lines = [f"{write.actor} imported {plan.sheet.name}.", *(f"{what}: {n:,}" for what, n in counts.items() if n)]
        is_importer = person == write.user
        link = models_address() if is_importer else models_address(owner__id__exact=person.pk)
        title = f"An import added or changed {counted(len(models), 'model')}" + ("" if is_importer else " that you own")
        notify([person], models[0], key=key, title=title, body="\n".join(lines), link=link)
