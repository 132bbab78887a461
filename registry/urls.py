from django.urls import path

from .views import decisions, findings, inventory
from .views.dashboard import Dashboard

VERSION = "models/<slug:key>/v<int:number>/"

app_name = "registry"
urlpatterns = [
    path("", Dashboard.as_view(), name="dashboard"),
    path("models/<slug:key>/", inventory.OpenModel.as_view(), name="model"),
    path(VERSION, inventory.Overview.as_view(), name="overview"),
    path(VERSION + "edit/", inventory.EditModel.as_view(), name="edit"),
    path(VERSION + "describe/", inventory.EditVersion.as_view(), name="describe"),
    path(VERSION + "add-version/", inventory.AddVersion.as_view(), name="add-version"),
    path(VERSION + "stage/", inventory.Move.as_view(), name="move"),
    path(VERSION + "history/", inventory.History.as_view(), name="history"),
    path(VERSION + "findings/", findings.FindingsTab.as_view(), name="findings"),
    path(VERSION + "findings/add/", findings.RaiseFinding.as_view(), name="raise-finding"),
    path("findings/<int:pk>/", findings.ShowFinding.as_view(), name="finding"),
    path("findings/<int:pk>/edit/", findings.EditFinding.as_view(), name="edit-finding"),
    path("findings/<int:pk>/close/", findings.CloseFinding.as_view(), name="close-finding"),
    path(VERSION + "decisions/", decisions.DecisionsTab.as_view(), name="decisions"),
    path(VERSION + "decisions/add/", decisions.Decide.as_view(), name="decide"),
    path(VERSION + "agreement/", decisions.DraftAgreement.as_view(), name="agreement"),
    path("agreements/<int:pk>/edit/", decisions.DraftAgreement.as_view(), name="edit-agreement"),
    path("agreements/<int:pk>/sign/", decisions.SignAgreement.as_view(), name="sign-agreement"),
    path(VERSION + "retire/", decisions.DraftRetirement.as_view(), name="retire"),
    path("retirements/<int:pk>/edit/", decisions.DraftRetirement.as_view(), name="edit-retirement"),
    path("retirements/<int:pk>/sign/", decisions.SignRetirement.as_view(), name="sign-retirement"),
    path("retirements/<int:pk>/withdraw/", decisions.WithdrawRetirement.as_view(), name="withdraw-retirement"),
    path("retirements/<int:pk>/complete/", decisions.CompleteRetirement.as_view(), name="complete-retirement"),
]
