from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import ValidationError

from registry.dependencies.graph import known_source
from registry.inventory.review_dates import schedule_review
from registry.models import Dependency, Impact, OutsideEvent, PredictiveModel, Stage
from registry.work.recipients import tell_everyone_affected
from tenure_core.access import require, restrict
from tenure_core.dates import refuse_past, show_day
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import SYSTEM, Actor
from tenure_core.quoting import joined, quote


def record_event(actor: Actor, values: Mapping[str, Any], models: Iterable[PredictiveModel] = ()) -> OutsideEvent:
    """If it names a data source, it also touches each of the actor's models that depends on that."""
    event = OutsideEvent(**typed_in(OutsideEvent, values))
    with writing(SYSTEM, "comment"):
        write, touched = Write(actor), set(models)
        if event.source:
            event.source = known_source(actor, event.source)
            users = Dependency.objects.filter(source=event.source, removed=False)
            users = users.exclude(model__leading_version__stage=Stage.RETIRED)
            touched |= {dependency.model for dependency in restrict(users, actor, "comment")}
        if not touched:
            raise ValidationError({"models": "Choose the models that it touches, or a data source that they use."})
        refuse_past("review_by", event.review_by)
        event.recorded_by = write.user
        write.add(event, "recorded")
        deadline = f"The model is to be reviewed by {show_day(event.review_by)}."
        for model in sorted(touched, key=lambda model: model.pk):
            require(actor, "comment", model)
            model.refuse_if_retired()
            impact = write.add(Impact(event=event, model=model), "recorded")
            schedule_review(write, model)
            tell_everyone_affected(
                model,
                key=f"impact:{impact.pk}",
                title=joined(f"{model} may be affected: ", quote(event, "title")),
                body=joined(quote(event, "description"), deadline, by="\n\n"),
                link=impact.get_absolute_url(),
            )
    return event
