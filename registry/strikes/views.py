from typing import Any

from django.contrib import messages

from registry.models import Finding, PredictiveModel, Strike
from registry.pages import VersionButton, VersionFormPage
from tenure_core.access import restrict
from tenure_core.forms import SignForm
from tenure_core.striking.search import parts_standing_alone, places_of
from tenure_core.striking.words import STRUCK, Words

from . import facts, services
from .forms import EraseForm, StrikeForm


class RequestStrike(VersionFormPage):
    """From a model's history, or from one of its findings."""

    tab = "registry:history"
    title = "Strike out a name"
    intro = (
        f"The words become “{STRUCK}” wherever this model’s record holds them or ever did, signed records and the "
        "ledger included. That cannot be undone. The next page shows each place, and nothing changes until a "
        "validator or approver signs it."
    )
    action = "comment"
    record_type = Finding
    form_class = StrikeForm
    button = "Find the words"
    done = ""

    def submit(self, form: StrikeForm) -> Any:
        return services.request_strike(self.user, self.model, form.cleaned_data["words"])


class ShowStrike(VersionFormPage):
    """While it waits, this is also where it is signed."""

    template_name = "registry/strike.html"
    tab = "registry:history"
    title = "Strike"
    record_type = Strike
    form_class = SignForm
    button = "Sign, and strike them out"
    done = "The words are struck out."
    dangerous = True

    def context(self) -> dict[str, Any]:
        if self.record.signature:
            files = services.files_out_of_reach(self.record)
            return {
                "struck": facts.struck_records(self.record),
                "out_of_reach": facts.out_of_reach(self.record),
                "files": [(facts.file_title(each), each) for each in files],
                "may_erase": "review" in self.may and any(each.kept_files() for each in files),
            }
        return self.preview() if self.record.is_waiting and "comment" in self.may else {}

    def preview(self) -> dict[str, Any]:
        words = Words(self.record.words)
        others = services.others_to_sign(self.user, self.record)
        elsewhere = PredictiveModel.objects.filter(pk__in=self.record.also_in).exclude(pk__in=[m.pk for m in others])
        return {
            "names": words.names,
            "places": [(self.model, places_of(words, self.model.pk))]
            + [(model, [each for each in places_of(words, model.pk) if each.subject_id]) for model in others],
            "elsewhere": restrict(elsewhere, self.user),
            "parts": parts_standing_alone(words, self.model.pk),
            "may_sign": services.may_sign(self.user, self.record),
        }

    def submit(self, form: SignForm) -> Any:
        return services.sign_strike(self.user, self.record, form.cleaned_data["password"])


class StrikeButton(VersionButton):
    record_type = Strike

    def back(self) -> str:
        return self.record.get_absolute_url()


class DeclineStrike(StrikeButton):
    action = "comment"
    done = "Nothing is struck, and the request no longer holds the words."

    def submit(self, form: Any) -> Any:
        return services.decline_strike(self.user, self.record)


class EraseFile(VersionFormPage):
    tab = "registry:history"
    title = "Erase files"
    intro = "The record keeps each file’s name and hash, and says who erased it. Its content cannot be brought back."
    action = "review"
    record_type = Strike
    form_class = EraseForm
    button = "Erase them"
    done = "Erased."
    dangerous = True

    def back(self) -> str:
        return self.record.get_absolute_url()

    def form_options(self) -> dict[str, Any]:
        return {"records": [each for each in services.files_out_of_reach(self.record) if each.kept_files()]}

    def submit(self, form: EraseForm) -> Any:
        for record in form.chosen:
            if not services.erase_file(self.user, self.record, record.record_name, record.pk):
                title = facts.file_title(record)
                messages.warning(self.request, f"Another record has the same file as “{title}”, and keeps it.")
        return self.record
