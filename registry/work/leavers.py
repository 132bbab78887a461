"""Work that rests with someone who is deactivated or has lost their role. It shows until it is given to another."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from registry.hooks import Errand
from registry.inventory.queries import OWNER_HAS_LEFT, models_in_use
from registry.models import Agreement, Finding, PredictiveModel, Stage
from tenure.formats import counted, listed
from tenure_core.access import cannot, people_who_can, restrict
from tenure_core.accounts.leaving import Duty
from tenure_core.models import User
from tenure_core.roles import Action

Models = QuerySet[PredictiveModel]


class Vacancy(NamedTuple):
    model: PredictiveModel
    leavers: list[User]
    # What mends it, where, and who may.
    remedy: str
    link: str
    action: Action


def vacancies(models: Models) -> list[Vacancy]:
    return [*_owners(models), *_signers(models), *_findings(models)]


def errands(models: Models, user: User) -> Iterator[Errand]:
    may = cache(lambda action: set(restrict(models, user, action).values_list("pk", flat=True)))
    for each in vacancies(models):
        if each.model.pk in may(each.action):
            yield Errand(each.remedy, each.model, each.link)


def duties(person: User) -> Iterator[Duty]:
    models = models_in_use()
    if owned := list(models.filter(OWNER_HAS_LEFT, owner=person).select_related("leading_version")):
        live = sum(model.leading.stage == Stage.LIVE for model in owned)
        link = f"{reverse('registry:reassign')}?attention=owner_left&owner__id__exact={person.pk}"
        yield Duty(f"Reassign {counted(len(owned), 'model')} ({live:,} live)", link, owned[0])
    for each in (*_signers(models), *_findings(models)):
        if person in each.leavers:
            yield Duty(f"{each.model}: {each.remedy}", each.link, each.model)


def _owners(models: Models) -> Iterator[Vacancy]:
    for model in models.filter(OWNER_HAS_LEFT).select_related("owner"):
        remedy = f"Give the model a new owner: {model.owner} can no longer look after it"
        yield Vacancy(model, [model.owner], remedy, f"{reverse('registry:reassign')}?id__in={model.pk}", "edit")


def _signers(models: Models) -> Iterator[Vacancy]:
    members = cache(lambda team: set(people_who_can("view", team).values_list("pk", flat=True)))
    newer = Agreement.objects.filter(model=OuterRef("model"), number__gt=OuterRef("number"))
    in_force = PredictiveModel.objects.filter(agreement=OuterRef("pk"))
    pending = Agreement.objects.filter(~Exists(newer), ~Exists(in_force), model__in=models)
    for agreement in pending.select_related("model"):
        model = agreement.model
        gone = set(agreement.users) - members(model.team_id)
        if gone and (leavers := list(agreement.awaited_users().filter(pk__in=gone))):
            names = listed([each.name for each in leavers])
            remedy = f"Name someone else to sign the retraining agreement: {names} can no longer sign"
            link = reverse("retraining:edit-agreement", args=[agreement.pk])
            if agreement.frozen:
                link = model.leading.url("retraining:agreement")
            yield Vacancy(model, leavers, remedy, link, "propose")


def _findings(models: Models) -> Iterator[Vacancy]:
    """Those of the model's own owner move with the model."""
    still_open = Finding.objects.filter(version__model__in=models, closed_at=None)
    unowned = still_open.filter(cannot("comment", "owner", "version__model__team"))
    for finding in unowned.select_related("owner", "version__model").order_by("pk"):
        if finding.owner_id != finding.version.model.owner_id:
            remedy = f"Give the finding “{finding}” a new owner: {finding.owner} can no longer work on it"
            link = reverse("registry:edit-finding", args=[finding.pk])
            yield Vacancy(finding.version.model, [finding.owner], remedy, link, "review")
