"""The two pages of an import: choosing the file, then mapping and preview."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tenure.errors import Refused
from tenure_core import uploads
from tenure_core.pages import FormPage, show_refusal

from .forms import MappingForm, SheetForm
from .importer import Importer
from .preview import PROBLEMS_SHOWN, ImportPreview
from .sheet import read_sheet


class ChooseSheet(FormPage):
    """Its preview's address is its own, and then a ticket."""

    form_class = SheetForm
    button = "Continue"
    done = ""
    importer: Importer[Any]

    def submit(self, form: SheetForm) -> str:
        upload = uploads.received(form.cleaned_data["file"])
        # A file that cannot be read is refused here, beside the field that took it.
        read_sheet(upload, self.importer.usual_headers)
        return f"{self.request.path}{uploads.hold(self.request, upload)}/"


class PreviewSheet(FormPage):
    """Imports only what the person has seen: after any change to the mapping, it shows the preview again."""

    template_name = "tenure_core/import.html"
    title = "Check the import"
    form_class: type[MappingForm] = MappingForm
    importer: Importer[Any]

    def plan(self, form: Any) -> ImportPreview[Any]:
        return self.importer.plan(form.sheet, form.choices, **form.options)

    def form_options(self) -> dict[str, Any]:
        return {"sheet": read_sheet(uploads.held(self.request, self.kwargs["ticket"]), self.importer.usual_headers)}

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.make_form()
        return self.show_preview(form, self.plan(form))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.make_form(request.POST)
        is_valid = form.is_valid()
        preview = self.plan(form)
        if not is_valid or preview.all_problems or "import" not in request.POST:
            return self.show_preview(form, preview)
        if request.POST["import"] != preview.digest:
            messages.warning(request, "Nothing is imported yet, because the preview has changed. Check it first.")
            return self.show_preview(form, preview)
        try:
            self.importer.carry_out(preview)
        except (ValidationError, Refused) as error:
            show_refusal(form, error)
            return self.show_preview(form, preview)
        messages.success(request, preview.summary)
        uploads.release(request, self.kwargs["ticket"])
        return redirect(self.back())

    def show_preview(self, form: Any, preview: ImportPreview[Any]) -> HttpResponse:
        columns = form.column_rows(preview)
        problems = preview.all_problems
        context = {
            "preview": preview,
            "problems": problems[:PROBLEMS_SHOWN],
            "problem_count": len(problems),
            "mapped": [each for each in columns if each["fills_a_field"]],
            "others": [each for each in columns if not each["fills_a_field"]],
            "questions": form.question_rows(preview),
            "outcomes": sorted(preview.outcomes, key=lambda each: (not each.problems, not each.notes)),
        }
        return self.render_to_response(self.get_context_data(form=form, page=self, **context))
