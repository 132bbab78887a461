from django.urls import include, path

from . import pages

patterns = [
    path("", pages.Servers.as_view(), name="servers"),
    path("read/", pages.ReadNow.as_view(), name="read"),
    path("versions/<int:pk>/match/", pages.MatchVersion.as_view(), name="match"),
]
urlpatterns = [path("mlflow/", include((patterns, "mlflow")))]
