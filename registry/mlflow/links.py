"""Reading the listed servers on schedule, and saying how that has gone."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta

from registry.models import MlflowLink
from tenure.errors import Refused
from tenure.formats import counted
from tenure_core import clock
from tenure_core.access import require
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.models import Actor

from .listed import Server, load_servers


class ReadMlflow(JobKind):
    name = "mlflow"
    is_outward = True
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        try:
            names = list(load_servers())
        except Refused:
            # The dashboard and the MLflow page say what is wrong with the file.
            return []
        links = [MlflowLink.objects.get_or_create(name=name, defaults={"due_at": now})[0] for name in names]
        return [Due(link.pk, link.due_at.isoformat()) for link in links if link.due_at <= now]

    def scheduled(self, due: Due, now: datetime) -> None:
        link = MlflowLink.objects.filter(pk=due.target, due_at=due.slot)
        for name in link.values_list("name", flat=True):
            link.update(due_at=now + timedelta(minutes=load_servers()[name].every_minutes))

    def run(self, target: int, lease: Lease) -> None:
        from .reading import MlflowReader
        from .syncing import Sync

        link = MlflowLink.objects.filter(pk=target)
        try:
            if not (server := load_servers().get(link.get().name)):
                raise Refused(
                    "The worker’s list of MLflow servers does not name it. Every machine needs the same list."
                )
            with closing(MlflowReader(server)) as reader:
                link.update(**Sync(server, reader, lease).run(), read_at=clock.now(), problem="")
        except Refused as refusal:
            link.update(problem=str(refusal))

    def give_up(self, write: Write, target: int) -> None:
        problem = "Reading MLflow failed each time that it was tried. The server’s log has the cause."
        MlflowLink.objects.filter(pk=target).update(problem=problem)


@dataclass(frozen=True)
class Linked:
    server: Server
    link: MlflowLink

    @property
    def state(self) -> str:
        if self.link.problem:
            return "error"
        if self.link.read_at is None:
            return "waiting"
        if clock.now() > self.link.read_at + 2 * timedelta(minutes=self.server.every_minutes + 30):
            return "stale"
        return "warn" if self.link.skipped else "pass"


def linked_servers() -> list[Linked]:
    servers = load_servers()
    links = MlflowLink.objects.in_bulk(list(servers), field_name="name")
    return [Linked(server, links.get(name) or MlflowLink(name=name)) for name, server in servers.items()]


def read_now(actor: Actor) -> None:
    require(actor, "administer")
    MlflowLink.objects.filter(name__in=list(load_servers())).update(due_at=clock.now())


def mlflow_troubles() -> list[str]:
    """For an administrator's dashboard: while a server is not read, an unapproved version could be serving."""
    try:
        linked = linked_servers()
    except Refused as refusal:
        return [f"MLflow is not being read. {refusal}"]
    troubles: list[str] = []
    for each in linked:
        said = {
            "error": each.link.problem,
            "stale": f"The MLflow server {each.server.name} has not been read when it was due.",
            "warn": f"{counted(len(each.link.skipped), 'model')} on the MLflow server {each.server.name} could not be "
            "taken in whole. The MLflow page says why.",
        }
        troubles += filter(None, [said.get(each.state)])
    return troubles
