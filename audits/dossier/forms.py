from typing import Any

from django import forms

from audits.frameworks import frameworks
from audits.models import Dossier
from tenure_core.forms import DateInput


class DossierDateForm(forms.Form):
    as_of = forms.DateField(
        label="As of",
        required=False,
        widget=DateInput(),
        help_text="The record as it stood at the end of that day. Leave it empty for the present.",
    )


class DossierForm(DossierDateForm):
    field_order = ["scope", "framework"]

    scope = forms.ChoiceField(
        label="Kind",
        widget=forms.RadioSelect,
        initial=Dossier.Scope.MODEL,
        choices=[
            (Dossier.Scope.MODEL, "Model dossier: the model’s whole record"),
            (Dossier.Scope.SAFETY_CASE, "Clinical safety case: an argument around its hazard log"),
        ],
    )
    framework = forms.ChoiceField(
        label="Crosswalk",
        required=False,
        choices=lambda: [("", "None"), *((key, each.title) for key, each in frameworks().items())],
        help_text="Leads from each clause to the evidence for it, or to the gap.",
    )

    def __init__(self, *args: Any, has_hazard_log: bool) -> None:
        super().__init__(*args)
        if not has_hazard_log:
            del self.fields["scope"]


class CoverForm(forms.Form):
    confidentiality = forms.CharField(
        label="Confidentiality label", max_length=60, required=False, help_text="Printed on every page."
    )
    logo = forms.FileField(required=False, help_text="For the cover: PNG, JPEG, WebP or GIF, up to 5 MB.")
    remove_logo = forms.BooleanField(label="Remove the logo", required=False)
