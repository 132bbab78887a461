from django.urls import path

from registry.urls import VERSION

from .auditing import views as audits
from .checklists import views as checklists
from .dossier import views as dossiers

CHECKLIST = "checklists/<slug:checklist>/"

app_name = "audits"
urlpatterns = [
    path(VERSION + "audits/", audits.AuditsTab.as_view(), name="tab"),
    path(VERSION + "audits/start/<slug:checklist>/", audits.StartAudit.as_view(), name="start"),
    path("audit/<int:pk>/", audits.ShowAudit.as_view(), name="audit"),
    path("audit/<int:pk>/sign/", audits.SignAudit.as_view(), name="sign"),
    path("audit/<int:pk>/abandon/", audits.AbandonAudit.as_view(), name="abandon"),
    path("answers/<int:pk>/finding/", audits.RaiseFromAnswer.as_view(), name="raise"),
    path("evidence/<int:pk>/", audits.DownloadAuditEvidence.as_view(), name="evidence"),
    path("checklists/", checklists.ListChecklists.as_view(), name="checklists"),
    path("checklists/add/", checklists.AddChecklist.as_view(), name="checklist-add"),
    path(CHECKLIST, checklists.ShowChecklist.as_view(), name="checklist"),
    path(CHECKLIST + "copy/", checklists.CopyChecklist.as_view(), name="checklist-copy"),
    path(CHECKLIST + "edit/", checklists.EditChecklist.as_view(), name="checklist-edit"),
    path(CHECKLIST + "use/", checklists.SetUse.as_view(), name="checklist-use"),
    path(VERSION + "dossier/", dossiers.RequestDossier.as_view(), name="dossier-issue"),
    path("audit/<int:pk>/dossier/", dossiers.IssueAuditDossier.as_view(), name="dossier-audit"),
    path("dossiers/", dossiers.ListDossiers.as_view(), name="dossiers"),
    path("dossiers/inventory/", dossiers.IssueInventory.as_view(), name="dossier-inventory"),
    path("dossiers/<int:pk>/", dossiers.ShowDossier.as_view(), name="dossier"),
    path("dossiers/<int:pk>/pdf/", dossiers.DownloadDossier.as_view(), name="dossier-pdf"),
    path("dossiers/certificate/", dossiers.DownloadCertificate.as_view(), name="dossier-certificate"),
    path("dossiers/<int:pk>/certificate/", dossiers.DownloadItsCertificate.as_view(), name="dossier-signer"),
    path("dossier-settings/", dossiers.EditDossierSettings.as_view(), name="dossier-settings"),
    path("dossier-settings/framework/", dossiers.AddFramework.as_view(), name="framework-add"),
    path("dossier-settings/verify/", dossiers.VerifyNow.as_view(), name="dossier-verify"),
]
