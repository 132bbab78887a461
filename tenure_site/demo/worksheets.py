"""The demo's FMEA worksheets."""

from typing import TYPE_CHECKING, Any

from fmea import services as fmea
from fmea.models import Control, FailureMode, Worksheet
from monitoring.models import Check
from registry.models import Version

from .wording import examples, texts

if TYPE_CHECKING:
    from .build import Builder


def draft(demo: "Builder", version: Version) -> Worksheet:
    worksheet = fmea.start_worksheet(demo.owner, version)
    for text in texts("worksheets")[version.model.key]["failure_modes"]:
        values = examples(text, "failure_mode", "reaction")
        row = fmea.add_failure_mode(demo.owner, worksheet, _only(values, FailureMode.editable_fields))
        if "reaction" in values:
            check = Check.objects.get(version=version, kind=values["check"]) if "check" in values else None
            fmea.add_control(
                demo.owner, _only(values, Control.editable_fields) | {"failure_mode": row, "by_check": check}
            )
    return worksheet


def approve(demo: "Builder", version: Version) -> None:
    fmea.approve_worksheet(demo.approver, draft(demo, version), demo.password)


def while_live(demo: "Builder", version: Version) -> None:
    pass


def _only(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}
