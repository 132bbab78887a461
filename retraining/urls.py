from django.urls import path

from registry.urls import VERSION

from . import views

app_name = "retraining"
urlpatterns = [
    path(VERSION + "retraining/", views.RetrainingTab.as_view(), name="tab"),
    path(VERSION + "agreement/", views.DraftAgreement.as_view(), name="agreement"),
    path("agreements/<int:pk>/edit/", views.DraftAgreement.as_view(), name="edit-agreement"),
    path("agreements/<int:pk>/sign/", views.SignAgreement.as_view(), name="sign-agreement"),
    path(VERSION + "change-review/", views.ReviewChange.as_view(), name="change-review"),
]
