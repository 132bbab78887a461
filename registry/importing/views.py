from typing import Any

from django.urls import reverse

from registry.pages import InventoryPage
from tenure_core.importing.pages import ChooseSheet, ImportPage, PreviewSheet

from .drafts import ImportPlan, Options
from .fields import USUAL_HEADERS
from .forms import InventoryImportForm
from .plan import plan_import, require_importer
from .services import import_models, summary_of


class InventoryImport(InventoryPage, ImportPage):
    usual_headers = USUAL_HEADERS

    def load(self, **kwargs: Any) -> None:
        require_importer(self.user)


class ChooseInventory(InventoryImport, ChooseSheet):
    title = "Import an inventory"
    intro = (
        "Choose the spreadsheet that you keep today, with one row for each model. Only a column of names is needed. "
        "Next you will see how Tenure reads it, and can correct that before anything is saved."
    )

    def preview_address(self, ticket: str) -> str:
        return reverse("registry:import-preview", args=[ticket])


class PreviewInventory(InventoryImport, PreviewSheet):
    form_class = InventoryImportForm

    def form_options(self) -> dict[str, Any]:
        return super().form_options() | {"user": self.user}

    def plan(self, form: InventoryImportForm) -> ImportPlan:
        return plan_import(self.user, self.sheet, form.choices, Options(**form.options))

    def carry_out(self, preview: ImportPlan) -> str:
        import_models(self.user, preview)
        return summary_of(preview)
