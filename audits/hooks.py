"""What audits give to the registry."""

from collections.abc import Iterator
from datetime import datetime

from django.urls import reverse

from registry.hooks import Evidence, Gate, Obstacle, Section, Step
from registry.models import Version
from registry.observed import inherits_from

from .models import Audit


class Audits(Section):
    label = "Audits"
    url_name = "audits:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        audits = list(Audit.objects.filter(version=version))
        if not audits and not inherits_from(version):
            yield Step(30, "Audit the version against CRISP-DM", version.url(self.url_name), "assess")
        for audit in (audit for audit in audits if not audit.frozen):
            if audit.unfinished():
                text = "Finish the audit ({answered} of {total} answered)".format_map(audit.tally())
                yield Step(30, text, audit.get_absolute_url(), "assess")
            else:
                yield Step(35, "Sign the audit", reverse("audits:sign", args=[audit.pk]), "validate")

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        audit = Audit.objects.filter(version__in=[version, *inherits_from(version)]).exclude(signature=None).first()
        if audit is None:
            yield Evidence(topic="Audit", text="There is no signed audit.", link=version.url(self.url_name))
        else:
            tally = "{met} of {total} tasks were met, {partly} partly and {not_met} not.".format_map(audit.tally())
            yield Evidence(topic="Audit", text=f"{audit.signature}. {tally}", link=audit.get_absolute_url())

    def buttons(self, version: Version) -> Iterator[tuple[str, str]]:
        yield "Export audit PDF", version.url("audits:export")


class SignedAudit(Gate):
    key, title, inheritable = "audit", "Signed audit", True

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        if not Audit.objects.filter(version=version).exclude(signature=None).exists():
            yield Obstacle("audit", "No validator has signed an audit of this version.", version.url("audits:tab"))
