"""The library and the scales. Everyone reads them, and administrators change them."""

from typing import Any

from django.http import Http404

from fmea import library
from fmea.models import LibraryEntry, Scale
from tenure_core.access import can, visible_or_404
from tenure_core.pages import FormPage, Page

from . import services
from .forms import LibraryEntryForm, ScaleForm


class ShowLibrary(Page):
    template_name = "fmea/library.html"
    title = "Library of failure modes"

    def context(self) -> dict[str, Any]:
        return {
            "entries": library.entries().values(),
            "withdrawn": LibraryEntry.objects.filter(is_active=False),
            "administers": can(self.user, "administer"),
        }


class EditEntry(FormPage):
    title = "Your own failure mode"
    intro = "It is offered for the worksheets of every team. Rows that were made from it do not change."
    form_class = LibraryEntryForm
    record_type = LibraryEntry
    parent = (ShowLibrary.title, "fmea:library")
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        self.record = visible_or_404(LibraryEntry.objects.all(), self.user, **kwargs) if kwargs else None

    def form_options(self) -> dict[str, Any]:
        return {"record": self.record}

    def submit(self, form: LibraryEntryForm) -> Any:
        if self.record:
            services.change_library_entry(self.user, self.record, form.values, form.seen_revision)
        else:
            services.add_library_entry(self.user, form.values)


class ShowScales(Page):
    template_name = "fmea/scales.html"
    title = "Rating scales"

    def context(self) -> dict[str, Any]:
        return {"scales": Scale.in_use().values(), "administers": can(self.user, "administer")}


class EditScale(FormPage):
    form_class = ScaleForm
    intro = "Drafts show the new wording at once. An approved revision keeps the scales that it was rated on."
    parent = (ShowScales.title, "fmea:scales")
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        if (scale := Scale.in_use().get(kwargs["scale"])) is None:
            raise Http404
        self.scale = scale
        self.title = str(scale)

    def form_options(self) -> dict[str, Any]:
        return {"scale": self.scale}

    def submit(self, form: ScaleForm) -> Any:
        services.change_scale(self.user, self.scale.key, form.steps, form.cleaned_data["revision"])
