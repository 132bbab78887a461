from typing import Any

from django import forms
from django.template.loader import render_to_string

from monitoring.models import Check
from registry.forms import VersionRecordForm
from registry.models import Agreement, ChangeReview
from registry.models.agreements import CHANGES
from registry.models.limits import label_of
from tenure.checks.calibration import Calibration
from tenure.checks.performance import Performance
from tenure.formats import format_value
from tenure_core.access import people_who_can
from tenure_core.forms import RecordForm, SignForm, ticks

from .metrics import measures_for
from .readings import held_out

SPARE_ROWS = 2
USUAL_TRIGGERS = (Calibration.key, Performance.key)
PARTS = ("measure", "least", "most")


class LimitRows(forms.Widget):
    use_fieldset = True

    def __init__(self, measures: dict[str, str]) -> None:
        super().__init__()
        self.measures = measures

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        rows = zip(*(data.getlist(f"{name}_{part}") for part in PARTS), strict=False)
        return [{part: text or None for part, text in zip(PARTS, row, strict=True)} for row in rows if any(row)]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = list(value or ())
        measures = self.measures | {key: label_of(key) for row in rows if (key := row["measure"])}
        context = {"name": name, "rows": rows + [dict.fromkeys(PARTS)] * SPARE_ROWS, "measures": measures.items()}
        return render_to_string("retraining/limit_rows.html", context)


class LimitsField(forms.Field):
    def clean(self, value: Any) -> list[dict[str, Any]]:
        number = forms.FloatField(required=False).clean
        return [row | {"least": number(row["least"]), "most": number(row["most"])} for row in value]


class AgreementForm(VersionRecordForm):
    model = Agreement
    headings = {
        "review_months": "Watching it",
        "retrain_months": "What calls for retraining",
        "allowed_changes": "What a retrained version may be",
        "users": "Who signs",
    }

    def adjust(self) -> None:
        model = self.version.model
        can_fail = [check for check in Check.enabled_for(self.version) if check.method.can_fail]
        usual = [check.key for check in can_fail if check.kind in USUAL_TRIGGERS]
        ticked = self.initial.setdefault("trigger_checks", usual)
        checks = {check.key: check.name for check in can_fail}
        checks |= {key: key for key in ticked if key not in checks}
        triggers = measures_for(model, "trigger_limits")
        criteria = measures_for(model, "criteria")
        readings = {label: held_out(self.version, key) for key, label in criteria.items()}
        known = ", ".join(f"{label} {format_value(each.metric)}" for label, each in readings.items() if each)
        now = f" Version {self.version.number} on held-out cases: {known}." if known else ""
        people = [(each.pk, each.name) for each in people_who_can("view", model.team_id).exclude(pk=model.owner_id)]
        self.fields |= {
            "trigger_checks": ticks(
                "Retrain when one of these checks fails",
                checks.items(),
                help_text="A check that can only warn is not listed.",
            ),
            "trigger_limits": LimitsField(
                label="Retrain when a measure leaves these limits",
                widget=LimitRows(triggers),
                required=False,
                help_text=f"It fires when a period’s whole 95% interval lies outside.{now}",
            ),
            "allowed_changes": ticks("May change without a new audit", CHANGES.items()),
            "criteria": LimitsField(
                label="Acceptance criteria",
                widget=LimitRows(criteria),
                required=False,
                help_text="Judged by the new version’s diagnostics on held-out cases, and by its newest batch.",
            ),
            "users": ticks(
                "Signs for those who use it", people, int, help_text=f"The owner, {model.owner}, signs first."
            ),
        }
        if not checks:
            self.drop("trigger_checks")
        if not people:
            self.drop("users")


class ChangeReviewForm(RecordForm, SignForm):
    model = ChangeReview
