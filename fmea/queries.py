from registry.inventory.configuration import inherits_from
from registry.models import Version

from . import rating
from .models import Worksheet


def worksheet_for(version: Version) -> Worksheet | None:
    return Worksheet.in_force(version, inherits_from(version))


def method_of(version: Version) -> rating.RatingMethod:
    """Whose words the version's pages use."""
    revisions = Worksheet.objects.filter(version__model=version.model_id, version__number__lte=version.number)
    return rating.METHODS[
        revisions.order_by("-version__number", "-pk").values_list("method", flat=True).first() or rating.SOD
    ]


def version_served_by(worksheet: Worksheet) -> Version | None:
    """Its own, or once that is retired, one that inherits it. Its actions and manual controls run on for that one."""
    if not worksheet.version.is_retired:
        return worksheet.version
    heirs = (each for each in worksheet.subject.versions.all() if not each.is_retired)
    return next((each for each in heirs if worksheet_for(each) == worksheet), None)
