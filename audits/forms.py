import secrets
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from tenure_core.errors import Difference
from tenure_core.forms import DateInput, LongText, RecordForm, SignForm, change_reason, ticks
from tenure_core.merging import Digests, merge_lists

from .checklists import FROM_TIER, MOST_QUESTIONS, Checklist
from .datafiles import MOST_MB
from .frameworks import frameworks
from .models import ChecklistUse, Dossier, Outcome
from .offers import TOPICS


class CopyForm(forms.Form):
    title = forms.CharField(label="Title of the copy", max_length=200)


class TomlForm(forms.Form):
    file = forms.FileField(widget=forms.FileInput({"accept": ".toml,.txt"}), help_text=f"TOML, up to {MOST_MB} MB.")


class UseForm(RecordForm):
    model = ChecklistUse

    def adjust(self) -> None:
        field: Any = self.fields["required_from"]
        field.choices = [("", "No model: it is optional"), *FROM_TIER.items()]


class QuestionForm(forms.Form):
    id = forms.CharField(widget=forms.HiddenInput, required=False)
    phase = forms.CharField(max_length=200, widget=forms.TextInput({"list": "phases"}))
    task = forms.CharField(label="Heading", max_length=200)
    from_tier = forms.ChoiceField(label="Asked of", choices=FROM_TIER)
    question = LongText()
    guidance = LongText(label="What good evidence is", required=False)
    needs_name = forms.BooleanField(label="The answer must name the person who judged it", required=False)
    evidence = ticks("Evidence that Tenure offers", [(key, topic.label) for key, topic in TOPICS.items()])


class ChecklistForm(forms.Form):
    """Each question is a form of its own, whose prefix comes in `row` in the order that the page had them."""

    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)
    title = forms.CharField(max_length=200)
    about = LongText(required=False)
    reason = change_reason()

    def __init__(self, data: QueryDict | None = None, files: Any = None, *, checklist: Checklist) -> None:
        super().__init__(data, initial=checklist.model_dump() | {"revision": checklist.edition})
        self.fields["reason"].help_text = "It is kept in the ledger."
        self.blank_row = QuestionForm(prefix="__row__")
        self.questions = {
            question.id: question.model_dump() | {"phase": phase.title}
            for phase, question in checklist.asked_of("high")
        }
        if data is None:
            self.rows = [
                QuestionForm(prefix=f"q{number}", initial=saved) for number, saved in enumerate(self.questions.values())
            ]
        else:
            prefixes = dict.fromkeys(map(slugify, data.getlist("row")[: MOST_QUESTIONS + 1]))
            self.rows = [QuestionForm(data, prefix=prefix) for prefix in prefixes]

    def saved_parts(self) -> dict[str, QuestionForm]:
        prefix = f"e{self.initial['revision']}q"
        return {
            key: QuestionForm(self.data, prefix=f"{prefix}{number}", initial=saved)
            for number, (key, saved) in enumerate(self.questions.items())
        }

    def merge_parts(self, shown: Mapping[str, Digests]) -> list[Difference]:
        mine = {str(row["id"].data or row.prefix): row for row in self.rows}
        self.rows, clashes = merge_lists(mine, self.saved_parts(), shown, named_by="task")
        return clashes

    def clean(self) -> None:
        if not self.rows:
            raise forms.ValidationError("A checklist needs at least one question.")
        if faulty := [str(number) for number, row in enumerate(self.rows, 1) if not row.is_valid()]:
            raise forms.ValidationError(f"Complete these questions, counting from the top: {', '.join(faulty)}.")

    @property
    def values(self) -> dict[str, Any]:
        phases: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows:
            question = dict(row.cleaned_data)
            # A new id each time, so that a repeat audit never takes a removed question's answer for this one's.
            question["id"] = question["id"] or f"own-{secrets.token_hex(4)}"
            # The boxes come in the list's order, which is no reason for a new edition.
            before = [each for phase in self.initial["phases"] for each in phase["questions"]]
            kept: list[str] = next((each["evidence"] for each in before if each["id"] == question["id"]), [])
            question["evidence"] = kept if set(kept) == set(question["evidence"]) else question["evidence"]
            phases.setdefault(question.pop("phase"), []).append(question)
        listed = [{"title": title, "questions": questions} for title, questions in phases.items()]
        return {"title": self.cleaned_data["title"], "about": self.cleaned_data["about"], "phases": listed}


class AsOfForm(forms.Form):
    as_of = forms.DateField(
        label="As of",
        required=False,
        widget=DateInput(),
        help_text="The record as it stood at the end of that day. Leave it empty for the present.",
    )


class DossierForm(AsOfForm):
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


OUTCOME_MEANINGS = {
    Outcome.PASSED: "it is fit for its purpose",
    Outcome.CONDITIONAL: "it is fit if the conditions below are kept, which the approver will see",
    Outcome.FAILED: "it cannot go live, and if it is live a finding opens",
}


class SignAuditForm(SignForm):
    outcome = forms.ChoiceField(label="Your outcome", widget=forms.RadioSelect)
    conditions = LongText(required=False, help_text="Only for “passed with conditions”, which needs them.")
    field_order = ["outcome", "conditions"]

    def __init__(self, *data: Any, why_it_cannot_pass: str, **options: Any) -> None:
        super().__init__(*data, **options)
        outcome: Any = self.fields["outcome"]
        outcome.choices = [(each.value, f"{each.label}: {meaning}") for each, meaning in OUTCOME_MEANINGS.items()]
        # A refusal says it again.
        outcome.help_text = "" if self.is_bound else why_it_cannot_pass
