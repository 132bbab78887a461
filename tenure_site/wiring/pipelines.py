from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = ["tenure_core.api.urls", "registry.mlflow.urls"]
API: list[str] = ["tenure_core.api.history"]
COMMANDS: list[str] = ["tenure_site.cli.gate"]


def configure(settings: dict[str, Any]) -> None:
    from django.urls import reverse_lazy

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
        # Some answers are described by pydantic, whose JSON Schema only 3.1 allows.
        OAS_VERSION="3.1.0",
        GET_LIB_DOC_EXCLUDES="tenure_core.api.description.undescribed_bases",
        SCHEMA_PATH_PREFIX="/api/v1",
    )
    settings["UNFOLD"]["ACCOUNT"]["navigation"].append({"title": "API reference", "link": reverse_lazy("api-viewer")})
    settings["TENURE_MLFLOW"] = settings["env"].str(
        "TENURE_MLFLOW", default=str(settings["TENURE_HOME"] / "mlflow.toml")
    )
    settings["TENURE_HOOKS"]["jobs"].append("registry.mlflow.links.ReadMlflow")
    administrator = "tenure_core.shell.is_administrator"
    link = {"title": "MLflow", "icon": "link", "link": reverse_lazy("mlflow:servers"), "permission": administrator}
    settings["UNFOLD"]["SIDEBAR"]["navigation"][1]["items"].insert(-2, link)
