from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from registry.models import Stage
from registry.pages import InventoryPage, VersionPage
from tenure_core import clock
from tenure_core.dates import refuse_future, show_day
from tenure_core.forms import DateInput
from tenure_core.ledger.history import by_people, with_previous_body
from tenure_core.models import Entry

from .as_of import PastInventory
from .queries import events_for


class HistoryTab(VersionPage):
    template_name = "registry/history.html"
    title = "History"
    tab = "registry:history"

    def context(self) -> dict[str, Any]:
        entries = Entry.objects.filter(subject_id=self.model.pk)
        everything = "all" in self.request.GET
        page = self.paged(with_previous_body(entries if everything else by_people(entries)), 50)
        return {"rows": page, "events": events_for(self.user, self.model, list(page)), "everything": everything}


class EarlierDayForm(forms.Form):
    day = forms.DateField(label="At the end of", widget=DateInput())

    def clean(self) -> None:
        refuse_future("day", self.cleaned_data.get("day"))


class AsOf(InventoryPage):
    template_name = "registry/as_of.html"
    title = "The inventory on an earlier day"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = EarlierDayForm({"day": request.GET.get("day", clock.today())})
        if not form.is_valid():
            return self.render_to_response(self.get_context_data(form=form))
        past = PastInventory(self.user, form.cleaned_data["day"])
        if kind := request.GET.get("export"):
            return past.export().download(f"models-as-of-{past.day}", kind)
        self.title = f"The inventory on {show_day(past.day)}"
        models = past.models()
        stages = Counter(model.leading.stage for model in models)
        tiles = [("Models", len(models)), *((label, stages[stage]) for stage, label in Stage.choices if stages[stage])]
        context = self.get_context_data(form=form, day=past.day, tiles=tiles, models=self.paged(models, 50))
        return self.render_to_response(context)
