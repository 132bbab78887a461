from typing import Any, ClassVar

from fmea.pages import TAB
from fmea.queries import method_of
from registry.models import Finding
from registry.pages import VersionFormPage
from tenure_core.roles import Action

from . import services
from .forms import NameRowForm, TakeBackForm, UnforeseenForm


class CausePage(VersionFormPage):
    tab = TAB
    action: ClassVar[Action] = "assess"
    record_type = Finding

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.subject = method_of(self.version).subject

    def back(self) -> str:
        return self.record.get_absolute_url()


class NameRow(CausePage):
    template_name = "fmea/name_row.html"
    form_class = NameRowForm
    button = "Name it"
    done = "The finding is put down to it, and gives its agreed reaction."

    def form_options(self) -> dict[str, Any]:
        self.title = f"Name the {self.subject} behind the finding"
        self.intro = f"“{self.record}” will be put down to it, and count towards its measured occurrence."
        return {"rows": services.rows_to_name(self.version), "subject": self.subject}

    def submit(self, form: NameRowForm) -> Any:
        return services.name_in_finding(self.user, self.record, form.rows[form.cleaned_data["row"]])


class TakeBack(CausePage):
    action = "review"
    form_class = TakeBackForm
    button = "Take it back"
    done = "The finding is no longer put down to it."

    def form_options(self) -> dict[str, Any]:
        self.title = f"Take back a {self.subject}"
        self.intro = f"For one that is not behind “{self.record}”. The finding keeps its severity."
        return {"named": self.record.causes, "subject": self.subject}

    def submit(self, form: TakeBackForm) -> Any:
        given = form.cleaned_data
        name = form.names[given["failure_mode"]]
        return services.take_back_from_finding(self.user, self.record, name, given["reason"])


class AddUnforeseen(CausePage):
    form_class = UnforeseenForm
    button = "Add it"
    done = "It is on the draft. Rate it there, and name a fault to drill."

    def form_options(self) -> dict[str, Any]:
        finding = self.record
        self.title = f"Add the {self.subject} that nobody foresaw"
        self.intro = (
            f"From the finding “{finding}”. Describe the kind of failure, and name no patient or customer. "
            "It goes on the draft. If there is none, a new revision is started."
        )
        return {"check": services.check_behind(finding), "subject": self.subject}

    def submit(self, form: UnforeseenForm) -> Any:
        return services.add_unforeseen(self.user, self.record, form.values, form.cleaned_data.get("reaction", ""))
