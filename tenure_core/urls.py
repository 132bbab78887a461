from django.urls import path

from . import views

app_name = "core"
urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("setup/<str:code>/", views.setup, name="setup"),
    path("inbox/", views.Inbox.as_view(), name="inbox"),
    path("inbox/read/", views.MarkAllRead.as_view(), name="inbox-read"),
    path("inbox/<int:pk>/", views.OpenNotice.as_view(), name="notice"),
    # Takes the place of the admin's own page, which would save around the ledger.
    path("password_change/", views.ChangeOwnPassword.as_view(), name="password"),
    path("token/", views.NewToken.as_view(), name="token"),
    path("token/revoke/", views.RevokeTokens.as_view(), name="revoke-tokens"),
    path("settings/", views.Settings.as_view(), name="settings"),
    path("ledger/", views.Ledger.as_view(), name="ledger"),
]
