from collections import defaultdict
from typing import Any

from django import forms

from tenure.formats import quoted_list
from tenure.tables import limits
from tenure.tables.raw import folded

from .mapping import Choices
from .preview import ImportPreview
from .sheet import MAX_BYTES, MAX_ROWS, SUFFIXES, Sheet

EXTRA = "+"
LEFT_OUT = "-"
VALUE_PREFIX = "value:"


class SheetForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ",".join(SUFFIXES)}),
        help_text=f"CSV or Excel, with up to {MAX_ROWS:,} rows and {limits.size_in_words(MAX_BYTES)}.",
    )


class MappingForm(forms.Form):
    """An import's own options are the fields of a subclass. The lists of columns and values come from the preview."""

    # What becomes of a column that fills no field.
    extra_label = "Keep it as it is"

    day_first = forms.NullBooleanField(
        label="Dates such as 03/04/2025",
        required=False,
        help_text="It matters only if no date in the file shows the order.",
        widget=forms.Select(
            choices=[("", "Tell from the file"), ("true", "Day first: 3 April"), ("false", "Month first: 4 March")]
        ),
    )

    def __init__(self, *args: Any, sheet: Sheet) -> None:
        super().__init__(*args)
        self.sheet = sheet

    def clean(self) -> None:
        for target, headers in self._headers_by_target().items():
            if len(headers) > 1 and target not in (EXTRA, LEFT_OUT):
                self.add_error(None, f"{quoted_list(headers)} cannot fill the same field. Choose one.")

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in getattr(self, "cleaned_data", {}).items() if name != "day_first"}

    @property
    def choices(self) -> Choices:
        headers = self._headers_by_target()
        values = defaultdict[str, dict[str, str]](dict)
        for name, answer in self.data.items():
            if name.startswith(VALUE_PREFIX):
                field, _, text = name.removeprefix(VALUE_PREFIX).partition(":")
                values[field][text] = str(answer)
        extra = headers.pop(EXTRA, [])
        left_out = headers.pop(LEFT_OUT, [])
        fields = {target: first for target, (first, *_) in headers.items()}
        return Choices(fields, extra, left_out, values, getattr(self, "cleaned_data", {}).get("day_first"))

    def column_rows(self, preview: ImportPreview[Any]) -> list[dict[str, Any]]:
        chosen = dict.fromkeys(preview.columns.left_out, LEFT_OUT)
        chosen |= {header: name for name, header in preview.columns.fields.items()}
        options = [(EXTRA, self.extra_label), (LEFT_OUT, "Leave it out")]
        options += [(target.name, target.label) for target in preview.targets]
        own = {target.name for target in preview.targets if target.usual}
        return [
            {
                "header": header,
                "examples": self.sheet.examples(header),
                "fills_a_field": chosen.get(header) in own,
                "select": _select(f"column:{at}", chosen.get(header, EXTRA), options, header),
            }
            for at, header in enumerate(self.sheet.headers)
        ]

    def question_rows(self, preview: ImportPreview[Any]) -> list[dict[str, Any]]:
        rows = []
        for each in sorted(preview.questions, key=lambda each: (each.topic, -each.rows)):
            name = f"{VALUE_PREFIX}{each.field}:{folded(each.text)}"
            options = list(each.options.items()) if each.answer else [("", each.otherwise), *each.options.items()]
            rows.append(
                {"question": each, "select": _select(name, each.answer, options, each.text) | {"is_open": each.is_open}}
            )
        return rows

    def _headers_by_target(self) -> dict[str, list[str]]:
        headers = defaultdict(list)
        for at, header in enumerate(self.sheet.headers):
            if target := self.data.get(f"column:{at}"):
                headers[target].append(header)
        return headers


def _select(name: str, value: str, options: list[tuple[str, str]], label: str) -> dict[str, Any]:
    return {"name": name, "value": value, "options": options, "label": label}
