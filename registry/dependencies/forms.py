from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join

from registry.forms import VersionRecordForm
from registry.inventory.queries import models_in_use
from registry.models import Dependency, ListedUser
from tenure_core.access import restrict
from tenure_core.forms import RecordForm

from .graph import source_names


class Suggesting(forms.TextInput):
    def __init__(self, suggestions: list[str]) -> None:
        super().__init__({"list": "suggestions", "autocomplete": "off"})
        self.suggestions = suggestions

    def render(self, *args: Any, **kwargs: Any) -> Any:
        options = format_html_join("", '<option value="{}">', ([each] for each in self.suggestions))
        return format_html('{}<datalist id="suggestions">{}</datalist>', super().render(*args, **kwargs), options)


class DependencyForm(VersionRecordForm):
    model = Dependency

    def adjust(self) -> None:
        self.offer("upstream", restrict(models_in_use(), self.user).exclude(pk=self.version.model_id), empty="None")
        self.fields["source"].widget = Suggesting(source_names(self.user))
        self.fields["source"].help_text = "Models that name the same source are touched by the same outside events."


class ListedUserForm(RecordForm):
    model = ListedUser
