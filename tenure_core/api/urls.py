from django.urls import path

from .viewer import ApiViewer

urlpatterns = [path("api/v1/docs/", ApiViewer.as_view(), name="api-viewer")]
