from django.urls import path

from registry.urls import VERSION

from .views import choices, revisions

app_name = "guards"
urlpatterns = [
    path(VERSION + "guard/", revisions.GuardTab.as_view(), name="tab"),
    path(VERSION + "guard/fit/", revisions.FitGuard.as_view(), name="fit"),
    path(VERSION + "guard/upload/", revisions.UploadGuard.as_view(), name="upload"),
    path("guards/<int:pk>/", revisions.GuardTab.as_view(), name="revision"),
    path("guards/<int:pk>/limits/", choices.AdjustLimits.as_view(), name="limits"),
    path("guards/<int:pk>/wording/", choices.Reword.as_view(), name="wording"),
    path("guards/<int:pk>/approve/", revisions.Approve.as_view(), name="approve"),
    path("guards/<int:pk>/discard/", revisions.Discard.as_view(), name="discard"),
    path("guards/<int:pk>/file/", revisions.DownloadGuard.as_view(), name="file"),
]
