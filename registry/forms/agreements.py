from typing import Any

from django import forms
from django.template.loader import render_to_string

from registry import observed
from registry.limits import MEASURES
from registry.models import Agreement, ChangeReview
from registry.models.agreements import CHANGES
from tenure_core.access import people_who_can
from tenure_core.forms import RecordForm, SignForm, ticks

from .base import VersionRecordForm

SPARE_ROWS = 2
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
        measures = {row["measure"]: row["measure"] for row in rows if row["measure"]} | self.measures
        context = {"name": name, "rows": rows + [dict.fromkeys(PARTS)] * SPARE_ROWS, "measures": measures.items()}
        return render_to_string("registry/limit_rows.html", context)


class Limits(forms.Field):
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
        checks = dict.fromkeys([*observed.check_names(self.version), *self.initial.get("trigger_checks", ())])
        measures = MEASURES | {name: name for name in observed.typed_measures(self.version)}
        people = [(each.pk, each.name) for each in people_who_can("view", model.team_id).exclude(pk=model.owner_id)]
        self.fields |= {
            "trigger_checks": ticks("When one of these checks fails", [(name, name) for name in checks]),
            "trigger_limits": Limits(
                label="When a measure leaves these limits",
                widget=LimitRows(measures),
                required=False,
                help_text="It fires when a period’s whole 95% interval lies outside.",
            ),
            "allowed_changes": ticks("May change without a new audit", CHANGES.items()),
            "criteria": Limits(
                label="Acceptance criteria",
                widget=LimitRows(measures),
                required=False,
                help_text="Judged by the new version’s diagnostics on held-out cases.",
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
