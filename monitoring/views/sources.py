from typing import Any, ClassVar

from django.contrib import messages

from monitoring.forms.sources import SourceForm
from monitoring.models import Source
from monitoring.pulling.spans import span_of
from monitoring.services import sources
from tenure.errors import Refused
from tenure.formats import counted
from tenure_core.roles import Action

from .data import FeedPage


class AddSource(FeedPage):
    title = "Pull data on a schedule"
    form_class = SourceForm
    done = ""

    def form_options(self) -> dict[str, Any]:
        try:
            locations = sources.locations_for(self.model)
        except Refused as refusal:
            locations = {}
            messages.error(self.request, f"The list of locations cannot be read. Tell an administrator: {refusal}")
        if not locations:
            self.intro = (
                "No folder, S3 prefix or SQL query is open to this model yet. Ask an administrator to add one to "
                f"sources.toml, with “{self.model.key}” among its models."
            )
        return {"version": self.version, "locations": locations}

    def submit(self, form: SourceForm) -> Any:
        source = sources.add_source(self.user, self.version, form.cleaned_data["location"], form.values)
        messages.success(self.request, f"{source} is attached. {span_of(source).in_words}")


class EditSource(FeedPage):
    action: ClassVar[Action] = "view"
    form_class = SourceForm
    record_type = Source

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        sources.require_may_revise(self.user, self.record)
        self.title = f"The pull from {self.record}"
        span = span_of(self.record)
        self.intro = span.in_words
        if strays := span.strays().count():
            self.intro += f"\nSaving sets aside {counted(strays, 'file')} with rows from outside that span."

    def form_options(self) -> dict[str, Any]:
        return {"record": self.record, "version": self.version, "locations": {}}

    def submit(self, form: SourceForm) -> Any:
        sources.change_source(self.user, self.record, form.values, form.seen_revision)
