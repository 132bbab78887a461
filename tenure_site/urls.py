from typing import Any

from django.contrib import admin
from django.http import Http404
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

import audits.api
import diagnostics.api.routes
import fmea.api
import guards.api.routes
import monitoring.api.checks
import monitoring.api.data
import monitoring.months.api
import monitoring.retention.api
import registry.api.routes
import retraining.api
import tenure_core.api.history
import tenure_core.api.routes
from tenure_core.views import ApiViewer, refusal_page

# A package adds actions to a lower one's route by listing a subclass under the same prefix.
viewsets: dict[str, Any] = {}
for module in (
    tenure_core.api.routes,
    tenure_core.api.history,
    registry.api.routes,
    monitoring.api.data,
    monitoring.api.checks,
    monitoring.months.api,
    monitoring.retention.api,
    diagnostics.api.routes,
    retraining.api,
    guards.api.routes,
    fmea.api,
    audits.api,
):
    viewsets |= module.ROUTES
router = DefaultRouter()
router.include_format_suffixes = False
for prefix, viewset in viewsets.items():
    router.register(prefix, viewset, basename=prefix)

# The admin sits at the root, and its catch-all would take every mistyped address for a login.
admin.site.final_catch_all_view = False
handler403 = handler404 = "tenure_core.views.refusal_page"
handler500 = "tenure_core.operations.middleware.server_error"

urlpatterns = [
    path("api/v1/docs/", ApiViewer.as_view(), name="api-viewer"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/", include((router.urls, "api"))),
    path("", include("tenure_core.urls")),
    path("", include("registry.mlflow.urls")),
    path("", include("registry.urls")),
    path("", include("monitoring.urls")),
    path("", include("diagnostics.urls")),
    path("", include("retraining.urls")),
    path("", include("guards.urls")),
    path("", include("fmea.urls")),
    path("", include("audits.urls")),
    path("admin/", RedirectView.as_view(url="/")),
    path("models/", RedirectView.as_view(pattern_name="admin:registry_predictivemodel_changelist")),
    # The admin's shortcut to a record's page would reveal the addresses of records that the person may not see.
    re_path("^r/", refusal_page, {"exception": Http404()}),
    path("", admin.site.urls),
]
