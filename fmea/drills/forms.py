from typing import Any

from django import forms

from fmea.library.forms import FAULT_CHOICES
from fmea.models import FailureMode
from tenure.drills.fault import Fault
from tenure.drills.faults import FAULTS
from tenure.schema import Schema
from tenure_core.forms import RecordForm


class FaultForm(RecordForm):
    model = FailureMode

    def __init__(self, *args: Any, schema: Schema | None, **kwargs: Any) -> None:
        self.schema = schema
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        self.fields = {name: self.fields[name] for name in (*FailureMode.DRILL, "revision")}
        self.fields["drill_fault"] = forms.ChoiceField(label="Fault", choices=FAULT_CHOICES, required=False)
        if self.schema:
            names = [each.name for each in FAULTS["values_missing"].columns_in(self.schema)]
            choices = [("", "Choose…"), *zip(names, names, strict=True)]
            self.fields["drill_column"] = forms.ChoiceField(choices=choices, required=False)
        for name, label in (("drill_column", "Column"), ("drill_detail", "Detail"), ("drill_size", "Size")):
            self.fields[name].label = label

    def clean(self) -> None:
        fault = None if self.errors else FailureMode(**self.values).fault
        if fault and self.schema and (reason := fault.unsuited(self.schema)):
            raise forms.ValidationError(reason)

    @property
    def guide(self) -> dict[str, Any]:
        """What each fault asks for, so that the page can show only that."""
        return {key: self._asks(kind) for key, kind in FAULTS.items()}

    def _asks(self, kind: type[Fault]) -> dict[str, Any]:
        size = kind.sizes and f"{kind.sizes.label}: {kind.sizes.rule}. Empty for {kind.usual_size:g}."
        columns = [each.name for each in kind.columns_in(self.schema)] if self.schema else []
        return {
            "drill_size": size,
            "drill_detail": kind.detail_label,
            "drill_column": bool(kind.kinds),
            "columns": columns,
        }
