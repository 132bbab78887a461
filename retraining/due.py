from collections.abc import Iterator
from datetime import date
from functools import partial

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from registry.hooks import DueItem, Errand
from registry.models import Agreement, Countersignature, PredictiveModel, RetrainingTask
from tenure_core import clock
from tenure_core.models import User

from .tasks import on_a_calendar

Models = QuerySet[PredictiveModel]


def retrainings(models: Models, until: date) -> Iterator[DueItem]:
    retraining = partial(DueItem, kind="Retraining")
    tasks = RetrainingTask.objects.filter(version__model__in=models, closed_at=None, due_on__lte=until)
    for task in tasks.select_related("version__model__owner"):
        model, opened_on = task.version.model, clock.day_of(task.created_at)
        link = task.get_absolute_url()
        yield retraining(f"retraining:{task.pk}", "Retraining", task.due_on, model, model.owner, link, opened_on)
    for model, day in on_a_calendar(models.prefetch_related("leading_version__retraining_tasks")):
        if day <= until:
            key, link = f"calendar:{model.leading.pk}", model.leading.url("retraining:tab")
            yield retraining(key, "Start of scheduled retraining", day, model, model.owner, link)


def agreements(models: Models, user: User) -> Iterator[Errand]:
    newer = Agreement.objects.filter(model=OuterRef("model"), number__gt=OuterRef("number"))
    signed_by_them = Countersignature.objects.filter(agreement=OuterRef("pk"), user=user)
    pending = Agreement.objects.filter(~Exists(newer), ~Exists(signed_by_them), model__in=models)
    in_force = PredictiveModel.objects.filter(agreement=OuterRef("pk"))
    for agreement in pending.filter(~Exists(in_force)).select_related("model", "signature"):
        signature, link = agreement.signature, reverse("retraining:sign-agreement", args=[agreement.pk])
        if signature is None and agreement.model.owner_id == user.pk:
            yield Errand("Sign the retraining agreement as owner", agreement.model, link, agreement.created_at)
        elif signature and signature.signer_id != user.pk and user.pk in agreement.users:
            yield Errand("Sign the retraining agreement as a user", agreement.model, link, signature.created_at)
