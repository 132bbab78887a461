from django.urls import path

from registry.urls import VERSION

from . import views

app_name = "audits"
urlpatterns = [
    path(VERSION + "audits/", views.AuditsTab.as_view(), name="tab"),
    path(VERSION + "audits/start/", views.StartAudit.as_view(), name="start"),
    path(VERSION + "export/", views.ExportDossier.as_view(), name="export"),
    path("audit/<int:pk>/", views.ShowAudit.as_view(), name="audit"),
    path("audit/<int:pk>/sign/", views.SignAudit.as_view(), name="sign"),
    path("evidence/<int:pk>/", views.DownloadEvidence.as_view(), name="evidence"),
    path("dossiers/<int:pk>/", views.DownloadDossier.as_view(), name="dossier"),
]
