from tenure_core.pages import Page


class ApiViewer(Page):
    """Swagger UI from the installed files. Its trial requests go out under the reader's own session."""

    template_name = "tenure_core/api_viewer.html"
    title = "API"
