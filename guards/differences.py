"""How two guards' limits and wording differ, as text."""

from tenure.guard.describing import written_choice
from tenure.guard.spec import Spec
from tenure_core.errors import FieldDifference


def differences(saved: Spec, yours: Spec) -> list[FieldDifference]:
    return [
        FieldDifference(
            name, field.title or name, written_choice(getattr(theirs, name)), written_choice(getattr(mine, name))
        )
        for theirs, mine in ((saved.limits, yours.limits), (saved.wording, yours.wording))
        for name, field in type(mine).model_fields.items()
        if getattr(theirs, name) != getattr(mine, name)
    ]
