"""Confirming what each column of a reference is."""

from functools import cache, cached_property
from typing import Any, cast
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from monitoring.column_words import KINDS, ROLES
from monitoring.models import Feed
from monitoring.previews import ReferenceFile
from registry.inventory.forms import RegisterForm
from tenure.errors import Refused
from tenure.roles import KEYWORDS
from tenure.schema import KINDS_FOR_ROLE, Role, Schema
from tenure.tables.kinds import FEW_VALUES
from tenure_core.forms import LongText, ticks
from tenure_core.uploads import Upload

from .data import FeedForm
from .parameters import ListField

# The schema keeps these as they are answered.
AS_ANSWERED = ("higher_is_safer", "scale", "favourable", "band_order", "horizon", "duration_unit")
MOST_CLASSES_LISTED = 50
# With more, the table gets a search box, and the columns that need a look come first.
FEW_COLUMNS = 30


@cache
def zones() -> list[tuple[str, str]]:
    places = sorted(name for name in available_timezones() if "/" in name)
    return [(name, name.replace("_", " ")) for name in ["UTC", *places]]


def choice_field(name: str, unstated: str, label: str = "") -> forms.Field:
    keyword = KEYWORDS[name]
    return forms.TypedChoiceField(
        label=label or keyword.label,
        help_text=keyword.help,
        required=False,
        choices=[("", unstated), *keyword.choices.items()],
        coerce={str(value): value for value in keyword.choices}.get,
        empty_value=None,
    )


