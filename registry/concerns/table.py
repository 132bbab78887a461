"""Keeps concerns in a table, so that lists are filters and no page works out a whole inventory's.

A row is believed only under its model's `ConcernMark`. A write deletes the marks in its own transaction, and they lapse
with the day, the release and the next turning point. So an upgrade, a restore or a worker that is down costs time, and
never shows anything stale. Gates, reviews and dossiers do not read the table.
"""

import logging
from collections.abc import Collection
from functools import cache
from importlib.metadata import version as installed

from django.db.models import Exists, OuterRef, Q, QuerySet

from registry.models import Concern, ConcernMark, CustomField, OutsideEvent, PredictiveModel, Stage
from tenure_core import clock
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Governed, Grant, GroupRule, Installation, SignInPolicy, Team, User
from tenure_core.models.governed import fingerprint

from .finders import FINDERS, TURNING_POINTS, ConcernFinder, Models, Scope, find, has_next_steps

logger = logging.getLogger(__name__)

MODELS_AT_ONCE = 200
# A retired model is in no list, and its pages find their own concerns.
IN_USE = ~Q(leading_version__stage=Stage.RETIRED)
# Any other record that belongs to no model is taken for a policy, which may bear on all of them.
NO_POLICIES = (User, Grant, Team, GroupRule, SignInPolicy, Installation, CustomField, OutsideEvent)


def follow_write(record: Governed) -> None:
    if subject := record.subject_pk:
        outdate(subject)
    elif isinstance(record, NO_POLICIES):
        ConcernMark.objects.filter(scope="people").delete()
    elif record.subject_path is None:
        ConcernMark.objects.all().delete()


def outdate(model_id: int) -> None:
    """Call it inside `writing`, on changing a working field that a finder reads."""
    ConcernMark.objects.filter(model=model_id).delete()


def current_marks() -> QuerySet[ConcernMark]:
    return ConcernMark.objects.filter(Q(expires_at=None) | Q(expires_at__gt=clock.now()), basis=_basis())


def renew(models: Models, *scopes: Scope) -> None:
    """Those of them that have no current mark."""
    for scope in scopes:
        ids = list(_unmarked(models, scope))
        for start in range(0, len(ids), MODELS_AT_ONCE):
            # Someone else may be at it too.
            _renew(list(_unmarked(models.filter(pk__in=ids[start : start + MODELS_AT_ONCE]), scope)), scope)


def prepare(models: Models) -> None:
    """What pages will ask for. Next steps only for a share of them: until then a version's page finds its own."""
    renew(models, "tasks", "people")
    for pk in _unmarked(models.filter(IN_USE), "steps")[:MODELS_AT_ONCE]:
        try:
            _renew([pk], "steps")
        except Exception:
            logger.exception("Could not find the next steps of model %s", pk)


def _unmarked(models: Models, scope: Scope) -> QuerySet[PredictiveModel, int]:
    marks = current_marks().filter(scope=scope, model=OuterRef("pk"))
    return models.filter(~Exists(marks)).order_by("pk").values_list("pk", flat=True)


def _renew(ids: Collection[int], scope: Scope) -> None:
    """The finding is done outside the ledger's lock. A write meanwhile deletes the blank mark that was put down."""
    if not ids:
        return
    marks = ConcernMark.objects.filter(model__in=ids, scope=scope)
    basis = _basis()
    with writing(SYSTEM, "administer"):
        ConcernMark.objects.bulk_create([ConcernMark(model_id=pk, scope=scope) for pk in ids], ignore_conflicts=True)
        claimed = list(marks.values_list("pk", flat=True))
    in_use = PredictiveModel.objects.filter(IN_USE, pk__in=ids)
    expiries = dict(sorted((each for provide in TURNING_POINTS for each in provide(in_use)), reverse=True))
    finders = [finder for finder in FINDERS if finder.scope == scope]
    found = [each for each in find(in_use, finders, has_next_steps) if is_stored(each)]
    for each in found:
        each.scope = scope
    with writing(SYSTEM, "administer"):
        overtaken = set(marks.exclude(pk__in=claimed).exclude(basis="").values_list("model", flat=True))
        Concern.objects.filter(model__in=set(ids) - overtaken, scope=scope).delete()
        Concern.objects.bulk_create([each for each in found if each.model_id not in overtaken], batch_size=500)
        standing = list(marks.filter(pk__in=claimed))
        for mark in standing:
            mark.basis = basis
            mark.expires_at = expiries.get(mark.model_id)
        ConcernMark.objects.bulk_update(standing, ["basis", "expires_at"])


def is_stored(concern: Concern) -> bool:
    """Not those that are only for signed documents, whose facts may hold what people typed."""
    kind = concern.kind
    return bool(kind.step or kind.task or kind.due) or not (kind.topic or kind.section)


def _basis() -> str:
    return f"{clock.today():%y%m%d}{_finding_with(tuple(FINDERS))}"


@cache
def _finding_with(finders: tuple[ConcernFinder, ...]) -> str:
    declared = [each for finder in finders for kind in finder.kinds for each in vars(kind).values()]
    return fingerprint([installed("tenure"), [each for each in declared if not callable(each)]])[:10]
