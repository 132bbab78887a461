"""The job that pulls new data from a source."""

import tempfile
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.models import Stage
from registry.recipients import responsible_for
from tenure.errors import Refused
from tenure_core import files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.models import SYSTEM
from tenure_core.notices import notify
from tenure_core.uploads import Upload

from .locations import Location, Pulled
from .models import Source
from .services.datasets import add_data
from .services.sources import locations_for

REFUSALS_KEPT = 20


class PullSource(JobKind):
    name = "pull"

    def due(self, now: datetime) -> Iterable[Due]:
        sources = Source.objects.filter(due_at__lte=now, enabled=True).exclude(version__stage=Stage.RETIRED)
        return [Due(pk, due_at.isoformat()) for pk, due_at in sources.values_list("pk", "due_at")]

    def scheduled(self, due: Due, now: datetime) -> None:
        minutes = Source.objects.get(pk=due.target).every_minutes
        Source.objects.filter(pk=due.target, due_at=due.slot).update(due_at=now + timedelta(minutes=minutes))

    def run(self, target: int, lease: Lease) -> None:
        source, problem = Source.objects.select_related("version__model").get(pk=target), ""
        try:
            location = locations_for(source.version.model).get(source.location)
            if location is None:
                raise Refused(f"The source {source} is no longer open to this model. Tell an administrator.")
            with tempfile.TemporaryDirectory(dir=files.scratch_folder()) as scratch:
                for pulled in location.pull(source.position, Path(scratch), timezone.now()):
                    if not _take(source, location, pulled, lease):
                        break
        except Refused as refusal:
            problem = str(refusal)
        with lease.writing():
            _note_outcome(source, problem)

    def give_up(self, write: Write, target: int) -> None:
        _note_outcome(
            Source.objects.get(pk=target), "The pull failed each time that it was tried. See the server’s log."
        )


def _take(source: Source, location: Location, pulled: Pulled, lease: Lease) -> bool:
    """Store one file, or note why not. Returns whether to go on to the next."""
    # A query's rows have a new name at each pull, but are the same rows until they are taken.
    name = location.name if location.kind == "sql" else pulled.name
    refused = {other: cause for other, cause in source.refused.items() if other != name}
    try:
        add_data(SYSTEM, source.version, source.holds, Upload(pulled.path, pulled.name), source)
    except Refused as refusal:
        refused[name] = str(refusal)
    except ValidationError as refusal:
        # The version is not ready for any file, so this one must be offered again.
        raise Refused(" ".join(refusal.messages)) from None
    finally:
        pulled.path.unlink(missing_ok=True)
    # A mended file is noticed and read again. Rows behind a query's watermark would be lost, so it stays put.
    moves_on = name not in refused or location.kind != "sql"
    with lease.writing():
        if name in refused and name not in source.refused:
            _tell(source, f"data from {source} was refused", f"{name} could not be read. The link says why.")
        source.refused = dict(list(refused.items())[-REFUSALS_KEPT:])
        source.position = pulled.state if moves_on else source.position
        source.save(update_fields=["position", "refused"])
    return moves_on


def _note_outcome(source: Source, problem: str) -> None:
    if problem and not source.problem:
        _tell(source, f"the pull from {source} failed", problem)
    source.problem, source.pulled_at = problem, timezone.now()
    source.save(update_fields=["problem", "pulled_at"])


def _tell(source: Source, news: str, body: str) -> None:
    version = source.version
    key = f"source:{source.pk}:{timezone.now().isoformat()}"
    title = f"{version.model}: {news}"
    notify(responsible_for(version.model), source, key=key, title=title, body=body, link=version.url("monitoring:data"))
