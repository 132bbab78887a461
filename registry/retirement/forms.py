from typing import Any

from django import forms

from registry.dependencies.graph import HIDDEN
from registry.forms import VersionRecordForm
from registry.models import Finding, PredictiveModel, Retirement, Stage
from tenure_core.access import can
from tenure_core.forms import ticks

WHOLE_MODEL = "all"


class RetirementForm(VersionRecordForm):
    model = Retirement

    def adjust(self) -> None:
        model = self.version.model
        self.versions = {str(each.pk): each for each in model.versions.exclude(stage=Stage.RETIRED)}
        choices = [(pk, f"Version {each.number} ({each.stage_label.lower()})") for pk, each in self.versions.items()]
        self.fields["version"] = forms.ChoiceField(
            label="What is retired", choices=[*choices, (WHOLE_MODEL, "The whole model")], widget=forms.RadioSelect
        )
        decision = getattr(self.record, "decision", None)
        self.fields["reason"].required = decision is None
        if decision:
            self.fields["reason"].help_text = f"Leave it empty to give the decision’s: {decision.reason}"
        if self.record:
            self.initial["version"] = getattr(self.initial["version"], "pk", WHOLE_MODEL)
        if len(self.versions) == 1:
            self.drop("version")
        self.findings = Finding.objects.filter(version__in=self.versions.values(), closed_at=None).order_by("pk")
        self.fields["closes"] = ticks(
            "Findings that it closes",
            [(each.pk, f"{each} (version {each.version.number})") for each in self.findings],
            int,
            help_text="Only those on what is retired are closed.",
        )
        self.initial.setdefault("closes", [each.pk for each in self.findings if not each.is_incident])
        if not self.findings:
            self.drop("closes")
        dependants = [(each.pk, self._name(each)) for each in Retirement(model=model).live_dependants()]
        self.fields["acknowledged"] = ticks(
            "Live models that depend on it", dependants, int, help_text="Tick each one that is provided for."
        )
        if not dependants:
            self.drop("acknowledged")

    @property
    def values(self) -> dict[str, Any]:
        version = self.versions.get(self.cleaned_data.get("version", WHOLE_MODEL))
        covered = [each.pk for each in self.findings if version in (None, each.version)]
        closes = [pk for pk in self.cleaned_data.get("closes", ()) if pk in covered]
        return super().values | {"version": version, "closes": closes}

    def _name(self, dependant: PredictiveModel) -> str:
        return f"{dependant}, owned by {dependant.owner}" if can(self.user, "view", dependant) else HIDDEN
