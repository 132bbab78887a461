from django.urls import path

from registry.urls import VERSION

from . import views

app_name = "fmea"
urlpatterns = [
    path(VERSION + "fmea/", views.ShowWorksheet.as_view(), name="tab"),
    path(VERSION + "fmea/start/", views.StartWorksheet.as_view(), name="start"),
    path("worksheets/<int:pk>/", views.ShowWorksheet.as_view(), name="worksheet"),
    path("worksheets/<int:pk>/approve/", views.ApproveWorksheet.as_view(), name="approve"),
    path("worksheets/<int:pk>/controls/add/", views.AddControl.as_view(), name="add-control"),
    path("failure-modes/<int:pk>/close-action/", views.CloseAction.as_view(), name="close-action"),
    path("controls/<int:pk>/", views.EditControl.as_view(), name="control"),
]
