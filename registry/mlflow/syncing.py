"""Bringing the inventory up to date with one MLflow server. Requests are made outside the ledger's lock."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError

from registry.findings.alarms import Alarm, open_finding_from, raise_alarm
from registry.inventory.queries import models_address
from registry.inventory.services import add_version, change_version, register_model
from registry.lifecycle.clearance import lack_of_approval
from registry.models import Finding, MlflowModel, MlflowVersion, PredictiveModel, Version
from tenure.errors import Refused
from tenure.formats import counted
from tenure_core import clock
from tenure_core.jobs.lease import Lease
from tenure_core.models import SYSTEM, Head, Team, User
from tenure_core.notices import notify

from .listed import Server
from .matching import InventoryIndex, version_for
from .reading import Details, MlflowReader, RegisteredModel, RegisteredVersion

# The older way to say it, which MLflow still supports beside aliases.
PRODUCTION_STAGE = "Production"


class Sync:
    def __init__(self, server: Server, reader: MlflowReader, lease: Lease) -> None:
        self.server, self.reader, self.lease = server, reader, lease
        team, owner = Team.objects.filter(name=server.team).first(), User.objects.filter(username=server.owner).first()
        if team is None or owner is None:
            raise server.refusal(f"names {'a team' if owner else 'an owner'} that Tenure does not have.")
        self.team, self.owner, self.inventory = team, owner, InventoryIndex(server, team)
        self.skipped: dict[str, str] = {}
        self.added: list[Version] = []
        # Each is taken out as MLflow lists it, so that those left are no longer there.
        self.unseen = {
            (each.registered_model_id, each.number): each
            for each in MlflowVersion.objects.filter(registered_model__server=server.name)
        }

    def run(self) -> dict[str, Any]:
        """Returns what the link records of it."""
        # Models first, so that no alias names a version that is newer than the list of versions.
        models = {each.name: each for each in self.reader.models() if self.server.covers(each.name)}
        versions = defaultdict[str, dict[int, RegisteredVersion]](dict)
        for each in self.reader.versions():
            versions[each.name][each.version] = each
        known = defaultdict[Any, list[MlflowModel]](list)
        for registered in MlflowModel.objects.filter(server=self.server.name).select_related("model"):
            known[registered.registered_at].append(registered)
        try:
            for name, found in models.items():
                # Under this name, or under one that has gone because it was renamed.
                same = [each for each in known[found.registered_at] if each.name == name or each.name not in models]
                same.sort(key=lambda each: (each.name != name, -each.pk))
                self._take_model(found, same[0] if same else None, [each for _, each in sorted(versions[name].items())])
        finally:
            self._tell_owners()
        for record in self.unseen.values():
            self._update(record, {"is_listed": False, "aliases": [], "mlflow_stage": ""})
        listed = sum(len(versions[name]) for name in models)
        return {"skipped": self.skipped, "models_listed": len(models), "versions_listed": listed}

    def _take_model(
        self, found: RegisteredModel, registered: MlflowModel | None, versions: Sequence[RegisteredVersion]
    ) -> None:
        try:
            registered = self._registered(found, registered, versions)
        except Refused as refusal:
            self.skipped[found.name] = str(refusal)
            if registered:
                for version in versions:
                    self.unseen.pop((registered.pk, version.version), None)
            return
        for version in versions:
            aliases = sorted(each.alias for each in found.aliases if each.version == version.version)
            if version.status == "READY" or aliases:
                self._take_version(registered, version, aliases)

    def _registered(
        self, found: RegisteredModel, registered: MlflowModel | None, versions: Sequence[RegisteredVersion]
    ) -> MlflowModel:
        is_redirected = registered and self.server.keys.get(found.name, registered.model.key) != registered.model.key
        if registered and not is_redirected:
            if registered.model.voided_at:
                raise Refused(f"Its registration as {registered.model.key} is void. Leave it out, or list another key.")
            if registered.name != found.name:
                with self.lease.writing() as write:
                    write.change(registered, {"name": found.name}, reason="It was renamed in MLflow.")
            return registered
        model = self.inventory.model_for(found.name, versions)
        values = {"name": found.name, "purpose": found.description, "team": self.team, "owner": self.owner}
        try:
            with self.lease.writing() as write:
                added = MlflowModel(server=self.server.name, name=found.name, registered_at=found.registered_at)
                added.model, added.added_by_link = model or register_model(SYSTEM, values), model is None
                return write.add(added, "linked")
        except ValidationError as error:
            raise Refused(f"It cannot be registered. {' '.join(error.messages)}") from None

    def _take_version(self, registered: MlflowModel, found: RegisteredVersion, aliases: list[str]) -> None:
        record = self.unseen.pop((registered.pk, found.version), None)
        if record is None and registered.model.leading.is_retired:
            key = registered.model.key
            self.skipped[found.name] = f"{key} is retired, so it takes no version {found.version}. List another key."
            return
        stage = "" if found.current_stage == "None" else found.current_stage[:40]
        state: dict[str, Any] = {"aliases": aliases, "mlflow_stage": stage, "is_listed": True}
        details = self._details(found) if record is None or record.lacks_details else None
        if details:
            state |= {"parameters": details.parameters, "metrics": details.metrics}
        if record is None:
            record = self._add(registered, found, state, details or Details())
        else:
            self._update(record, state)
        if details:
            MlflowVersion.objects.filter(pk=record.pk).update(details_at=clock.now())
        signs = [f"alias “{alias}”" for alias in aliases if self.server.means_production(alias)]
        if stage == PRODUCTION_STAGE:
            signs = [*signs, f"stage “{stage}”"]
        if signs:
            self._require_approval(record, " and the ".join(signs))

    def _details(self, found: RegisteredVersion) -> Details | None:
        """A run that cannot be read must not keep a version, or its alias, from being seen."""
        try:
            return self.reader.details(found)
        except Refused as refusal:
            self.skipped[found.name] = f"The parameters of version {found.version} could not be read. {refusal}"
            return None

    def _add(
        self, registered: MlflowModel, found: RegisteredVersion, state: dict[str, Any], details: Details
    ) -> MlflowVersion:
        said = {
            "description": f"{found.name}, version {found.version}, in MLflow. {found.description}".strip(),
            "settings": "\n".join(f"{name} = {text}" for name, text in sorted(details.parameters.items())),
            "code_revision": details.commit,
        }
        with self.lease.writing() as write:
            if version := version_for(registered, found):
                change_version(
                    SYSTEM, version, {name: text for name, text in said.items() if not getattr(version, name)}
                )
            else:
                version = add_version(SYSTEM, registered.model, **said)
            identity = {"number": found.version, "registered_at": found.registered_at, "run_id": found.run_id[:100]}
            record = write.add(
                MlflowVersion(version=version, registered_model=registered, **identity, **state), "linked"
            )
        self.added.append(version)
        return record

    def _update(self, record: MlflowVersion, state: dict[str, Any]) -> None:
        if any(getattr(record, name) != value for name, value in state.items()):
            with self.lease.writing() as write:
                write.change(record, state)

    def _require_approval(self, record: MlflowVersion, signs: str) -> None:
        with self.lease.writing() as write:
            record.refresh_from_db()
            version = record.version
            if (lack := lack_of_approval(version)) and not open_finding_from(record.alarm_source):
                title, text = "In production in MLflow without approval", f"{record}, has the {signs}. {lack}"
                heading, link = f"MLflow server {self.server.name}", version.get_absolute_url()
                alarm = Alarm(record.alarm_source, record, title, heading, text, link, Finding.Severity.HIGH)
                raise_alarm(write, version, alarm)

    def _tell_owners(self) -> None:
        """One notice each, however many there are."""
        by_owner = defaultdict[int, Counter[PredictiveModel]](Counter)
        for version in self.added:
            by_owner[version.model.owner_id][version.model] += 1
        for counts in by_owner.values():
            first = next(iter(counts))
            own_models = models_address(owner__id__exact=first.owner_id)
            with self.lease.writing():
                notify(
                    [first.owner],
                    first,
                    key=f"mlflow:{Head.objects.get().sequence}",
                    title=f"MLflow has {counted(counts.total(), 'new version')} of {counted(len(counts), 'model')}",
                    body=f"They came from {self.server.name}, and you own them. None is approved yet.",
                    link=first.get_absolute_url() if len(counts) == 1 else own_models,
                )
