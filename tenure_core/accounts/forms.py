from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.utils.html import format_html

from tenure_core import clock
from tenure_core.access import all_subjects, visible_subjects
from tenure_core.forms import DateInput, RecordForm, password_field, ticks
from tenure_core.models import Grant, GroupRule, SignInPolicy, Team, User
from tenure_core.roles import DUTIES, Role
from tenure_core.services import FIRST_TEAM, MOST_TOKEN_DAYS

USUAL_REGULATORS_ACCESS = timedelta(days=30)
UNCORRECTED = {"autocapitalize": "none", "spellcheck": "false"}


def code_field(help_text: str) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "autofocus": True, **UNCORRECTED})
    return forms.CharField(max_length=40, widget=widget, help_text=help_text)


def explained(*roles: Role) -> list[tuple[str, str]]:
    return [(role, format_html("<b>{}</b> {}", role.label, DUTIES[role])) for role in roles]


class RepeatedPassword(forms.Form):
    password = password_field("Password", new=True, help_text="At least 12 characters. You also sign with it.")
    repeated = password_field("Password again", new=True)

    def clean_repeated(self) -> str:
        if self.cleaned_data["repeated"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["repeated"]


class FirstAccountForm(RepeatedPassword):
    field_order = ["mode", "own_roles", "first_team", "organisation", "name", "username", "email"]

    mode = forms.ChoiceField(
        label="Who will use Tenure?",
        widget=forms.RadioSelect,
        choices=[
            ("alone", "Just me: one account holds every role, and its approvals read “self-approved”."),
            ("team", "A team: I will add colleagues, and nobody approves their own work."),
        ],
    )
    own_roles = ticks(
        "Your own roles",
        explained(Role.OWNER, Role.VALIDATOR, Role.APPROVER),
        help_text="You are the administrator in any case, who manages people and settings but cannot sign.",
    )
    first_team = forms.CharField(
        max_length=200, required=False, initial=FIRST_TEAM, help_text="Each model belongs to one, whose members see it."
    )
    organisation = forms.CharField(max_length=200, help_text="Printed on the cover of every dossier.")
    name = forms.CharField(label="Your full name", max_length=200)
    username = forms.CharField(max_length=150)
    email = forms.EmailField(label="Email address", required=False)


class LoginForm(forms.Form):
    username = forms.CharField(
        max_length=150, widget=forms.TextInput({"autocomplete": "username", "autofocus": True, **UNCORRECTED})
    )
    password = password_field("Password")


class CodeForm(forms.Form):
    code = code_field("The six digits in your authenticator app, or one of your recovery codes.")


class CodeAndPasswordForm(CodeForm):
    password = password_field("Your password")


class EnrolmentForm(CodeAndPasswordForm):
    code = code_field("The six digits that the app now shows.")


class ForgottenPasswordForm(forms.Form):
    person = forms.CharField(label="Username or email address", max_length=254, widget=forms.TextInput(UNCORRECTED))


class OwnPasswordForm(RepeatedPassword):
    field_order = ["present"]

    present = password_field("Present password")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Where it will be used, so that you know what revoking it stops.")
    model = forms.ChoiceField(required=False)
    sends_only = forms.BooleanField(
        label="Only for sending data",
        required=False,
        initial=True,
        help_text="It can then upload, and read the verdicts. Untick it for a script that registers models, "
        "changes them or downloads rows.",
    )
    days = forms.IntegerField(label="Days until it expires", initial=90, min_value=1, max_value=MOST_TOKEN_DAYS)

    def __init__(self, *args: Any, holder: User) -> None:
        super().__init__(*args)
        field: Any = self.fields["model"]
        field.choices = [("", "Every model that you can see"), *_named(visible_subjects(holder))]


def _named(models: Any) -> list[tuple[str, str]]:
    return [(key, f"{name} ({key})") for key, name in models.values_list("key", "name")]


class GivesRole(RecordForm):
    """The style sheet shows either the team or a regulator's terms, and what is hidden is passed over."""

    def ask_for_terms(self) -> None:
        self.fields["role"] = forms.ChoiceField(choices=explained(*Role), initial=Role.VIEWER, widget=forms.RadioSelect)
        self.fields["team"] = forms.ModelChoiceField(Team.objects.all(), required=False, empty_label="Every team")
        models = _named(all_subjects())
        reach = "They can read these and issue their dossiers. They get no rows or uploads."
        self.fields["model_keys"] = ticks("Models", models, help_text=reach if models else "Register a model first.")
        self.fields["expires_on"] = forms.DateField(label="Last day", widget=DateInput(), required=False)
        # Only a regulator needs them, and a regulator cannot do without.
        for name in ("team", "model_keys", "expires_on"):
            vars(self.fields[name])["reads_as_required"] = True
        self.initial["expires_on"] = self.initial.get("expires_on") or clock.today() + USUAL_REGULATORS_ACCESS

    @property
    def terms(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given["role"] == Role.REGULATOR:
            return {"team": None, "model_keys": sorted(given["model_keys"]), "expires_on": given["expires_on"]}
        return {
            "team": None if given["role"] == Role.ADMINISTRATOR else given["team"],
            "model_keys": [],
            "expires_on": None,
        }


class PersonForm(GivesRole):
    model = User

    def adjust(self) -> None:
        if not settings.TENURE_OIDC["issuer"] and not getattr(self.record, "single_sign_on", False):
            self.drop("single_sign_on")
        if self.record is None:
            self.drop("is_active")
            self.ask_for_terms()
            self.fields["role"].help_text = "Add more under Roles."
            self.fields["team"].initial = Team.objects.first()


class GrantForm(GivesRole):
    model = Grant

    def adjust(self) -> None:
        self.offer("user", User.objects.filter(is_active=True))
        self.ask_for_terms()

    @property
    def values(self) -> dict[str, Any]:
        return super().values | self.terms


class TeamForm(RecordForm):
    model = Team


class GroupRuleForm(RecordForm):
    model = GroupRule

    def adjust(self) -> None:
        self.offer("team", Team.objects.all(), empty="Every team")
        self.fields["team"].help_text = ""

    @property
    def values(self) -> dict[str, Any]:
        return super().values | ({"team": None} if self.cleaned_data["role"] == Role.ADMINISTRATOR else {})


class SignInPolicyForm(RecordForm):
    model = SignInPolicy
