from django.urls import path

from .bulk import views as bulk
from .dashboard.views import Dashboard
from .dependencies import views as dependencies
from .findings import views as findings
from .history import views as history
from .importing import views as importing
from .inventory import views as inventory
from .lifecycle import views as lifecycle
from .policies import views as policies
from .retirement import views as retirement
from .reviews import views as reviews
from .strikes import views as strikes
from .work import views as work

VERSION = "models/<slug:key>/v<int:number>/"

app_name = "registry"
urlpatterns = [
    path("", Dashboard.as_view(), name="dashboard"),
    path("due/", work.DueList.as_view(), name="due"),
    path("work/", work.MyWork.as_view(), name="work"),
    path("work/calendar/", work.RenewCalendar.as_view(), name="renew-calendar"),
    path("work/calendar/revoke/", work.RevokeCalendar.as_view(), name="revoke-calendar"),
    path("calendar/<str:secret>.ics", work.calendar_feed, name="calendar"),
    path("policies/", policies.PoliciesPage.as_view(), name="policies"),
    path("policies/<slug:tier>/", policies.EditPolicy.as_view(), name="policy"),
    path("inventory/import/", importing.ChooseInventory.as_view(), name="import"),
    path("inventory/import/<slug:ticket>/", importing.PreviewInventory.as_view(), name="import-preview"),
    path("inventory/reassign/", bulk.Reassign.as_view(), name="reassign"),
    path("inventory/rate/", bulk.RateModels.as_view(), name="rate-models"),
    path("inventory/as-of/", history.AsOf.as_view(), name="as-of"),
    path("models/<slug:key>/", inventory.OpenModel.as_view(), name="model"),
    path(VERSION, inventory.OverviewTab.as_view(), name="overview"),
    path(VERSION + "edit/", inventory.EditModel.as_view(), name="edit"),
    path(VERSION + "edit/custom/", inventory.EditCustomValues.as_view(), name="edit-custom"),
    path(VERSION + "describe/", inventory.EditVersion.as_view(), name="describe"),
    path(VERSION + "add-version/", inventory.AddVersion.as_view(), name="add-version"),
    path(VERSION + "void/", lifecycle.VoidModel.as_view(), name="void"),
    path(VERSION + "history/", history.HistoryTab.as_view(), name="history"),
    path(VERSION + "record/", inventory.RecordTab.as_view(), name="record"),
    path(VERSION + "tier/", policies.RateModel.as_view(), name="tier"),
    path(VERSION + "dependencies/add/", dependencies.AddDependency.as_view(), name="add-dependency"),
    path("dependencies/<int:pk>/remove/", dependencies.RemoveDependency.as_view(), name="remove-dependency"),
    path(VERSION + "users/add/", dependencies.ListUser.as_view(), name="list-user"),
    path("listed-users/<int:pk>/remove/", dependencies.RemoveListedUser.as_view(), name="remove-user"),
    path(VERSION + "stage/", lifecycle.Move.as_view(), name="move"),
    path(VERSION + "release/", lifecycle.Release.as_view(), name="release"),
    path(VERSION + "release/waive/<slug:gate>/", lifecycle.Waive.as_view(), name="waive"),
    path(VERSION + "suspend/", lifecycle.Suspend.as_view(), name="suspend"),
    path(VERSION + "findings/", findings.FindingsTab.as_view(), name="findings"),
    path(VERSION + "findings/add/", findings.RaiseFinding.as_view(), name="raise-finding"),
    path(VERSION + "findings/incident/", findings.RaiseIncident.as_view(), name="raise-incident"),
    path("findings/<int:pk>/", findings.ShowFinding.as_view(), name="finding"),
    path("findings/<int:pk>/edit/", findings.EditFinding.as_view(), name="edit-finding"),
    path("findings/<int:pk>/strike/", strikes.RequestStrike.as_view(), name="strike-out"),
    path(VERSION + "strike/", strikes.RequestStrike.as_view(), name="request-strike"),
    path("strikes/<int:pk>/", strikes.ShowStrike.as_view(), name="strike"),
    path("strikes/<int:pk>/decline/", strikes.DeclineStrike.as_view(), name="decline-strike"),
    path("strikes/<int:pk>/erase/", strikes.EraseFile.as_view(), name="erase-files"),
    path("findings/<int:pk>/report/", findings.RecordReport.as_view(), name="report-incident"),
    path("findings/<int:pk>/accept/", findings.AcceptRisk.as_view(), name="accept-risk"),
    path("findings/<int:pk>/close/", findings.CloseFinding.as_view(), name="close-finding"),
    path("findings/<int:pk>/split/", findings.SplitFinding.as_view(), name="split-finding"),
    path("finding-notes/<int:pk>/file/", findings.DownloadNoteFile.as_view(), name="finding-evidence"),
    path(VERSION + "decisions/", reviews.DecisionsTab.as_view(), name="decisions"),
    path(VERSION + "decisions/add/", reviews.Decide.as_view(), name="decide"),
    path(VERSION + "review/", reviews.Review.as_view(), name="review"),
    path(VERSION + "retire/", retirement.DraftRetirement.as_view(), name="retire"),
    path("retirements/<int:pk>/edit/", retirement.DraftRetirement.as_view(), name="edit-retirement"),
    path("retirements/<int:pk>/sign/", retirement.SignRetirement.as_view(), name="sign-retirement"),
    path("retirements/<int:pk>/withdraw/", retirement.WithdrawRetirement.as_view(), name="withdraw-retirement"),
    path("retirements/<int:pk>/complete/", retirement.CompleteRetirement.as_view(), name="complete-retirement"),
]
