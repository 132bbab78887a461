from collections.abc import Iterator
from functools import partial

from registry.concerns.finders import ConcernFinder, Models
from registry.concerns.places import period_start
from registry.inventory.queries import LACKS_APPROVAL
from registry.models import Concern, Decision, Impact, Kind, Severity, StageChange, Version
from registry.models.inventory import IN_SERVICE
from registry.work.cadence import horizon
from tenure_core import clock

at_review = partial(Kind, page="registry:review", action="approve", task_for="approve", priority=100, urgency=5)


class Reviews(ConcernFinder):
    live_without_approval = at_review(
        "It is live, and no approval is on record.",
        Severity.MISSING,
        step="Review it, and approve it or not: it is live, and no approval is on record",
        urgency=4,
        task="Review it: it is live with no approval on record",
        section="approvals",
    )
    review_due = at_review(key="review:{model.pk}", due="Periodic review", group="Review")
    review_awaited = at_review(task="Hold the periodic review")
    review_near = at_review(step="Hold the periodic review, due on {due_on}")
    review_called_for = at_review(step="Hold the review that “{record}” calls for, due on {due_on}")
    review_overdue = Kind(
        "The periodic review has been overdue since {due_on}.", Severity.WRONG, section="reviews", label="Overdue"
    )

    def among(self, models: Models) -> Iterator[Concern]:
        models = models.select_related("leading_version")
        unapproved = [model for model in models.filter(LACKS_APPROVAL) if model.leading.lacks_approval]
        yield from (self.live_without_approval(model.leading) for model in unapproved)
        impacts = {each.model_id: each for each in Impact.objects.filter(model__in=models, reviewed_on=None).reverse()}
        for model in models:
            if (day := model.next_review_on) is None:
                continue
            # An import's summary has told the owner of whatever was near or overdue on its day.
            yield self.review_due(model, due_on=day, since=model.imported_on)
            is_near = day <= horizon(clock.today())
            if impact := impacts.get(model.pk):
                yield self.review_called_for(model.leading, impact, due_on=day)
            elif is_near:
                yield self.review_near(model.leading, due_on=day)
            if is_near and model not in unapproved:
                yield self.review_awaited(model, due_on=day)
            if model.review_is_overdue:
                yield self.review_overdue(model, due_on=day)


class DecisionsInPeriod(ConcernFinder):
    earlier = partial(Kind, page="registry:decisions")
    earlier_decision = earlier("{record}: {record.why} {record.signature}.", topic="Earlier decision")
    earlier_move = earlier("{record}, on {record.created_at}. {record.why}", topic="Change of stage")

    def of_version(self, version: Version) -> Iterator[Concern]:
        lately = {"version__model": version.model, "created_at__gte": period_start(version)}
        for decision in Decision.objects.filter(**lately).order_by("pk"):
            yield self.earlier_decision(version, decision)
        for move in StageChange.objects.filter(**lately, to_stage__in=IN_SERVICE).order_by("pk"):
            yield self.earlier_move(version, move)
