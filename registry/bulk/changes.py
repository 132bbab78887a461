"""What changes to many models at once have in common."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied, ValidationError

from registry.models import PredictiveModel

# It is one transaction, and everyone else's changes wait for it.
MOST_MODELS = 1_000


def require_countable(models: Sequence[PredictiveModel]) -> None:
    if not 0 < len(models) <= MOST_MODELS:
        raise ValidationError(f"Choose between 1 and {MOST_MODELS:,} models.")


@contextmanager
def naming(model: PredictiveModel, consequence: str) -> Iterator[None]:
    """Says which model a refusal is about."""
    try:
        yield
    except ValidationError as error:
        raise ValidationError(f"{model}: {' '.join(error.messages)} {consequence}") from None
    except PermissionDenied as error:
        raise PermissionDenied(f"{model}: {error} {consequence}") from None
