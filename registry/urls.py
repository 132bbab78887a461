from django.urls import path

from .views import agreements, decisions, findings, inventory, lifecycle, policies, record, retirement
from .views.dashboard import Dashboard

VERSION = "models/<slug:key>/v<int:number>/"

app_name = "registry"
urlpatterns = [
    path("", Dashboard.as_view(), name="dashboard"),
    path("policies/", policies.Policies.as_view(), name="policies"),
    path("policies/<slug:tier>/", policies.EditPolicy.as_view(), name="policy"),
    path("models/<slug:key>/", inventory.OpenModel.as_view(), name="model"),
    path(VERSION, inventory.Overview.as_view(), name="overview"),
    path(VERSION + "edit/", inventory.EditModel.as_view(), name="edit"),
    path(VERSION + "describe/", inventory.EditVersion.as_view(), name="describe"),
    path(VERSION + "add-version/", inventory.AddVersion.as_view(), name="add-version"),
    path(VERSION + "void/", inventory.VoidModel.as_view(), name="void"),
    path(VERSION + "history/", inventory.History.as_view(), name="history"),
    path(VERSION + "record/", record.RecordTab.as_view(), name="record"),
    path(VERSION + "tier/", record.RateModel.as_view(), name="tier"),
    path(VERSION + "dependencies/add/", record.AddDependency.as_view(), name="add-dependency"),
    path("dependencies/<int:pk>/remove/", record.RemoveDependency.as_view(), name="remove-dependency"),
    path(VERSION + "users/add/", record.ListUser.as_view(), name="list-user"),
    path("listed-users/<int:pk>/remove/", record.RemoveListedUser.as_view(), name="remove-user"),
    path(VERSION + "stage/", lifecycle.Move.as_view(), name="move"),
    path(VERSION + "release/", lifecycle.Release.as_view(), name="release"),
    path(VERSION + "release/waive/<slug:gate>/", lifecycle.Waive.as_view(), name="waive"),
    path(VERSION + "suspend/", lifecycle.Suspend.as_view(), name="suspend"),
    path(VERSION + "findings/", findings.FindingsTab.as_view(), name="findings"),
    path(VERSION + "findings/add/", findings.RaiseFinding.as_view(), name="raise-finding"),
    path(VERSION + "findings/incident/", findings.RaiseIncident.as_view(), name="raise-incident"),
    path("findings/<int:pk>/", findings.ShowFinding.as_view(), name="finding"),
    path("findings/<int:pk>/edit/", findings.EditFinding.as_view(), name="edit-finding"),
    path("findings/<int:pk>/report/", findings.RecordReport.as_view(), name="report-incident"),
    path("findings/<int:pk>/accept/", findings.AcceptRisk.as_view(), name="accept-risk"),
    path("findings/<int:pk>/close/", findings.CloseFinding.as_view(), name="close-finding"),
    path("finding-notes/<int:pk>/file/", findings.DownloadEvidence.as_view(), name="finding-evidence"),
    path(VERSION + "retraining/", agreements.RetrainingTab.as_view(), name="retraining"),
    path(VERSION + "agreement/", agreements.DraftAgreement.as_view(), name="agreement"),
    path("agreements/<int:pk>/edit/", agreements.DraftAgreement.as_view(), name="edit-agreement"),
    path("agreements/<int:pk>/sign/", agreements.SignAgreement.as_view(), name="sign-agreement"),
    path(VERSION + "change-review/", agreements.ReviewChange.as_view(), name="change-review"),
    path(VERSION + "decisions/", decisions.DecisionsTab.as_view(), name="decisions"),
    path(VERSION + "decisions/add/", decisions.Decide.as_view(), name="decide"),
    path(VERSION + "review/", decisions.Review.as_view(), name="review"),
    path(VERSION + "retire/", retirement.DraftRetirement.as_view(), name="retire"),
    path("retirements/<int:pk>/edit/", retirement.DraftRetirement.as_view(), name="edit-retirement"),
    path("retirements/<int:pk>/sign/", retirement.SignRetirement.as_view(), name="sign-retirement"),
    path("retirements/<int:pk>/withdraw/", retirement.WithdrawRetirement.as_view(), name="withdraw-retirement"),
    path("retirements/<int:pk>/complete/", retirement.CompleteRetirement.as_view(), name="complete-retirement"),
]
