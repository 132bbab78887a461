"""Which model and version of the inventory something in MLflow is."""

from collections import defaultdict
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.text import slugify

from registry.models import MlflowModel, MlflowVersion, PredictiveModel, Version
from registry.models.inventory import BEFORE_APPROVAL
from tenure.errors import Refused
from tenure_core.ledger.write import writing
from tenure_core.models import Team, User
from tenure_core.signing import is_self_approval

from .listed import Server
from .reading import RegisteredVersion

# On a version in MLflow, as KEY/NUMBER: the version that a pipeline has already registered with Tenure.
TAG = "tenure_version"


class InventoryIndex:
    """The models as they were when the reading began."""

    def __init__(self, server: Server, team: Team) -> None:
        self.server, self.team = server, team
        self.by_key = {model.key: model for model in PredictiveModel.objects.filter(voided_at=None)}
        self.by_name = defaultdict[str, list[PredictiveModel]](list)
        for model in self.by_key.values():
            for name in {_folded(model.name), _folded(model.key)}:
                self.by_name[name].append(model)

    def model_for(self, name: str, versions: Sequence[RegisteredVersion]) -> PredictiveModel | None:
        """None if it is missing from the inventory. Where there is doubt, an administrator has to say."""
        if name in self.server.keys:
            if self.server.keys[name] not in self.by_key:
                raise Refused(f"No model has the key {self.server.keys[name]}, which is listed under keys.")
            return self.by_key[self.server.keys[name]]
        tagged = {self.by_key[key] for each in versions if (key := _tag_of(each)[0]) in self.by_key}
        alike = tagged or self.by_name[_folded(name)]
        ours = [model for model in alike if model.team_id == self.team.pk]
        if alike and len(ours) != 1:
            keys = " or ".join(sorted(model.key for model in ours or alike))
            why = "more than one model" if ours else "a model of another team"
            raise Refused(f"It looks like {why}: {keys}. List its key under keys.")
        return ours[0] if ours else None


def version_for(registered: MlflowModel, found: RegisteredVersion) -> Version | None:
    """Never by its number, and never one that is already approved: either would lend it an approval."""
    versions = registered.model.versions.all()
    linked = MlflowVersion.objects.filter(version__model=registered.model)
    free = versions.filter(stage__in=BEFORE_APPROVAL, approved_on=None).exclude(pk__in=linked.values("version"))
    key, number = _tag_of(found)
    if key == registered.model.key:
        return free.filter(number=number).first()
    # A model is always registered with a first version, which waits for the first in MLflow.
    is_waiting = registered.added_by_link and not linked.exists()
    return free.filter(number=1, **dict.fromkeys(Version.TRAINING_RECORD, "")).first() if is_waiting else None


def match_version(actor: User, record: MlflowVersion, version: Version, reason: str) -> MlflowVersion:
    """It then shares that version's approval, so this is for a reviewer who does not own the model."""
    with writing(actor, "review", record) as write:
        if version.model_id != record.version.model_id:
            raise ValidationError({"version": "Choose a version of the same model."})
        if not reason.strip():
            raise ValidationError({"reason": "Say how you know that they are the same."})
        is_self_approval(actor, record, version.model.owners_of(version))
        return write.change(record, {"version": version}, "matched", reason)


def _tag_of(version: RegisteredVersion) -> tuple[str, int]:
    key, _, number = next((tag.value for tag in version.tags if tag.key == TAG), "").strip().partition("/")
    return (key, int(number)) if number.isdecimal() and len(number) < 10 else ("", 0)


def _folded(name: str) -> str:
    return slugify(name.replace("_", " ").replace(".", " "), allow_unicode=True) or name
