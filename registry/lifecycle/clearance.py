"""Whether a version may be deployed now."""

from registry.models import Concern, Kind, Stage, Version
from tenure_core import clock

from .gates import blocking_gates, gates


class Deployment:
    not_approved = Kind("{why}", key="approval", page="registry:overview")
    past_last_day = Kind("A signed retirement made {record.last_day} its last day of use.", key="retirement")
    gate_blocks = Kind("{gate.title}: {obstacle.text}{hint}", key="{gate.key}")


def lack_of_approval(version: Version) -> str:
    """Why the version does not count as approved, or "" if it does."""
    if version.model.voided_at:
        return "The model’s registration is void."
    if version.stage not in (Stage.APPROVED, Stage.LIVE):
        return f"Version {version.number} is {version.get_stage_display().lower()}, not approved or live."
    if not version.was_approved:
        return f"Version {version.number} is {version.get_stage_display().lower()}, but no approval is on record."
    return ""


def obstacles_to_deploying(version: Version) -> list[Concern]:
    """An approval is not enough: its evidence may have lapsed since, so the gates are judged as they stand today."""
    obstacles = []
    if lack := lack_of_approval(version):
        obstacles.append(Deployment.not_approved(version, why=lack))
    if version.is_retired:
        return obstacles
    retirements = version.model.retirements.filter(withdrawn=False, last_day__lt=clock.today())
    for retirement in retirements.exclude(signature=None):
        if version in retirement.still_in_use():
            obstacles.append(Deployment.past_last_day(version, retirement))
    for gate in blocking_gates(version):
        earlier = gate.could_inherit_from
        hint = f" A change review could pass on version {earlier.number}’s." if earlier else ""
        for each in gate.obstacles:
            obstacles.append(Deployment.gate_blocks(version, link=each.link, gate=gate, obstacle=each, hint=hint))
    return obstacles


def clearance_of(version: Version) -> dict[str, object]:
    """What `tenure gate` prints, from the database or over the API."""
    obstacles = obstacles_to_deploying(version)
    return {
        "version": f"{version.model.key}/{version.number}",
        "stage": version.stage,
        "deployable": not obstacles,
        "obstacles": [{"key": each.key, "text": each.text, "link": each.link} for each in obstacles],
        "restrictions": version.restrictions_in_force,
        "conditions": [text for gate in gates().values() for text in gate.conditions(version)],
        "cautions": [text for gate in gates().values() for text in gate.remarks(version)],
        "unchecked": [text for gate in gates().values() for text in gate.unchecked(version)],
    }
