from typing import Any

from django import forms

from tenure_core.access import can, people_who_can, teams_where
from tenure_core.forms import DateInput
from tenure_core.importing.forms import MappingForm
from tenure_core.models import User

from .drafts import DAYS_TO_FIRST_REVIEW, SAME_NAME


class InventoryImportForm(MappingForm):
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
