from django.urls import include, path

from . import views

patterns = [
    path("", views.ServersPage.as_view(), name="servers"),
    path("read/", views.ReadNow.as_view(), name="read"),
    path("versions/<int:pk>/match/", views.MatchVersion.as_view(), name="match"),
]
urlpatterns = [path("mlflow/", include((patterns, "mlflow")))]
