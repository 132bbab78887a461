from typing import Any

from django import forms

from tenure_core.access import people_who_can, teams_where
from tenure_core.forms import LongText, RecordForm, signing_password

from .models import Agreement, Decision, Finding, PredictiveModel, Retirement, Stage, Version
from .services.lifecycle import NEED_SIGNATURE


def starting_stage() -> forms.ChoiceField:
    return forms.ChoiceField(
        choices=Stage.at_registration(),
        initial=Stage.VALIDATION,
        help_text="For a model already in use, choose “In validation”. An approver then signs it live.",
    )


class ModelForm(RecordForm):
    model = PredictiveModel

    def adjust(self) -> None:
        teams = teams_where(self.user, "edit")
        self.offer("team", teams)
        self.offer("owner", people_who_can("edit", *teams))
        self.fields["owner"].initial = self.user
        tier: Any = self.fields["tier"]
        tier.choices = [("", "Not rated yet"), *PredictiveModel.Tier.choices]


class RegisterForm(ModelForm):
    stage = starting_stage()
    key = forms.CharField(
        required=False, help_text="Its short name in addresses and scripts. Leave empty to derive it from the name."
    )


class VersionForm(RecordForm):
    model = Version


class NewVersionForm(VersionForm):
    stage = starting_stage()


class MoveForm(forms.Form):
    stage = forms.ChoiceField(label="Move to", widget=forms.RadioSelect)
    reason = LongText(help_text="If you suspend the version, say what is used in its place.")
    password = signing_password(required=False, help_text="Needed to approve the version or to make it live.")

    def __init__(self, *args: Any, stages: list[Stage]) -> None:
        super().__init__(*args)
        field: Any = self.fields["stage"]
        field.choices = [(stage.value, stage.label) for stage in stages]
        field.initial = stages[0] if len(stages) == 1 else None
        if not set(stages) & set(NEED_SIGNATURE):
            del self.fields["password"]


class VersionRecordForm(RecordForm):
    """A form whose choices depend on the version that it is about."""

    def __init__(self, *args: Any, version: Version, **kwargs: Any) -> None:
        self.version = version
        super().__init__(*args, **kwargs)


class FindingForm(VersionRecordForm):
    model = Finding

    def adjust(self) -> None:
        self.offer("owner", people_who_can("comment", self.version.model.team_id))
        self.fields["owner"].initial = self.version.model.owner


class CommentForm(forms.Form):
    text = LongText(label="Comment")


class CloseFindingForm(forms.Form):
    resolution = LongText(help_text="The cause, what was done, and how you know that it worked.")


class AgreementForm(RecordForm):
    model = Agreement


class DecisionForm(VersionRecordForm):
    model = Decision

    password = signing_password()

    def adjust(self) -> None:
        self.fields["outcome"] = forms.ChoiceField(
            label="Decision", choices=Decision.Outcome.choices, widget=forms.RadioSelect
        )
        self.offer("finding", self.version.findings.filter(closed_at=None), empty="None")
        if self.version.model.next_review_on is None:
            del self.fields["completes_review"]


class RetirementForm(VersionRecordForm):
    model = Retirement

    def adjust(self) -> None:
        self.offer("version", self.version.model.versions.exclude(stage=Stage.RETIRED), empty="The whole model")
