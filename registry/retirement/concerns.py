from collections.abc import Iterator

from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models
from registry.models import Concern, Kind, Retirement, Stage

SIGN_IT = "Sign the retirement decision"


class PendingRetirements(ConcernFinder):
    retirement_unsigned = Kind(task=SIGN_IT, task_for="approve", priority=55)
    retirement_due = Kind(key="retirement:{record.pk}", due="{record}", group="Retirement")
    retirement_to_sign = Kind(step=SIGN_IT, action="approve", urgency=6)
    retirement_to_complete = Kind(step="Complete the retirement after {due_on}", action="propose", urgency=6)

    def among(self, models: Models) -> Iterator[Concern]:
        pending = Retirement.objects.filter(model__in=models, withdrawn=False).exclude(version__stage=Stage.RETIRED)
        for each in pending.select_related("model__leading_version", "version__model", "signature"):
            covered = each.still_in_use()
            if each.signature is None:
                link = reverse("registry:sign-retirement", args=[each.pk])
                yield self.retirement_unsigned(each.model, each, link=link, since=each.created_at)
                yield from (self.retirement_to_sign(version, each, link=link) for version in covered)
            elif covered:
                yield self.retirement_due(each.model, each, due_on=each.last_day)
                yield from (self.retirement_to_complete(version, each, due_on=each.last_day) for version in covered)
