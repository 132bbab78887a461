import secrets
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from audits.datafiles import MOST_MB
from audits.evidence import TOPICS
from audits.models import ChecklistUse
from audits.questions import FROM_TIER, MOST_QUESTIONS, Checklist
from tenure_core.errors import FieldDifference
from tenure_core.forms import LongText, RecordForm, change_reason, ticks
from tenure_core.pages.merging import Digests, merge_lists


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

    def merge_parts(self, shown: Mapping[str, Digests]) -> list[FieldDifference]:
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
            kept = self.questions.get(question["id"], {}).get("evidence", [])
            question["evidence"] = kept if set(kept) == set(question["evidence"]) else question["evidence"]
            phases.setdefault(question.pop("phase"), []).append(question)
        listed = [{"title": title, "questions": questions} for title, questions in phases.items()]
        return {"title": self.cleaned_data["title"], "about": self.cleaned_data["about"], "phases": listed}
