"""Asking for a dossier, issuing it, and who may see one."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Exists, OuterRef, QuerySet

from audits.frameworks import framework_named
from audits.models import Audit, Dossier
from fmea.queries import worksheet_for
from fmea.rating import HAZARD
from registry.models import PredictiveModel, Strike
from tenure.errors import Refused
from tenure_core import clock, files
from tenure_core.access import require, visible_subjects
from tenure_core.dates import refuse_future
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor, User

from .drawing import draw
from .scopes import NO_HAZARD_LOG

Scope = Dossier.Scope
# For each person, so that nobody can keep the worker to themselves.
MOST_PENDING = 5


def visible_dossiers(actor: Actor) -> QuerySet[Dossier]:
    named = Dossier.names.through.objects.filter(dossier=OuterRef("pk"))
    hidden = named.exclude(predictivemodel__in=visible_subjects(actor).values("pk"))
    return Dossier.objects.filter(Exists(named), ~Exists(hidden)).select_related("model", "issued_by")


def has_hazard_log(model: PredictiveModel) -> bool:
    worksheet = worksheet_for(model.leading)
    return worksheet is not None and worksheet.method == HAZARD


def request_dossier(actor: Actor, model: PredictiveModel | None = None, **options: Any) -> Dossier:
    """The worker issues it."""
    dossier, names = _planned(actor, model, **options)
    with writing(SYSTEM, "administer"):
        pending = Dossier.objects.filter(state=Dossier.State.PENDING, issued_by=dossier.issued_by)
        same = {name: getattr(dossier, name) for name in ("scope", "model", "audit", "as_of", "framework")}
        if waiting := visible_dossiers(actor).filter(pk__in=pending, **same).first():
            return waiting
        if pending.count() >= MOST_PENDING:
            raise ValidationError(f"{MOST_PENDING} of your dossiers are being prepared. Wait for one of them.")
        Write(actor).add(dossier, "requested").names.set(names)
    return dossier


def issue_dossier(actor: Actor, model: PredictiveModel | None = None, **options: Any) -> Dossier:
    """Here and now, which may take a minute."""
    dossier, names = _planned(actor, model, **options)
    for name, value in _issued(dossier, names).items():
        setattr(dossier, name, value)
    with writing(SYSTEM, "administer"):
        Write(actor).add(dossier, "issued").names.set(names)
    return dossier


def _planned(
    actor: Actor,
    model: PredictiveModel | None,
    scope: str = "",
    audit: Audit | None = None,
    as_of: date | None = None,
    framework: str = "",
) -> tuple[Dossier, set[int]]:
    """Unsaved, with the ids of the models that it may name. They are settled now, by what the actor may see."""
    model = model or (audit.subject if audit else None)
    scope = scope or (Scope.AUDIT if audit else Scope.MODEL)
    if (scope == Scope.INVENTORY) != (model is None):
        raise ValidationError({"model": "Name a model, unless the scope is the inventory."})
    if model:
        require(actor, "view", model)
    if (scope == Scope.AUDIT) != (audit is not None) or (audit and audit.subject != model):
        raise ValidationError({"audit": "Name one of the model’s audits if, and only if, the scope is an audit."})
    if framework and scope in (Scope.AUDIT, Scope.INVENTORY):
        raise ValidationError({"framework": "A crosswalk needs one model’s whole record."})
    if as_of:
        _check_day(as_of, audit or model)
    elif model and scope == Scope.SAFETY_CASE and not has_hazard_log(model):
        raise Refused(NO_HAZARD_LOG)
    issued_by = actor if isinstance(actor, User) else None
    framework = framework and framework_named(framework).id
    dossier = Dossier(scope=scope, model=model, audit=audit, as_of=as_of, framework=framework, issued_by=issued_by)
    return dossier, _nameable(actor, model)


def _check_day(day: date, about: Audit | PredictiveModel | None) -> None:
    first = about or PredictiveModel.objects.order_by("pk").first()
    refuse_future("as_of", day)
    if first and day < clock.day_of(first.created_at):
        since = f" The record begins on {clock.day_of(about.created_at)}." if about else ""
        raise ValidationError({"as_of": f"Nothing that this dossier covers was on record by then.{since}"})


def _nameable(actor: Actor, model: PredictiveModel | None) -> set[int]:
    visible = visible_subjects(actor)
    if model is None:
        if not visible.exists():
            raise PermissionDenied("There is no model that you may see.")
        return set(visible.values_list("pk", flat=True))
    linked = {*model.dependencies.exclude(upstream=None).values_list("upstream", flat=True)}
    linked |= {pk for ids in model.retirements.values_list("acknowledged", flat=True) for pk in ids}
    # Another team's model stays unnamed even for an administrator, so that this team can read the dossier too.
    return {model.pk, *visible.filter(pk__in=linked, team=model.team_id).values_list("pk", flat=True)}


def _issued(dossier: Dossier, names: set[int]) -> dict[str, Any]:
    strikes = Strike.objects.filter(model__in=names).exclude(signature=None)
    signed = strikes.count()
    drawn = draw(dossier, names)
    if strikes.count() != signed:
        # It would hold the words that were struck while it was being drawn.
        return _issued(dossier, names)
    return {
        "state": Dossier.State.ISSUED,
        "issued_at": drawn.at,
        "file": files.store_bytes(drawn.pdf),
        "checkpoint": drawn.checkpoint,
        "fingerprint": drawn.fingerprint,
    }


class IssueDossier(JobKind):
    name = "dossier"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(pk, "") for pk in Dossier.objects.filter(state=Dossier.State.PENDING).values_list("pk", flat=True)]

    def run(self, target: int, lease: Lease) -> None:
        dossier = Dossier.objects.get(pk=target)
        if dossier.frozen:
            return
        try:
            outcome = _issued(dossier, set(dossier.names.values_list("pk", flat=True)))
        except Refused as refusal:
            outcome = {"state": Dossier.State.FAILED, "problem": str(refusal)}
        with lease.writing() as write:
            write.change(dossier, outcome, "issue_failed" if "problem" in outcome else "issued")

    def give_up(self, write: Write, target: int) -> None:
        dossier = Dossier.objects.get(pk=target)
        problem = "It could not be drawn. The server’s log has the cause."
        if not dossier.frozen:
            write.change(dossier, {"state": Dossier.State.FAILED, "problem": problem}, "issue_failed")
