"""Keeps concerns in a table, so that lists are filters and no page works out a whole inventory's.

A row is believed only under its model's `ConcernMark`. A write blanks the marks in its own transaction, and they lapse
with the day, the release and the next turning point. So an upgrade, a restore or a worker that is down costs time, and
never shows anything stale. Gates, reviews and dossiers do not read the table.
"""

import logging
from collections.abc import Collection
from functools import cache
from importlib.metadata import version as installed
from secrets import token_hex
from typing import get_args

from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from registry.models import Concern, ConcernMark, CustomField, OutsideEvent, PredictiveModel, Stage
from tenure_core import clock
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Governed, Grant, GroupRule, Installation, SignInPolicy, Team, User
from tenure_core.models.governed import fingerprint

from .finders import FINDERS, TURNING_POINTS, ConcernFinder, Models, Scope, find, has_next_steps

logger = logging.getLogger(__name__)

MODELS_AT_ONCE = 200
CLAIMED = "claim:"
# A retired model is in no list, and its pages find their own concerns.
IN_USE = ~Q(leading_version__stage=Stage.RETIRED)
# Any other record that belongs to no model is taken for a policy, which may bear on all of them.
NO_POLICIES = (User, Grant, Team, GroupRule, SignInPolicy, Installation, CustomField, OutsideEvent)


def follow_write(record: Governed) -> None:
    if subject := record.subject_pk:
        outdate(subject)
    elif isinstance(record, NO_POLICIES):
        _blank(scope="people")
    elif record.subject_path is None:
        _blank()


def outdate(model_id: int) -> None:
    """Call it inside `writing`, on changing a working field that a finder reads."""
    _blank(model=model_id)


def _blank(**which: object) -> None:
    ConcernMark.objects.filter(**which).exclude(basis="").update(basis="", expires_at=None)


def current_marks() -> QuerySet[ConcernMark]:
    return ConcernMark.objects.filter(Q(expires_at=None) | Q(expires_at__gt=clock.now()), basis=_basis())


def _outdated(**which: object) -> QuerySet[ConcernMark]:
    """An index can find what is less or greater, but not what is unequal."""
    basis = _basis()
    return ConcernMark.objects.filter(Q(basis__lt=basis) | Q(basis__gt=basis) | Q(expires_at__lte=clock.now()), **which)


def renew(models: Models, *scopes: Scope) -> None:
    """Those of them whose marks are outdated. Where none is, the size of the inventory does not matter."""
    _mark_new_models()
    outdated = _outdated(model__in=models, scope__in=scopes)
    for scope in set(outdated.values_list("scope", flat=True)):
        ids = list(outdated.filter(scope=scope).order_by("model_id").values_list("model", flat=True))
        for start in range(0, len(ids), MODELS_AT_ONCE):
            _renew(ids[start : start + MODELS_AT_ONCE], scope)


def prepare(models: Models) -> None:
    """What pages will ask for. Next steps only for a share of them: until then a version's page finds its own."""
    renew(models, "tasks", "people")
    outdated = _outdated(model__in=models.filter(IN_USE), scope="steps")
    for pk in outdated.order_by("model_id").values_list("model", flat=True)[:MODELS_AT_ONCE]:
        try:
            _renew([pk], "steps")
        except Exception:
            logger.exception("Could not find the next steps of model %s", pk)


def _mark_new_models() -> None:
    """Models get their ids under the ledger's lock, so all that have no marks come after the last that has."""
    last = ConcernMark.objects.order_by("-model_id").values("model")[:1]
    new = PredictiveModel.objects.filter(pk__gt=Coalesce(Subquery(last), 0)).order_by().values_list("pk", flat=True)
    if marks := [ConcernMark(model_id=pk, scope=scope) for pk in new for scope in get_args(Scope)]:
        with writing(SYSTEM, "administer"):
            ConcernMark.objects.bulk_create(marks, ignore_conflicts=True, batch_size=500)


def _renew(ids: Collection[int], scope: str) -> None:
    """The finding is done outside the ledger's lock. A write meanwhile blanks the claim that was put down."""
    basis = _basis()
    outdated = _outdated(model__in=ids, scope=scope)
    with writing(SYSTEM, "administer"):
        # Someone else may be at it too. Their claim is shared, so that whoever finishes first can vouch.
        outdated.exclude(basis__startswith=CLAIMED).update(basis=CLAIMED + token_hex(4))
        claims = dict(outdated.values_list("model", "basis"))
    in_use = PredictiveModel.objects.filter(IN_USE, pk__in=claims)
    expiries = dict(sorted((each for provide in TURNING_POINTS for each in provide(in_use)), reverse=True))
    finders = [finder for finder in FINDERS if finder.scope == scope]
    found = [each for each in find(in_use, finders, has_next_steps) if is_stored(each)]
    for each in found:
        each.scope = scope
    with writing(SYSTEM, "administer"):
        # With the clock read again, since someone who began after midnight may have finished.
        marks = _outdated(model__in=claims, scope=scope)
        unfinished = {mark.model_id for mark in marks}
        Concern.objects.filter(model__in=unfinished, scope=scope).delete()
        Concern.objects.bulk_create([each for each in found if each.model_id in unfinished], batch_size=500)
        standing = [mark for mark in marks if mark.basis == claims[mark.model_id]]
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
