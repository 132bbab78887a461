"""What audits give to the registry."""

from collections.abc import Iterator

from django.urls import reverse

from registry.hooks import Section, Step
from registry.models import Version

from .models import Audit


class Audits(Section):
    label = "Audits"
    url_name = "audits:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        audits = list(Audit.objects.filter(version=version))
        none_signed = not any(audit.frozen for audit in audits)
        if not audits:
            yield Step(30, "Audit the version against CRISP-DM", version.url(self.url_name), "assess", True)
        for audit in (audit for audit in audits if not audit.frozen):
            if audit.unfinished():
                text = "Finish the audit ({answered} of {total} answered)".format_map(audit.tally())
                yield Step(30, text, audit.get_absolute_url(), "assess", none_signed)
            else:
                yield Step(35, "Sign the audit", reverse("audits:sign", args=[audit.pk]), "validate", none_signed)

    def buttons(self, version: Version) -> Iterator[tuple[str, str]]:
        yield "Export audit PDF", version.url("audits:export")
