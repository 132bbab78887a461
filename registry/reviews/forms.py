from typing import Any

from django import forms

from registry.forms import VersionRecordForm
from registry.models import Decision, Retirement, Stage
from tenure_core.forms import SignForm, ticks

CONSEQUENCES = {
    Decision.Outcome.CARRY_ON: "nothing changes",
    Decision.Outcome.RECALIBRATE: "opens a task for a new version with corrected predictions",
    Decision.Outcome.RETRAIN: "opens a task for a new version",
    Decision.Outcome.RESTRICT: "limits where it may be used, and tells its users",
    Decision.Outcome.SUSPEND: "records it as out of use at once, and tells its users",
    Decision.Outcome.RETIRE: "drafts a retirement, which is signed separately",
}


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
            "ends_retraining": version.open_retraining_task,
        }
        self.drop(*(name for name, applying in applies.items() if not applying))

    @property
    def values(self) -> dict[str, Any]:
        # The page hides the restrictions under any other decision, and what is hidden must not be signed.
        hidden = {} if self.cleaned_data["outcome"] == Decision.Outcome.RESTRICT else {"restrictions": ""}
        return super().values | hidden | {"completes_review": self.review}
