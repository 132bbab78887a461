"""The way in for every change to a model as a whole, which is closed once the model is retired or void."""

from collections.abc import Iterator
from contextlib import contextmanager

from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor, Governed
from tenure_core.roles import Action


@contextmanager
def writing_in_use(actor: Actor, action: Action, record: Governed) -> Iterator[Write]:
    """`writing`, for the model or a record that belongs to it."""
    with writing(actor, action, record) as write:
        record.subject.refuse_if_retired()
        yield write
