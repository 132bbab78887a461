from typing import Any, ClassVar

from django import forms
from django.db import models

from .models import Governed, Installation, User


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class LongText(forms.CharField):
    """Browsers send a line break as two characters, which would make every saved form look changed."""

    widget = forms.Textarea(attrs={"rows": 3})

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def ticks(label: str, choices: Any, coerce: Any = str, **options: Any) -> forms.TypedMultipleChoiceField:
    return forms.TypedMultipleChoiceField(
        label=label,
        choices=choices,
        coerce=coerce,
        widget=forms.CheckboxSelectMultiple,
        **{"required": False, **options},
    )


def password_field(label: str, *, new: bool = False, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password" if new else "current-password"})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class SigningPassword(forms.CharField):
    """Someone who uses single sign-on is not asked for it: a fresh login at the provider takes its place."""

    provider = ""

    def leave_to(self, provider: str) -> None:
        self.provider = provider
        self.required = False


def signing_password(**options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "current-password"})
    options = {"help_text": "Entering it is your signature.", **options}
    return SigningPassword(label="Your password", strip=False, widget=widget, **options)


def form_field(field: models.Field) -> forms.Field | None:
    if isinstance(field, models.TextField):
        return field.formfield(form_class=LongText, widget=LongText.widget)
    if isinstance(field, models.DateField):
        return field.formfield(widget=DateInput())
    return field.formfield()


class RecordForm(forms.Form):
    """Collects a record's editable fields for a service. Unlike a ModelForm it never touches the record."""

    model: ClassVar[type[Governed]]
    # By the name of the field that each one stands above.
    headings: ClassVar[dict[str, str]] = {}

    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, user: User, record: Governed | None = None, **kwargs: Any) -> None:
        self.user = user
        self.record = record
        names = self.model.editable_fields
        if record is not None:
            kwargs["initial"] = {name: getattr(record, name) for name in (*names, "revision")} | kwargs.get(
                "initial", {}
            )
        super().__init__(*args, **kwargs)
        self.fields = forms.fields_for_model(self.model, names, formfield_callback=form_field) | self.fields
        self.adjust()

    def adjust(self) -> None:
        """Narrow choices, or drop fields, for this person and record."""

    def offer(self, name: str, choices: models.QuerySet, empty: str | None = None) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ModelChoiceField)
        # The saved choice stays on offer, so that editing something else does not change it.
        kept = getattr(self.record, f"{name}_id", None)
        field.queryset = choices.model.objects.filter(models.Q(pk__in=choices.values("pk")) | models.Q(pk=kept))
        field.empty_label = empty

    def drop(self, *names: str) -> None:
        for name in names:
            del self.fields[name]

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in self.model.editable_fields}

    @property
    def seen_revision(self) -> int | None:
        return self.cleaned_data["revision"]


class SignForm(forms.Form):
    """`content` is the digest of what the page showed."""

    content = forms.CharField(widget=forms.HiddenInput, required=False)
    password = signing_password()


class ChangeReason(LongText):
    explains_change = True


def change_reason() -> LongText:
    return ChangeReason(label="Reason for the change", required=False, help_text="It is kept in the model’s history.")


class ReasonForm(forms.Form):
    reason = LongText(help_text="It is kept in the model’s history.")


class InstallationForm(RecordForm):
    model = Installation
