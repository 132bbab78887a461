from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = ["tenure_core.api.urls"]
API: list[str] = ["tenure_core.api.history"]
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    settings["INSTALLED_APPS"].append("drf_spectacular_sidecar")
    settings["REST_FRAMEWORK"].update(
        DEFAULT_FILTER_BACKENDS=["registry.api.filters.VersionFilters"],
        DEFAULT_PARSER_CLASSES=[
            "tenure_core.api.parsing.Json",
            "rest_framework.parsers.FormParser",
            "rest_framework.parsers.MultiPartParser",
        ],
        DEFAULT_SCHEMA_CLASS="tenure_core.api.description.Description",
        DEFAULT_CONTENT_NEGOTIATION_CLASS="tenure_core.api.parsing.AnyAccept",
    )
    settings["SPECTACULAR_SETTINGS"].update(
        DESCRIPTION="A model goes by its key, a version by `KEY/NUMBER`, a person by username and a team by name. "
        "Send a token as `Authorization: Bearer TOKEN`.",
        SCHEMA_PATH_PREFIX="/api/v1",
    )
    settings["UNFOLD"]["ACCOUNT"]["navigation"].append({"title": "API reference", "link": "/api/v1/docs/"})
