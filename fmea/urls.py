from django.urls import path

from registry.urls import VERSION

from .controls import views as controls
from .drills import views as drills
from .findings import views as findings
from .importing import views as importing
from .library import views as library
from .rows import views as rows
from .worksheets import views as worksheets

WORKSHEET = "worksheets/<int:pk>/"
ROW = "failure-modes/<int:pk>/"
CONTROL = "controls/<int:pk>/"

app_name = "fmea"
urlpatterns = [
    path(VERSION + "fmea/", worksheets.ShowWorksheet.as_view(), name="tab"),
    path(VERSION + "fmea/start/", worksheets.StartWorksheet.as_view(), name="start"),
    path(VERSION + "fmea/import/", importing.ChooseWorksheet.as_view(), name="import"),
    path(VERSION + "fmea/import/<slug:ticket>/", importing.PreviewWorksheet.as_view(), name="import-preview"),
    path(WORKSHEET, worksheets.ShowWorksheet.as_view(), name="worksheet"),
    path(WORKSHEET + "actions/", worksheets.ShowActions.as_view(), name="actions"),
    path(WORKSHEET + "revisions/", worksheets.ShowRevisions.as_view(), name="revisions"),
    path(WORKSHEET + "settings/", worksheets.EditSettings.as_view(), name="settings"),
    path(WORKSHEET + "library/", worksheets.PickFromLibrary.as_view(), name="pick"),
    path(WORKSHEET + "approve/", worksheets.ApproveWorksheet.as_view(), name="approve"),
    path(WORKSHEET + "export/", worksheets.ExportWorksheet.as_view(), name="export"),
    path(WORKSHEET + "controls/", controls.ShowPlan.as_view(), name="plan"),
    path(WORKSHEET + "controls/add/", controls.AddControl.as_view(), name="add-control"),
    path(WORKSHEET + "drills/", drills.ShowDrills.as_view(), name="drills"),
    path(WORKSHEET + "drills/run/", drills.RequestDrills.as_view(), name="run-drills"),
    path(ROW, rows.ShowRow.as_view(), name="row"),
    path(ROW + "fault/", drills.EditFault.as_view(), name="fault"),
    path(ROW + "drill/", drills.RequestDrill.as_view(), name="run-drill"),
    path(ROW + "remedy/", drills.ApplyRemedy.as_view(), name="remedy"),
    path(ROW + "justify/<slug:about>/", rows.Justify.as_view(), name="justify"),
    path(ROW + "close-action/", rows.CloseAction.as_view(), name="close-action"),
    path(ROW + "new-action/", rows.StartNewAction.as_view(), name="new-action"),
    path(ROW + "suggested-control/", controls.AddSuggestedControl.as_view(), name="suggested-control"),
    path(CONTROL, controls.EditControl.as_view(), name="control"),
    path(CONTROL + "set-up/", controls.SetUpCheck.as_view(), name="set-up-check"),
    path(CONTROL + "record/", controls.LogControl.as_view(), name="log-control"),
    path("findings/<int:pk>/failure-mode/", findings.AddUnforeseen.as_view(), name="unforeseen"),
    path("findings/<int:pk>/name-failure-mode/", findings.NameRow.as_view(), name="name-row"),
    path("findings/<int:pk>/take-back-failure-mode/", findings.TakeBack.as_view(), name="take-back"),
    path("library/", library.ShowLibrary.as_view(), name="library"),
    path("library/add/", library.EditEntry.as_view(), name="add-entry"),
    path("library/<int:pk>/", library.EditEntry.as_view(), name="entry"),
    path("scales/", library.ShowScales.as_view(), name="scales"),
    path("scales/<slug:scale>/", library.EditScale.as_view(), name="scale"),
]
