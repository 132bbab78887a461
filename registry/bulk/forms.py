from typing import Any

from django import forms

from registry.models import PredictiveModel
from registry.policies.forms import TierForm
from tenure_core.access import people_who_can, restrict, teams_where
from tenure_core.forms import ReasonForm
from tenure_core.models import Team, User


class ChosenModelsForm(forms.Form):
    # Those that the page showed, so that a model which has since come to match the filters is left alone.
    models = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$", widget=forms.HiddenInput)

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_models(self) -> list[PredictiveModel]:
        ids = set(self.cleaned_data["models"].split(","))
        models = list(restrict(PredictiveModel.objects.filter(pk__in=ids), self.user))
        if len(models) < len(ids):
            raise forms.ValidationError("Some of the models have left your teams. Choose them again.")
        return models


class ReassignForm(ChosenModelsForm, ReasonForm):
    field_order = ["owner", "with_findings", "team"]

    owner = forms.ModelChoiceField(User.objects.none(), label="New owner", required=False, empty_label="No change")
    with_findings = forms.BooleanField(
        label="Move the former owners’ open findings on these models too", required=False, initial=True
    )
    team = forms.ModelChoiceField(
        Team.objects.none(),
        label="New team",
        required=False,
        empty_label="No change",
        help_text="Only that team will see the models.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        teams = teams_where(self.user, "edit")
        fields: dict[str, Any] = self.fields
        fields["owner"].queryset = people_who_can("edit", *teams)
        fields["team"].queryset = teams


class RateModelsForm(ChosenModelsForm, TierForm):
    pass
