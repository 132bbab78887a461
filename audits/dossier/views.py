from typing import Any

from cryptography.x509 import Certificate
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from audits.auditing.views import TAB
from audits.checklists.forms import TomlForm
from audits.checklists.views import AddFromFile
from audits.frameworks import frameworks, import_framework
from audits.models import Audit, Dossier, LedgerCheck
from audits.verification import request_check
from registry.pages import VersionFormPage
from tenure.sealing.keys import fingerprint_of, pem_of
from tenure_core import files
from tenure_core.exports import attachment
from tenure_core.models import Installation
from tenure_core.pages import ButtonPage, Crumb, FormPage, Page

from . import seal
from .cover import change_cover, logo_uri
from .forms import CoverForm, DossierDateForm, DossierForm
from .services import has_hazard_log, request_dossier, visible_dossiers

PERMANENT = (
    "Tenure signs it and keeps it for good. It cannot be withdrawn, and everyone who can see all that it covers, "
    "a regulator too, will find it under Dossiers."
)


class Issues(FormPage):
    open_to_regulators = True
    button = "Issue it"
    done = ""


class RequestDossier(VersionFormPage, Issues):
    title = "Issue a dossier"
    intro = f"It covers every version of the model, and says first what is wrong or missing.\n{PERMANENT}"
    tab = TAB
    form_class = DossierForm

    def form_options(self) -> dict[str, Any]:
        return {"has_hazard_log": has_hazard_log(self.model)}

    def submit(self, form: DossierForm) -> Any:
        return request_dossier(self.user, self.model, **form.cleaned_data)


class IssueAuditDossier(VersionFormPage, Issues):
    title = "Issue a dossier of this audit"
    intro = f"It covers the audit, the findings raised from it, and the model’s inventory record.\n{PERMANENT}"
    tab = TAB
    record_type = Audit
    form_class = DossierDateForm

    def submit(self, form: DossierDateForm) -> Any:
        return request_dossier(self.user, audit=self.record, **form.cleaned_data)


class ListDossiers(Page):
    template_name = "audits/dossiers.html"
    title = "Dossiers"

    def context(self) -> dict[str, Any]:
        return {"dossiers": self.paged(visible_dossiers(self.user))}


class UnderDossiers(Page):
    parent = (ListDossiers.title, "audits:dossiers")


class IssueInventory(UnderDossiers, Issues):
    title = "Issue a dossier of the inventory"
    intro = f"It lists every model that you may see, and says first what is overdue or missing.\n{PERMANENT}"
    form_class = DossierDateForm

    def submit(self, form: DossierDateForm) -> Any:
        return request_dossier(self.user, scope=Dossier.Scope.INVENTORY, **form.cleaned_data)


class ShowDossier(UnderDossiers):
    template_name = "audits/dossier.html"
    record_type = Dossier

    def load(self, **kwargs: Any) -> None:
        self.record = get_object_or_404(visible_dossiers(self.user), pk=kwargs["pk"])
        self.title = self.record.get_scope_display()

    def crumbs(self) -> list[Crumb]:
        model = self.record.model
        return [*super().crumbs(), *([(model.name, model.get_absolute_url())] if model else [])]

    def context(self) -> dict[str, Any]:
        return {"record": self.record, "framework": frameworks().get(self.record.framework)}


class DownloadDossier(ShowDossier):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not self.record.file:
            raise Http404
        self.record.refuse_if_erased()
        return files.download(self.record.file, str(self.record))


def _certificate_file(certificate: Certificate) -> HttpResponse:
    return attachment(pem_of(certificate), "tenure-certificate.pem", "application/x-pem-file")


class DownloadCertificate(Page):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _certificate_file(seal.certificate())


class DownloadItsCertificate(ShowDossier):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _certificate_file(seal.certificate_of(self.record))


class EditDossierSettings(FormPage):
    template_name = "audits/dossier_settings.html"
    title = "Dossier settings"
    form_class = CoverForm
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        self.installation = Installation.get()

    def form_options(self) -> dict[str, Any]:
        return {"initial": {"confidentiality": self.installation.confidentiality}}

    def make_form(self, *data: Any) -> Any:
        form = super().make_form(*data)
        if not self.installation.logo:
            del form.fields["remove_logo"]
        return form

    def context(self) -> dict[str, Any]:
        return {
            "logo": logo_uri(self.installation),
            "certificate": seal.certificate(),
            "fingerprint": fingerprint_of(seal.certificate()),
            "frameworks": frameworks().values(),
            "checks": self.paged(LedgerCheck.objects.all(), 10),
        }

    def submit(self, form: CoverForm) -> Any:
        change_cover(self.user, form.cleaned_data)
        return reverse("audits:dossier-settings")


class AddFramework(AddFromFile):
    title = "Add a framework"
    intro = "The manual’s page on the dossier has an example. A file with the id of an earlier one takes its place."
    done = "The framework can now be chosen as a dossier’s crosswalk."
    parent = (EditDossierSettings.title, "audits:dossier-settings")

    def submit(self, form: TomlForm) -> Any:
        import_framework(self.user, form.cleaned_data["file"])


class VerifyNow(ButtonPage):
    done = "The verification will begin shortly."

    def submit(self, form: Any) -> Any:
        request_check(self.user)
        return reverse("audits:dossier-settings")
