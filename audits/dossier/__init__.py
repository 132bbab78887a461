"""A model's audit PDF: everything on record, with what is wrong or missing said first."""

from pathlib import Path

from registry.models import PredictiveModel
from tenure_core.models import Actor

from .contents import gather


def render_dossier(model: PredictiveModel, actor: Actor) -> tuple[bytes, str]:
    """The PDF, and the ledger checkpoint that is printed in it."""
    from tenure.pdf import render_pdf

    context = gather(model, actor)
    return render_pdf("dossier.html", context, Path(__file__).parent / "templates"), context["checkpoint"]
