"""Forms for the inventory as a whole."""

from typing import Any

from django import forms

from registry.importing.drafts import DAYS_TO_FIRST_REVIEW, SAME_NAME
from registry.inventory.forms import TierForm
from registry.models import PredictiveModel
from tenure_core.access import can, people_who_can, restrict, teams_where
from tenure_core.dates import refuse_future
from tenure_core.forms import DateInput, ReasonForm
from tenure_core.importing.forms import MappingForm
from tenure_core.models import Team, User


class ImportForm(MappingForm):
    extra_label = "Keep it as a new custom field"
    field_order = ["owner", "team", "first_review", "same_name", "day_first"]

    owner = forms.ChoiceField(required=False, help_text="For rows that name nobody, or someone without an account.")
    team = forms.ChoiceField(required=False, help_text="For rows that name none, or one that Tenure does not have.")
    first_review = forms.DateField(
        widget=DateInput(),
        required=False,
        help_text=f"For models in service with no review in the file. If empty, in {DAYS_TO_FIRST_REVIEW} days.",
    )
    same_name = forms.ChoiceField(
        label="A row without a key that is named like a registered model",
        required=False,
        choices=[("", "Ask about each"), *SAME_NAME.items()],
    )
    add_teams = forms.BooleanField(label="Add the teams that Tenure does not have", required=False)
    leave_out_extra = forms.BooleanField(label="Leave out the columns that have no field", required=False)

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        teams = teams_where(user, "edit").order_by("pk")
        people = [(person.username, person.name) for person in people_who_can("edit", *teams)]
        fields: dict[str, Any] = self.fields
        fields["owner"].choices = [("", "Me, but ask about unknown names"), *people]
        fields["team"].choices = [("", "The owner’s, but ask about unknown names"), *teams.values_list("name", "name")]
        if not can(user, "administer"):
            del self.fields["add_teams"]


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
        fields["owner"].queryset, fields["team"].queryset = people_who_can("edit", *teams), teams


class RateModelsForm(ChosenModelsForm, TierForm):
    pass


class AsOfForm(forms.Form):
    day = forms.DateField(label="At the end of", widget=DateInput())

    def clean(self) -> None:
        refuse_future("day", self.cleaned_data.get("day"))