@cache
def options(choices: tuple[tuple[str, str], ...], chosen: str) -> str:
    listed = ((value, " selected" if value == chosen else "", label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', listed)


class ColumnSelect(forms.Select):
    """A page may have thousands, for which Django's template of each option would take seconds."""

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        choices: Any = tuple(self.choices)
        listed = options(choices, value if value in dict(choices) else "")
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(self.attrs | (attrs or {})), listed)


class ColumnsForm(FeedForm):
    """It says back what kind of model the columns describe, and is valid only once the person has seen that."""

    headings = {"threshold": "Predictions and outcomes"}

    understood = forms.CharField(widget=forms.HiddenInput, required=False)
    # The column that `positive` was filled in for.
    outcome = forms.CharField(widget=forms.HiddenInput, required=False, strip=False)
    without_predictions = forms.BooleanField(
        label="Go on without predictions",
        required=False,
        help_text="If the file holds them, give that column the role Prediction. If not, ask the vendor or developer "
        "for the model’s prediction for each row.",
    )
    positive = forms.CharField(
        label="Positive outcome",
        required=False,
        help_text="For a yes-or-no outcome: the value whose probability the model predicts, as written in the file.",
    )
    higher_is_safer = choice_field("higher_is_safer", "Not stated", "A higher prediction means")
    scale = choice_field("scale", "Not stated")
    favourable = choice_field("favourable", "Not stated", "Good for the person is a prediction")
    band_order = ListField(
        label="Order of named bands",
        required=False,
        help_text="If the prediction is a word, such as amber: each one on a line of its own, lowest risk first.",
    )
    horizon = forms.FloatField(
        required=False, help_text="For a survival model: by when it predicts the event, in the follow-up time’s units."
    )
    duration_unit = choice_field("duration_unit", "Not stated")
    zone = forms.ChoiceField(label="Time zone", choices=zones, help_text="For times that name none.")
    day_order = forms.ChoiceField(
        label="01/09/2018 means", widget=forms.RadioSelect, choices=[("day", "1 September"), ("month", "9 January")]
    )

    def __init__(
        self, *args: Any, upload: Upload, present: Schema | None = None, before: Schema | None = None, **kwargs: Any
    ) -> None:
        """`present` is what the columns have been so far, and `before` those of the version before.

        Without either, Tenure's guess is shown.
        """
        self.upload = upload
        self.file = ReferenceFile(upload)
        self.preview = self.file.preview
        taken_over = self.file.guess_after(before) if before else None
        self.shown = present or taken_over or self.preview.schema
        self.asks_day_first = present is None and self.preview.asks_day_first and self.shown.day_first is None
        super().__init__(*args, **kwargs)
        self.schema: Schema | None = None
        self.reading = ""
        self.is_news = False
        if not self.is_bound:
            try:
                self._understand(self.shown)
            except Refused as question:
                self.reading = str(question)
            self.initial["understood"] = self.reading

    def adjust(self) -> None:
        shown = self.shown
        self.initial.update(shown.model_dump(include={"positive", *AS_ANSWERED}))
        self.initial["outcome"] = shown.named("target")
        self.initial["zone"] = settings.TIME_ZONE if shown is self.preview.schema else shown.zone
        # It goes into audits as a statement of fact, so it has no default.
        influence = self.fields["influence"].label
        self.fields["influence"] = forms.ChoiceField(
            label=influence, choices=Feed.Influence.choices, widget=forms.RadioSelect
        )
        if not self.asks_day_first:
            self.drop("day_order")
        declared = {column.name: column for column in shown.columns}
        for number, column in enumerate(self.preview.schema.columns):
            for name, label, choices in (("kind", "Type", KINDS), ("role", "Role", ROLES)):
                self.fields[f"{name}_{number}"] = forms.ChoiceField(
                    choices=choices,
                    initial=getattr(declared.get(column.name, column), name),
                    widget=ColumnSelect({"aria-label": f"{label} of {column.name}"}),
                )
        self.fields["outcome_days"].required = bool(self._marked("target"))
        self.pairing_names = self._offer_pairing()
        self.grades_name = "" if self.pairing_names else self._offer_grades()
        directions = ["higher_is_safer", "scale", "favourable"]
        self.order_fields(["threshold", "positive", self.grades_name, *directions, "outcome_days", "influence"])

    def _marked(self, role: Role) -> dict[int, str]:
        """The columns that have this role on the page as it stands, by their number."""
        return {
            number: column.name
            for number, column in enumerate(self.preview.schema.columns)
            if self.data.get(f"role_{number}", self.fields[f"role_{number}"].initial) == role
        }

    def _offer_pairing(self) -> dict[str, str]:
        """For each column of class probabilities, the name of the field that says its class."""
        names = {name: f"class_{number}" for number, name in self._marked("class_probability").items()}
        outcomes = list(self._marked("target").values())
        classes = self.file.values_of(outcomes[0], MOST_CLASSES_LISTED) if names and outcomes else []
        choices = [("", "The class in its name"), *((label, label) for label in classes)]
        for name, field in names.items():
            self.fields[field] = forms.CharField(
                label=f"{name} is the probability of",
                required=False,
                initial=dict(self.shown.class_pairs).get(name),
                widget=forms.Select(choices=choices) if classes else None,
            )
        return names

    def _offer_grades(self) -> str:
        """Tick boxes for an outcome that has a few values. Their name is the column's own, so none is left over."""
        for number, outcome in self._marked("target").items():
            if len(values := self.file.values_of(outcome, FEW_VALUES)) <= 2:
                break
            ticked = self._yes_values_shown(outcome)
            self.drop("positive")
            self.fields[name := f"yes_{number}"] = ticks(
                f"Which values of {outcome} count as yes?",
                [(value, value) for value in dict.fromkeys([*values, *ticked])],
                initial=ticked,
                help_text="The others count as no, in later files too. Tick none if the model predicts an amount or "
                "a class.",
            )
            return name
        return ""

    def _yes_values_shown(self, outcome: str) -> list[str]:
        shown = self.shown
        return list(shown.yes_values or filter(None, [shown.positive])) if shown.named("target") == outcome else []

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self._understand(self._as_chosen())
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        self.is_news = self.cleaned_data["understood"] != self.reading
        self._show_next_time(understood=self.reading)
        if self.lacks_predictions and not self.cleaned_data["without_predictions"]:
            self.add_error("without_predictions", "Mark the prediction, or tick this.")

    def is_valid(self) -> bool:
        return super().is_valid() and not self.is_news

    @property
    def confirmed(self) -> Schema:
        assert self.schema, "Only a valid form has confirmed columns."
        return self.schema

    @property
    def lacks_predictions(self) -> bool:
        return self.schema is not None and not self.schema.having("prediction", "class_probability")

    @cached_property
    def questions(self) -> list[forms.BoundField]:
        """The fields that may be what is missing, while Tenure cannot read the file as it is described."""
        names = [*self.pairing_names.values(), self.grades_name]
        if self._marked("duration"):
            names += ["horizon", "duration_unit"]
        return [self[name] for name in names if name] if self.schema is None else []

    @property
    def is_wide(self) -> bool:
        return len(self.preview.schema.columns) > FEW_COLUMNS

    def column_rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {
                "name": column.name,
                "examples": self.preview.examples[column.name],
                "missing": f"{self.preview.missing[column.name]:.1%}" if self.preview.missing[column.name] else "",
                "remark": self.preview.remarks.get(column.name, ""),
                "kind": self[f"kind_{number}"],
                "role": self[f"role_{number}"],
            }
            for number, column in enumerate(self.preview.schema.columns)
        ]
        if self.is_wide:
            rows.sort(key=lambda row: (row["role"].value() in ("input", "aside", "ignore"), not row["remark"]))
        return rows

    def usual_fields(self) -> list[forms.BoundField]:
        elsewhere = ("kind_", "role_", "without_predictions", *(field.name for field in self.rare_fields()))
        usual = (self[name] for name in self.fields if not name.startswith(elsewhere))
        return [field for field in usual if not field.is_hidden and field not in self.questions]

    def rare_fields(self) -> list[forms.BoundField]:
        names = [*self.pairing_names.values(), "band_order", "horizon", "duration_unit"]
        if not any(column.kind == "time" for column in self.preview.schema.columns):
            names.append("zone")
        return [self[name] for name in names if self[name] not in self.questions]

    def _show_next_time(self, **values: str) -> None:
        cast(dict[str, str], self.data).update(values)

    def _understand(self, schema: Schema) -> None:
        self.schema = self.file.settled(schema)
        self.reading = self.schema.in_words
        if self.schema.no_values:
            self.reading += f" Counted as no: {', '.join(self.schema.no_values)}."
        elif self.schema.positive and len(self.schema.classes) > 2:
            self.reading += f" Its {len(self.schema.classes) - 1} other values all count as no."
        if self.schema.having("prediction", "class_probability"):
            self.reading = " ".join([self.reading, *self.file.inferred_scale(self.schema)])

    def _positive_for(self, outcome: str) -> dict[str, Any]:
        given = self.cleaned_data
        shown = self.shown
        if self.grades_name:
            yes = given[self.grades_name]
            if yes and set(yes) == set(self._yes_values_shown(outcome)):
                return shown.model_dump(include={"positive", "yes_values", "no_values"})
            return {"yes_values": yes} if len(yes) > 1 else {"positive": next(iter(yes), None)}
        if given["positive"] != shown.positive:
            positive = given["positive"] or None
        elif outcome == shown.named("target"):
            return shown.model_dump(include={"positive", "yes_values", "no_values"})
        else:
            positive = shown.positive if outcome == given["outcome"] else None
        self._show_next_time(outcome=outcome, positive=positive or "")
        return {"positive": positive}

    def _as_chosen(self) -> Schema:
        given = self.cleaned_data
        columns = []
        chosen = {
            column.name: (given[f"kind_{number}"], given[f"role_{number}"])
            for number, column in enumerate(self.preview.schema.columns)
        }
        outcome = next((name for name, (_, role) in chosen.items() if role == "target"), "")
        positive = self._positive_for(outcome)
        is_yes_or_no = any(positive.values()) or given["band_order"] or given["horizon"]
        for name, (kind, role) in chosen.items():
            # Choosing a role, such as case id, says enough about the type.
            suitable = KINDS_FOR_ROLE.get(role, (kind,))
            if role in ("prediction", "target") and is_yes_or_no:
                suitable = ("category",) if role == "target" else ("number",)
            if role == "target" and self.pairing_names:
                suitable = ("category",)
            columns.append({"name": name, "kind": kind if kind in suitable else suitable[0], "role": role})
        return Schema.checked(
            columns=columns,
            **positive,
            day_first=given["day_order"] == "day" if "day_order" in given else self.shown.day_first,
            decimal=self.shown.decimal,
            class_pairs=[(name, given[field]) for name, field in self.pairing_names.items() if given[field]],
            **{name: given[name] for name in ("zone", *AS_ANSWERED)},
        )


class FirstReferenceForm(ColumnsForm):
    propose_checks = forms.BooleanField(label="Set up the checks that suit this data", initial=True, required=False)


class RegisterWithColumnsForm(ColumnsForm):
    """With the few facts that registering a model needs."""

    MODEL_FIELDS = ("name", "origin", "purpose", "team", "owner")
    headings = {"name": "The model", **ColumnsForm.headings}

    def adjust(self) -> None:
        super().adjust()
        registration = RegisterForm(user=self.user).fields
        self.fields = {name: registration[name] for name in self.MODEL_FIELDS} | self.fields
        # It decides which audits and failure modes are offered.
        self.fields["origin"].required = True
        for name in ("team", "owner"):
            field: Any = self.fields[name]
            if len(choices := field.queryset[:2]) == 1:
                field.initial = choices[0].pk
                field.widget = forms.HiddenInput()

    @property
    def model_values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.MODEL_FIELDS}


class ChangeColumnsForm(ColumnsForm):
    reason = LongText(help_text="It is kept in the model’s history.")

    def adjust(self) -> None:
        super().adjust()
        self.drop(*Feed.editable_fields)
