from typing import Any

from django.urls import reverse

from audits.catalogue import catalogue, listed_or_404
from audits.evidence import TOPICS
from audits.models import ChecklistEdition
from audits.questions import FROM_TIER, ChecklistQuestion
from tenure.errors import Refused
from tenure_core.access import can
from tenure_core.pages import Crumb, FormPage, Page

from . import services
from .forms import ChecklistForm, CopyForm, TomlForm, UseForm


class ListChecklists(Page):
    """Everyone may read the questions that they will be asked."""

    template_name = "audits/checklists.html"
    title = "Checklists"

    def context(self) -> dict[str, Any]:
        return {"catalogue": catalogue().values(), "administers": can(self.user, "administer")}


class AddFromFile(FormPage):
    template_name = "audits/add_from_file.html"
    form_class = TomlForm
    button = "Add it"
    for_administrators = True

    def context(self) -> dict[str, Any]:
        return {"topics": TOPICS}


class AddChecklist(AddFromFile):
    title = "Add a checklist"
    intro = "The manual’s page on audits has an example. A file with the id of an earlier one makes a new edition."
    done = "The checklist is on offer. Set its use to require it."
    parent = (ListChecklists.title, "audits:checklists")

    def submit(self, form: TomlForm) -> Any:
        return reverse("audits:checklist", args=[services.import_checklist(self.user, form.cleaned_data["file"]).key])


class ChecklistPage(Page):
    parent = (ListChecklists.title, "audits:checklists")

    def load(self, **kwargs: Any) -> None:
        self.key = kwargs["checklist"]
        self.listed = listed_or_404(self.key)


def _described(question: ChecklistQuestion) -> tuple[ChecklistQuestion, str, list[str]]:
    return question, FROM_TIER[question.from_tier], [TOPICS[key].label for key in question.evidence if key in TOPICS]


class ShowChecklist(ChecklistPage):
    template_name = "audits/checklist.html"

    def context(self) -> dict[str, Any]:
        phases = [(phase.title, list(map(_described, phase.questions))) for phase in self.listed.checklist.phases]
        editions = ChecklistEdition.objects.filter(key=self.key).select_related("saved_by").defer("content")
        return {
            "title": self.listed.checklist.title,
            "listed": self.listed,
            "phases": phases,
            "editions": self.paged(editions, 10),
            "administers": can(self.user, "administer"),
        }


class AdministerChecklist(ChecklistPage, FormPage):
    for_administrators = True

    def crumbs(self) -> list[Crumb]:
        return [*super().crumbs(), (self.listed.checklist.title, reverse("audits:checklist", args=[self.key]))]


class CopyChecklist(AdministerChecklist):
    title = "Copy the checklist"
    intro = (
        "The copy is your organisation’s own. You can reword it, add and remove questions, and set its depth by tier."
    )
    form_class = CopyForm
    button = "Copy"
    done = ""

    def submit(self, form: CopyForm) -> Any:
        copy = services.copy_checklist(self.user, self.key, form.cleaned_data["title"])
        return reverse("audits:checklist-edit", args=[copy.key])


class EditChecklist(AdministerChecklist):
    template_name = "audits/edit_checklist.html"
    title = "Edit the checklist"
    intro = "Saving makes a new edition. Audits that have begun keep the questions that they began with."
    form_class = ChecklistForm
    button = "Save as a new edition"

    def form_options(self) -> dict[str, Any]:
        if self.listed.own is None:
            raise Refused(services.ONLY_COPIES)
        return {"checklist": self.listed.checklist}

    def submit(self, form: ChecklistForm) -> Any:
        given = form.cleaned_data
        services.revise_checklist(self.user, self.key, form.values, given["revision"], given["reason"])


class SetUse(AdministerChecklist):
    title = "Where the checklist is used"
    intro = "It applies to every model at once. Versions that are already live stay live."
    form_class = UseForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.listed.use}

    def submit(self, form: UseForm) -> Any:
        services.set_use(self.user, self.key, form.values, form.seen_revision)
        return reverse("audits:checklists")
