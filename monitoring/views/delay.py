"""Stating the days until an outcome is known, or confirming a 0 that nobody chose."""

from typing import Any

from django.urls import reverse

from monitoring.delay import consequence_for
from monitoring.forms.data import DelayForm
from monitoring.services import datasets
from tenure_core.pages import ButtonPage

from .base import ChangePage
from .data import FeedPage


class StateDelay(ChangePage, FeedPage):
    template_name = "monitoring/delay.html"
    title = "When is an outcome known?"
    intro = (
        "Count from the prediction to the day on which its outcome is final. For default within twelve months, that "
        "is 365 days, even if the files say 0 until a default occurs."
    )
    form_class = DelayForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.feed}

    def context(self) -> dict[str, Any]:
        feed = self.feed
        context = super().context()
        if feed.awaits_delay:
            context["consequence"] = consequence_for(feed)
            if feed.outcome_days == 0:
                context["confirm_at"] = reverse("monitoring:confirm-delay", args=[self.model.key, self.version.number])
        return context

    def submit(self, form: DelayForm) -> Any:
        datasets.change_feed(self.user, self.feed, form.values, form.seen_revision)


class ConfirmDelay(ButtonPage, ChangePage, FeedPage):
    done = "Confirmed: outcomes are known at once."

    def submit(self, form: Any) -> Any:
        datasets.confirm_no_delay(self.user, self.feed)
