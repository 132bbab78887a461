"""What in the registry waits for a person's signature or role."""

from collections.abc import Iterator

from django.db.models import Exists, Q, QuerySet
from django.urls import reverse

from registry.hooks import Errand
from registry.inventory.queries import LACKS_APPROVAL
from registry.lifecycle.gates import bare_gate_statuses
from registry.models import (
    Finding,
    PredictiveModel,
    Retirement,
    Stage,
    Strike,
    Tier,
    TierPolicy,
    Version,
)
from registry.models.inventory import IN_SERVICE
from tenure_core import clock
from tenure_core.access import restrict
from tenure_core.models import Installation, User
from tenure_core.roles import Action

from .cadence import horizon
from .remembered import remembered

Models = QuerySet[PredictiveModel]


def signable(models: Models, user: User, action: Action) -> Models:
    """Those on which the person has the role, without their own unless the policy allows self-approval."""
    return restrict(models, user, action).filter(~Q(owner=user) | _allows_self_approval(""))


def _allows_self_approval(prefix: str) -> Q:
    lenient = TierPolicy.objects.filter(needs_second_person=False)
    # A model that is not rated yet is held to the policy for high risk.
    unrated = Q(Exists(lenient.filter(tier=Tier.HIGH)), **{f"{prefix}tier": ""})
    everywhere = Exists(Installation.objects.filter(allows_self_approval=True))
    return Q(**{f"{prefix}tier__in": lenient.values("tier")}) | unrated | Q(everywhere)


def retirements(models: Models, user: User) -> Iterator[Errand]:
    drafts = Retirement.objects.filter(model__in=signable(models, user, "approve"), signature=None, withdrawn=False)
    for draft in drafts.exclude(version__stage=Stage.RETIRED).select_related("model"):
        link = reverse("registry:sign-retirement", args=[draft.pk])
        yield Errand("Sign the retirement decision", draft.model, link, draft.created_at)


def reviews(models: Models, user: User) -> Iterator[Errand]:
    called_for = Q(next_review_on__lte=horizon(clock.today())) | LACKS_APPROVAL
    for model in signable(models, user, "approve").filter(called_for).select_related("leading_version__model"):
        unapproved = model.leading.lacks_approval
        what = "Review it: it is live with no approval on record" if unapproved else "Hold the periodic review"
        link = model.leading.url("registry:review")
        yield Errand(what, model, link, due_on=None if unapproved else model.next_review_on, urgency=2)


def ready_for_release(models: Models) -> list[int]:
    """The ids of the versions that have never been live and that no gate blocks."""
    candidates = Version.objects.filter(
        model__in=models, stage__in=(Stage.VALIDATION, Stage.APPROVED), deployed_on=None
    )
    ready = remembered(
        "is ready", candidates, lambda each: all(gate.state != "blocked" for gate in bare_gate_statuses(each))
    )
    return [pk for pk, is_ready in ready.items() if is_ready]


def releases(models: Models, user: User) -> Iterator[Errand]:
    ready = ready_for_release(signable(models, user, "approve"))
    for version in Version.objects.filter(pk__in=ready).select_related("model"):
        what = f"Sign version {version.number} live: no gate blocks it"
        yield Errand(what, version.model, version.url("registry:release"))


def findings(models: Models, user: User) -> Iterator[Errand]:
    still_open = Finding.objects.filter(closed_at=None).select_related("version__model").order_by("pk")
    may_sign_own = _allows_self_approval("version__model__")
    still_open = still_open.filter(~Q(version__model__owner=user) | may_sign_own)
    undecided = still_open.filter(
        answered_on=None, version__stage__in=IN_SERVICE, version__model__in=restrict(models, user, "approve")
    )
    for finding in undecided.exclude(accepted_until__gte=clock.today()):
        what, link = f"Decide on “{finding}”", finding.get_absolute_url()
        yield Errand(what, finding.version.model, link, finding.created_at, finding.due_on, urgency=0)
    closable = still_open.filter(
        Q(answered_on__isnull=False) | Q(version__stage=Stage.RETIRED),
        ~Q(owner=user) | may_sign_own,
        version__model__in=restrict(models, user, "review"),
    )
    for finding in closable:
        what = f"Close the finding “{finding}” once it is resolved"
        yield Errand(what, finding.version.model, finding.get_absolute_url(), finding.created_at)


def strikes(models: Models, user: User) -> Iterator[Errand]:
    waiting = Strike.objects.filter(model__in=signable(models, user, "review"), signature=None, declined=False)
    for strike in waiting.filter(~Q(requested_by=user) | _allows_self_approval("model__")).select_related("model"):
        yield Errand("Sign a strike of a name", strike.model, strike.get_absolute_url(), strike.created_at, urgency=0)
