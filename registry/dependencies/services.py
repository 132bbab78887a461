from collections.abc import Mapping
from typing import Any, TypeVar

from django.core.exceptions import ValidationError

from registry.inventory.services import writing_in_use
from registry.models import Dependency, ListedUser, PredictiveModel
from tenure_core.access import require
from tenure_core.ledger.write import typed_in
from tenure_core.models import Actor

from .graph import known_source

R = TypeVar("R", Dependency, ListedUser)


def add_dependency(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> Dependency:
    dependency = Dependency(model=model, **typed_in(Dependency, values))
    with writing_in_use(actor, "edit", model) as write:
        if dependency.upstream:
            require(actor, "view", dependency.upstream)
        dependency.source = known_source(actor, dependency.source)
        if model.dependencies.filter(upstream=dependency.upstream, source=dependency.source, removed=False).exists():
            raise ValidationError("The model already depends on that.")
        return write.add(dependency)


def list_user(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> ListedUser:
    user = ListedUser(model=model, **typed_in(ListedUser, values))
    with writing_in_use(actor, "edit", model) as write:
        if model.listed_users.filter(email__iexact=user.email, removed=False).exists():
            raise ValidationError({"email": "That address is already listed."})
        return write.add(user)


def remove(actor: Actor, record: R) -> R:
    with writing_in_use(actor, "edit", record) as write:
        return write.change(record, {"removed": True}, "removed")
