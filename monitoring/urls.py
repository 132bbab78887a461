from django.urls import path

from registry.urls import VERSION

from .months.pages import DownloadMonthPdf
from .retention.pages import RetentionPage
from .views import checks, data, delay, references, sources

app_name = "monitoring"
urlpatterns = [
    path("retention/", RetentionPage.as_view(), name="retention"),
    path("register/", references.RegisterFromFile.as_view(), name="register"),
    path("register/<slug:ticket>/", references.ConfirmAndRegister.as_view(), name="register-columns"),
    path(VERSION + "data/", data.DataTab.as_view(), name="data"),
    path(VERSION + "data/reference/", references.UploadReference.as_view(), name="reference"),
    path(VERSION + "data/reference/<slug:ticket>/", references.ConfirmColumns.as_view(), name="columns"),
    path(VERSION + "data/columns/", references.ChangeColumns.as_view(), name="change-columns"),
    path(VERSION + "data/upload/", data.UploadData.as_view(), name="upload"),
    path(VERSION + "data/feed/", data.EditFeed.as_view(), name="feed"),
    path(VERSION + "data/delay/", delay.StateDelay.as_view(), name="delay"),
    path(VERSION + "data/delay/confirm/", delay.ConfirmDelay.as_view(), name="confirm-delay"),
    path(VERSION + "data/sources/add/", sources.AddSource.as_view(), name="add-source"),
    path("sources/<int:pk>/", sources.EditSource.as_view(), name="source"),
    path("datasets/<int:pk>/download/", data.DownloadDataset.as_view(), name="download"),
    path("datasets/<int:pk>/withdraw/", data.WithdrawDataset.as_view(), name="withdraw"),
    path("datasets/<int:pk>/period/", data.CorrectPeriod.as_view(), name="period"),
    path("datasets/<int:pk>/erase/", data.EraseDataset.as_view(), name="erase"),
    path(VERSION + "monitoring/", checks.MonitoringTab.as_view(), name="tab"),
    path(VERSION + "monitoring/propose/", checks.AddProposedChecks.as_view(), name="propose"),
    path(VERSION + "monitoring/add/", checks.ChooseCheck.as_view(), name="choose-check"),
    path(VERSION + "monitoring/add/<slug:kind>/", checks.AddCheck.as_view(), name="add-check"),
    path("checks/<int:pk>/", checks.ShowCheck.as_view(), name="check"),
    path("checks/<int:pk>/edit/", checks.EditCheck.as_view(), name="edit-check"),
    path("runs/<int:pk>/", checks.ShowRun.as_view(), name="run"),
    path("runs/<int:pk>/pdf/", checks.DownloadRunPdf.as_view(), name="run-pdf"),
    path("monthly-reports/<int:pk>/pdf/", DownloadMonthPdf.as_view(), name="month-pdf"),
]
