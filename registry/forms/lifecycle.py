from typing import Any

from django import forms

from registry.dependencies import HIDDEN
from registry.models import Decision, PredictiveModel, Retirement, Stage, Waiver
from tenure_core.access import can
from tenure_core.forms import LongText, RecordForm, SignForm, signing_password, ticks

from .base import VersionRecordForm


class MoveForm(forms.Form):
    stage = forms.ChoiceField(label="Move to", widget=forms.RadioSelect)
    reason = LongText()
    password = signing_password(required=False, help_text="Needed to approve the version.")

    def __init__(self, *args: Any, stages: list[Stage]) -> None:
        super().__init__(*args)
        field: Any = self.fields["stage"]
        field.choices = [(stage.value, stage.label) for stage in stages]
        field.initial = stages[0] if len(stages) == 1 else None
        if Stage.APPROVED not in stages:
            del self.fields["password"]


class ReleaseForm(SignForm):
    field_order = ["reason"]

    reason = LongText(help_text="Why it is fit for use.")


class SuspendForm(forms.Form):
    reason = LongText(help_text="The listed users will read this.")
    fallback = LongText(label="Used in its place")


class WaiverForm(RecordForm, SignForm):
    model = Waiver


class DecisionForm(VersionRecordForm, SignForm):
    model = Decision

    def __init__(self, *args: Any, review: bool, **kwargs: Any) -> None:
        self.review = review
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        version = self.version
        outcomes = [each for each in Decision.Outcome.choices if each[0] != "suspend" or version.stage == Stage.LIVE]
        self.fields["outcome"] = forms.ChoiceField(label="Decision", choices=outcomes, widget=forms.RadioSelect)
        self.fields["problem"] = forms.ChoiceField(
            label="Does the problem that it solves still exist?",
            choices=Decision.Problem.choices,
            widget=forms.RadioSelect,
            help_text=version.model.problem and f"On record: {version.model.problem}",
        )
        self.fields["fallback"].initial = version.model.fallback
        self.offer("finding", version.findings.filter(closed_at=None), empty="None")
        to_come = [
            each.pk for each in version.model.retirements.exclude(signature=None) if each.still_in_use().exists()
        ]
        self.offer("calls_off", Retirement.objects.filter(pk__in=to_come), empty="Nothing")
        applies = {
            "calls_off": to_come,
            "completes_review": False,
            "problem": self.review,
            "finding": not self.review,
            "fallback": version.stage == Stage.LIVE,
            "lifts_restrictions": version.restrictions,
            "ends_retraining": version.retraining_tasks.filter(closed_at=None).exists(),
        }
        self.drop(*(name for name, applying in applies.items() if not applying))

    @property
    def values(self) -> dict[str, Any]:
        # The page hides the restrictions under any other decision, and what is hidden must not be signed.
        hidden = {} if self.cleaned_data["outcome"] == Decision.Outcome.RESTRICT else {"restrictions": ""}
        return super().values | hidden | {"completes_review": self.review}


class RetirementForm(VersionRecordForm):
    model = Retirement

    def adjust(self) -> None:
        model = self.version.model
        self.offer("version", model.versions.exclude(stage=Stage.RETIRED), empty="The whole model")
        dependants = [(each.pk, self._name(each)) for each in Retirement(model=model).live_dependants()]
        self.fields["acknowledged"] = ticks(
            "Live models that depend on it", dependants, int, help_text="Tick each one that is provided for."
        )
        if not dependants:
            self.drop("acknowledged")

    def _name(self, dependant: PredictiveModel) -> str:
        return f"{dependant}, owned by {dependant.owner}" if can(self.user, "view", dependant) else HIDDEN
