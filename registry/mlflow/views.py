from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Exists
from django.urls import reverse

from registry.hooks import Card, Tab
from registry.models import MlflowLink, MlflowVersion, Version
from registry.pages import VersionFormPage
from tenure.errors import Refused
from tenure_core.forms import LongText
from tenure_core.pages import ButtonPage, Page

from .links import linked_servers, read_now
from .matching import match_version


class TabWithMlflow(Tab):
    def cards(self, version: Version) -> Iterator[Card]:
        others = Version.objects.filter(model=version.model_id).exclude(pk=version.pk)
        records = MlflowVersion.objects.filter(version=version).annotate(has_other_versions=Exists(others))
        for record in records.select_related("registered_model"):
            link = MlflowLink.objects.filter(name=record.registered_model.server).first()
            values = {"parameters": sorted(record.parameters.items()), "metrics": sorted(record.metrics.items())}
            yield Card("registry/mlflow_card.html", {"record": record, "link": link, **values})


class ServersPage(Page):
    template_name = "registry/mlflow.html"
    title = "MLflow"
    for_administrators = True

    def context(self) -> dict[str, Any]:
        try:
            return {"servers": [(each, sorted(each.link.skipped.items())) for each in linked_servers()]}
        except Refused as refusal:
            return {"fault": str(refusal)}


class ReadNow(ButtonPage):
    done = "They will be read in a moment."

    def back(self) -> str:
        return reverse("mlflow:servers")

    def submit(self, form: Any) -> None:
        read_now(self.user)


class MatchForm(forms.Form):
    version: Any = forms.ModelChoiceField(None, label="It is the same as")
    reason = LongText(help_text="How you know, such as the run, the commit or the file’s hash.")

    def __init__(self, *args: Any, record: MlflowVersion) -> None:
        super().__init__(*args)
        field: Any = self.fields["version"]
        field.queryset = record.version.model.versions.exclude(pk=record.version_id)
        field.label_from_instance = lambda each: f"Version {each.number} ({each.get_stage_display().lower()})"


class MatchVersion(VersionFormPage):
    action = "review"
    record_type = MlflowVersion
    form_class = MatchForm
    intro = (
        "Tenure never assumes that a version in MLflow is one that it already has, so it may have added this one "
        "twice. Say which it is, and its aliases are judged by that version’s approval. Then retire the spare one."
    )
    button = "Match"
    done = "They are matched. Any finding stays open until someone closes it."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.title = f"Match {self.record} in MLflow"

    def form_options(self) -> dict[str, Any]:
        return {"record": self.record}

    def submit(self, form: MatchForm) -> Any:
        return match_version(self.user, self.record, **form.cleaned_data).version
