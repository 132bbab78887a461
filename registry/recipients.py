from tenure_core.access import can, people_who_can
from tenure_core.models import User
from tenure_core.notices import notify, send_letter

from .models import Dependency, PredictiveModel, Stage


def responsible_for(model: PredictiveModel, owner: User | None = None) -> list[User]:
    """Whom to tell: the owner, or, if they have left, everyone who can look after the model."""
    owner = owner or model.owner
    return [owner] if can(owner, "view", model) else list(people_who_can("edit", model.team_id))


def tell_everyone_affected(model: PredictiveModel, *, key: str, title: str, body: str, link: str) -> None:
    """The owner, the listed users, and the owners of the models that depend on it."""
    notify(responsible_for(model), model, key=key, title=title, body=body, link=link)
    for listed in model.listed_users.filter(removed=False):
        why = f"You are listed as a user of {model}. Its owner is {model.owner}."
        send_letter(listed.email, model, key=key, title=title, body=f"{body}\n\n{why}")
    dependencies = Dependency.objects.filter(upstream=model, removed=False)
    for dependency in dependencies.exclude(model__leading_version__stage=Stage.RETIRED):
        dependant = dependency.model
        for person in responsible_for(dependant):
            told = f"{title}\n\n{body}" if can(person, "view", model) else "It belongs to another team. Ask its owner."
            notify(
                [person],
                dependant,
                key=f"{key}:upstream-of:{dependant.pk}",
                title=f"{dependant}: something has happened to a model that it depends on",
                body=told,
                link=dependant.leading.url("registry:record"),
            )
