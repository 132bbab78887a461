"""Work that rests with someone who is deactivated or has lost their role. It shows until it is given to another."""

from collections.abc import Iterator
from functools import cache

from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models
from registry.inventory.queries import OWNER_HAS_LEFT, models_in_use
from registry.models import Agreement, Concern, Finding, Kind, Stage
from registry.models.concerns import Wording
from tenure.formats import counted, listed
from tenure_core.access import cannot, people_who_can
from tenure_core.accounts.leaving import Duty
from tenure_core.models import User
from tenure_core.roles import Action


def vacancy(remedy: Wording, action: Action) -> Kind:
    return Kind(
        step=remedy, action=action, urgency=1, task=remedy, task_for=action, needs_second_person=False, priority=5
    )


class Vacancies(ConcernFinder):
    scope = "people"

    owner_left = vacancy("Give the model a new owner: {owner} can no longer look after it", "edit")
    signer_left = vacancy(
        lambda each: f"Name someone else to sign the retraining agreement: {listed(each.people)} can no longer sign",
        "propose",
    )
    finding_owner_left = vacancy("Give the finding “{record}” a new owner: {owner} can no longer work on it", "review")

    def among(self, models: Models) -> Iterator[Concern]:
        for model in models.filter(OWNER_HAS_LEFT):
            yield self.owner_left(model, link=f"{reverse('registry:reassign')}?id__in={model.pk}")
        yield from self.of_signers(models)
        yield from self.of_findings(models)

    def of_signers(self, models: Models) -> Iterator[Concern]:
        members = cache(lambda team: set(people_who_can("view", team).values_list("pk", flat=True)))
        for agreement in Agreement.pending(models).select_related("model"):
            model = agreement.model
            gone = set(agreement.users) - members(model.team_id)
            if gone and (leavers := [each.pk for each in agreement.awaited_users().filter(pk__in=gone)]):
                link = reverse("retraining:edit-agreement", args=[agreement.pk])
                if agreement.frozen:
                    link = model.leading.url("retraining:agreement")
                yield self.signer_left(model, agreement, link=link, people_ids=leavers)

    def of_findings(self, models: Models) -> Iterator[Concern]:
        """Those of the model's own owner move with the model."""
        still_open = Finding.objects.filter(version__model__in=models, closed_at=None)
        unowned = still_open.filter(cannot("comment", "owner", "version__model__team"))
        for finding in unowned.select_related("owner", "version__model").order_by("pk"):
            model = finding.version.model
            if finding.owner_id != model.owner_id:
                link = reverse("registry:edit-finding", args=[finding.pk])
                yield self.finding_owner_left(model, finding, link=link, owner=finding.owner)


def duties(person: User) -> Iterator[Duty]:
    models = models_in_use()
    if owned := list(models.filter(OWNER_HAS_LEFT, owner=person).select_related("leading_version")):
        live = sum(model.leading.stage == Stage.LIVE for model in owned)
        link = f"{reverse('registry:reassign')}?attention=owner_left&owner__id__exact={person.pk}"
        yield Duty(f"Reassign {counted(len(owned), 'model')} ({live:,} live)", link, owned[0])
    for each in (*Vacancies().of_signers(models), *Vacancies().of_findings(models)):
        if person.pk in each.facts.get("people_ids", [each.owner_id]):
            yield Duty(f"{each.model}: {each.as_task}", each.link, each.model)
