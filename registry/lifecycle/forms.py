from typing import Any

from django import forms

from registry.dependencies.graph import HIDDEN
from registry.forms import VersionRecordForm
from registry.models import Decision, Finding, PredictiveModel, Retirement, Stage, Waiver
from tenure_core.access import can
from tenure_core.forms import LongText, RecordForm, SignForm, signing_password, ticks

CONSEQUENCES = {
    Decision.Outcome.CARRY_ON: "nothing changes",
    Decision.Outcome.RECALIBRATE: "opens a task for a new version with corrected predictions",
    Decision.Outcome.RETRAIN: "opens a task for a new version",
    Decision.Outcome.RESTRICT: "limits where it may be used, and tells its users",
    Decision.Outcome.SUSPEND: "records it as out of use at once, and tells its users",
    Decision.Outcome.RETIRE: "drafts a retirement, which is signed separately",
}
WHOLE_MODEL = "all"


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
        outcomes = [
            (outcome.value, f"{outcome.label}: {consequence}")
            for outcome, consequence in CONSEQUENCES.items()
            if outcome != Decision.Outcome.SUSPEND or version.stage == Stage.LIVE
        ]
        self.fields["outcome"] = forms.ChoiceField(label="Decision", choices=outcomes, widget=forms.RadioSelect)
        self.fields["problem"] = forms.ChoiceField(
            label="Does the problem that it solves still exist?",
            choices=Decision.Problem.choices,
            widget=forms.RadioSelect,
            help_text=version.model.problem and f"On record: {version.model.problem}",
        )
        self.fields["approves"].help_text = "No approval is on record. It stays so unless you tick this."
        self.fields["fallback"].initial = version.model.fallback
        still_open = list(version.findings.filter(closed_at=None).order_by("pk").values_list("pk", "title"))
        self.fields["findings"] = ticks(
            "It answers these findings", still_open, int, help_text="They stay open until someone closes them."
        )
        to_come = [
            each.pk for each in version.model.retirements.exclude(signature=None) if each.still_in_use().exists()
        ]
        self.offer("calls_off", Retirement.objects.filter(pk__in=to_come), empty="Nothing")
        applies = {
            "calls_off": to_come,
            "completes_review": False,
            "approves": self.review and version.lacks_approval,
            "problem": self.review,
            "findings": still_open,
            "fallback": version.stage == Stage.LIVE,
            "lifts_restrictions": version.restrictions_in_force,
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
        self.versions = {str(each.pk): each for each in model.versions.exclude(stage=Stage.RETIRED)}
        choices = [(pk, f"Version {each.number} ({each.standing_label.lower()})") for pk, each in self.versions.items()]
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
