from django.db import models

from .governed import OneRow, StoredFileField


class Installation(OneRow):
    """The one row of settings that people change in the admin."""

    record_name = "tenure_core.installation"
    names_people = True
    code_fields = ("organisation", "confidentiality")
    editable_fields = ("organisation", "allows_self_approval")

    organisation = models.CharField(max_length=200, help_text="Printed on the cover of every dossier.")
    allows_self_approval = models.BooleanField(
        "allow self-approval",
        default=False,
        help_text="For someone who works alone, whatever a tier’s policy says. Signatures then read “self-approved”.",
    )
    confidentiality = models.CharField("confidentiality label", max_length=60, blank=True, default="Confidential")
    logo = StoredFileField(blank=True)
    is_demo = models.BooleanField("demo", default=False)

    class Meta(OneRow.Meta):
        verbose_name = "installation"

    def __str__(self) -> str:
        return self.organisation
