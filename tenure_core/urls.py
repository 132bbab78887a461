from django.urls import include, path

from . import views

app_name = "core"
urlpatterns = [
    path("inbox/", views.Inbox.as_view(), name="inbox"),
    path("inbox/read/", views.MarkAllRead.as_view(), name="inbox-read"),
    path("inbox/<int:pk>/", views.OpenNotice.as_view(), name="notice"),
    path("", include("tenure_core.accounts.urls")),
    path("settings/", views.EditInstallation.as_view(), name="settings"),
    path("ledger/", views.ShowLedger.as_view(), name="ledger"),
]
