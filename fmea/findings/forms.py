from hashlib import sha256
from typing import Any

from django import forms

from fmea.models import FailureMode
from fmea.status.records import brief
from monitoring.models import Check
from tenure_core.forms import LongText, ReasonForm, RecordForm


class UnforeseenForm(RecordForm):
    model = FailureMode

    reaction = LongText(label="Agreed reaction", required=False)

    def __init__(self, *args: Any, check: Check | None, subject: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: self.fields[name] for name in ("failure_mode", "effect", "cause", "reaction")}
        self.fields["failure_mode"].label = subject.capitalize()
        if check is None:
            self.drop("reaction")
        else:
            self.fields["reaction"].help_text = f"Give one, and the check “{check}” joins the control plan for it."


class NameRowForm(forms.Form):
    def __init__(self, *args: Any, rows: list[FailureMode], subject: str) -> None:
        super().__init__(*args)
        self.rows = {row.key: row for row in rows}
        causes = {row.key: "; ".join(row.cause.splitlines()) or "no cause is given" for row in rows}
        choices = [(row.key, brief(f"{row.hazard_id} {row} ({causes[row.key]})", 200)) for row in rows]
        self.fields["row"] = forms.ChoiceField(label=subject.capitalize(), choices=choices, widget=forms.RadioSelect)


class TakeBackForm(ReasonForm):
    def __init__(self, *args: Any, named: list[str], subject: str) -> None:
        super().__init__(*args)
        # By a digest, since a browser rewrites the line breaks in a value, and the list may change meanwhile.
        self.names = {sha256(name.encode()).hexdigest(): name for name in named}
        choices = [(key, brief(name, 200)) for key, name in self.names.items()]
        self.fields["failure_mode"] = forms.ChoiceField(
            label=subject.capitalize(), choices=choices, widget=forms.RadioSelect
        )
        self.order_fields(["failure_mode"])
