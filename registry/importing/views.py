from typing import Any

from registry.pages import InventoryPage
from tenure_core.importing.pages import ChooseSheet, PreviewSheet

from .forms import InventoryImportForm
from .services import inventory_importer


class InventoryImport(InventoryPage):
    def load(self, **kwargs: Any) -> None:
        self.importer = inventory_importer(self.user)


class ChooseInventory(InventoryImport, ChooseSheet):
    title = "Import an inventory"
    intro = (
        "Choose the spreadsheet that you keep today, with one row for each model. Only a column of names is needed. "
        "Next you will see how Tenure reads it, and can correct that before anything is saved."
    )


class PreviewInventory(InventoryImport, PreviewSheet):
    form_class = InventoryImportForm

    def form_options(self) -> dict[str, Any]:
        return super().form_options() | {"user": self.user}
