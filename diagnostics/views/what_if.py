from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from diagnostics import what_if
from diagnostics.forms import WhatIfForm
from diagnostics.models import Setup
from registry.pages import VersionFormPage
from tenure.errors import Refused
from tenure_core.pages import show_refusal

from .setups import TAB


class WhatIf(VersionFormPage):
    template_name = "diagnostics/what_if.html"
    title = "What if"
    tab = TAB
    action = "download_rows"
    form_class = WhatIfForm

    def form_options(self) -> dict[str, Any]:
        table = what_if.reference_of(self.version)
        self.has_ids = table.schema.named("id") is not None
        case = {}
        # An id is posted, so that it stays out of addresses and logs.
        if "case_id" in self.request.POST:
            try:
                case = what_if.starting_case(table, self.request.POST["case_id"].strip())
            except Refused as refusal:
                messages.error(self.request, str(refusal))
        return {"table": table, "case": case or what_if.starting_case(table)}

    def context(self) -> dict[str, Any]:
        return {"setup": Setup.of(self.version)}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "case_id" in request.POST:
            return self.show(self.make_form())
        form: Any = self.make_form(request.POST)
        if form.is_valid():
            try:
                self.answer = what_if.ask(self.user, self.version, **form.question)
            except Refused as refusal:
                show_refusal(form, refusal)
        return self.show(form)
