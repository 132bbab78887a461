from django.utils import timezone

from diagnostics.models import Reply
from registry.models import MlflowModel, MlflowVersion
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support.cast import MARKUP


def furnish(cast, version):
    with writing(SYSTEM, "administer") as write:
        write.add(Reply(version=version, key=MARKUP, question=MARKUP, answer=MARKUP, given_by=cast.validator))
        now = timezone.now()
        model = write.add(MlflowModel(model=version.model, server=MARKUP, name=MARKUP, registered_at=now))
        logged = {"parameters": {MARKUP: MARKUP}, "metrics": {MARKUP: 0.5}, "aliases": [MARKUP]}
        write.add(MlflowVersion(version=version, registered_model=model, number=1, registered_at=now, **logged))
