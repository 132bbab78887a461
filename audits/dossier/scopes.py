"""What each kind of dossier holds, and in which order."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audits.datafiles import read_shipped
from audits.evidence import VersionEvidence
from audits.frameworks import Framework
from audits.models import Answer, Audit, AuditOutcome, Dossier, Raised
from fmea.rating import HAZARD
from fmea.status.records import WorksheetStatus
from registry.concerns.places import dossier_summary
from registry.models import Concern, Kind, PredictiveModel, Severity, Version
from tenure.errors import Refused
from tenure.formats import STATUS_LABELS, counted
from tenure.results import WORST_FIRST
from tenure_core.dates import show_day

from .concerns import audit_concerns
from .contents import VersionRecord, gather
from .crosswalk import Crosswalk
from .layout import LINE_WIDTH, Tile, cut_to

# By the name of each one's template.
SECTIONS = {
    "inventory": "Inventory record",
    "approvals": "Approvals and waivers",
    "audits": "Audits",
    "fmea": "FMEA and control plan",
    "diagnostics": "Diagnostics",
    "guard": "Guard",
    "monitoring": "Monitoring",
    "findings": "Findings",
    "agreement": "Retraining agreement",
    "reviews": "Reviews and decisions",
    "retirement": "Retirement",
    "signatures": "Signatures",
    "history": "History",
}
HAZARDS = {"fmea": "Hazard log and controls"}
SAFETY_SECTIONS = {
    "argument": "Safety argument",
    "inventory": "The model and its intended use",
    **HAZARDS,
    "diagnostics": "Test evidence",
    "guard": "Guard",
    "audits": "Audits",
    "monitoring": "Monitoring in use",
    "findings": "Incidents and findings",
}
NO_HAZARD_LOG = "A safety case is built around a hazard log. Start one on the model’s FMEA tab."
SAFETY_ARGUMENT = Path(__file__).with_name("safety-argument.toml")


@dataclass
class DossierOutline:
    name: str
    lead: str
    cover: list[tuple[str, str]]
    tiles: list[Tile]
    concerns: list[Concern]
    sections: dict[str, str]
    context: dict[str, Any]
    # Whether the very thing that it reports on is unsigned.
    is_draft: bool = False
    crosswalks: dict[str, Crosswalk] = field(default_factory=dict)
    # What became of the versions that the tiles do not show.
    story: str = ""


def model_outline(model: PredictiveModel, scope: str, framework: Framework | None) -> DossierOutline:
    context = gather(model)
    versions: list[VersionRecord] = context["versions"]
    leading = next(each for each in versions if each.version == model.leading)
    is_hazard_log = any(each.worksheet and each.worksheet["method"] == HAZARD for each in versions)
    sections = SECTIONS | (HAZARDS if is_hazard_log else {})
    if not any(each.guard for each in versions):
        del sections["guard"]
    evidence = VersionEvidence(model.leading)
    tiles = _model_tiles(leading, evidence.holdings.sheet, context)
    outline = DossierOutline(model.name, model.purpose, _cover(model), tiles, dossier_summary(model), sections, context)
    outline.story = cut_to(_other_versions(model), 3 * LINE_WIDTH)
    if scope == Dossier.Scope.SAFETY_CASE:
        _as_safety_case(outline, evidence)
    if framework:
        crosswalk = outline.crosswalks["crosswalk"] = Crosswalk.of(framework, evidence)
        outline.sections = {"crosswalk": f"Crosswalk to {crosswalk.framework.title}", **outline.sections}
        _add_gaps(outline, "crosswalk", f"Clauses of {crosswalk.framework.title}")
    return outline


def _as_safety_case(outline: DossierOutline, evidence: VersionEvidence) -> None:
    log = evidence.holdings.sheet
    if log is None or log.method != HAZARD:
        raise Refused(NO_HAZARD_LOG)
    outline.crosswalks["argument"] = Crosswalk.of(read_shipped(Framework, SAFETY_ARGUMENT), evidence)
    ordered = SAFETY_SECTIONS | {key: title for key, title in SECTIONS.items() if key not in SAFETY_SECTIONS}
    outline.sections = {key: title for key, title in ordered.items() if key == "argument" or key in outline.sections}
    outline.context["hazard_log"] = log
    outline.is_draft = log.signature is None
    _add_gaps(outline, "argument", "Claims of the safety argument")


class Crosswalks:
    clauses_unevidenced = Kind("{clauses} with no evidence here: {gaps}.", Severity.MISSING, section="{anchor}")


def _add_gaps(outline: DossierOutline, section: str, clauses: str) -> None:
    if gaps := outline.crosswalks[section].clauses_at("gap"):
        gap = Crosswalks.clauses_unevidenced(None, anchor=section, clauses=clauses, gaps=", ".join(gaps))
        outline.concerns = sorted([gap, *outline.concerns], key=lambda each: each.severity)


def audit_outline(audit: Audit) -> DossierOutline:
    model = audit.version.model
    tally = audit.tally()
    context = gather(model)
    [own] = [each for each in context["versions"] if each.version == audit.version]
    own.audits = [audit]
    raised = set(Raised.objects.filter(answer__audit=audit).values_list("finding", flat=True))
    context |= {
        "versions": [own],
        "only_audit": audit,
        "findings": [each for each in context["findings"] if each.pk in raised],
        "impacts": [],
        "signed": [audit] if audit.signature else [],
    }
    tiles = [
        Tile(label, str(tally[value]), f"of {counted(tally['total'], 'question')}")
        for value, label in Answer.Value.choices
    ]
    cover = [("Audit", f"{audit}, edition {audit.checklist_edition}"), *_cover(model, audit.version)]
    if audit.signature:
        cover.insert(1, ("Outcome", audit.verdict))
    sections = {"audits": "The audit", "findings": "Findings raised from it", "inventory": "The model"}
    sections["signatures"] = "Signature"
    lead = audit.conclusion and f"Conclusion: {audit.conclusion}"
    if audit.signature:
        lead = f"{audit.verdict}. {lead}"
    return DossierOutline(model.name, lead, cover, tiles, audit_concerns(audit), sections, context, not audit.frozen)


def _cover(model: PredictiveModel, version: Version | None = None) -> list[tuple[str, str]]:
    version = version or model.leading
    return [
        ("Model", f"{model.key}, version {version.number}, {version.get_stage_display().lower()}"),
        ("Owner", f"{model.owner}, {model.team}"),
    ]


def _other_versions(model: PredictiveModel) -> str:
    said = []
    for version in model.versions.exclude(pk=model.leading.pk).order_by("-number"):
        move = version.stage_changes.first()
        since = f" since {show_day(move.created_at)} (“{cut_to(move.why, 110)}”)" if move else ""
        said.append(f"Version {version.number}: {version.stage_label.lower()}{since}.")
    return " ".join(said)


def _audit_tile(leading: VersionRecord) -> Tile:
    """Of the audit with the worst outcome, and of equals the newest."""
    audits = sorted(leading.signed_audits.values(), key=lambda each: -each.pk)
    for outcome in (AuditOutcome.FAILED, AuditOutcome.CONDITIONAL, AuditOutcome.PASSED):
        for audit in audits:
            if audit.signature and audit.counts_as == outcome:
                day = show_day(audit.signature.created_at)
                # The whole label is wider than a tile.
                if outcome == AuditOutcome.CONDITIONAL:
                    return Tile("Audit", "Conditional", f"Passed on {day}", outcome.tone)
                return Tile("Audit", audit.verdict, day, outcome.tone)
    return Tile("Audit", "Draft" if any(each.is_open for each in leading.audits) else "None")


def _model_tiles(leading: VersionRecord, worksheet: WorksheetStatus | None, context: dict[str, Any]) -> list[Tile]:
    version = leading.version
    model = version.model
    health = version.health_now
    # Of equals, Tenure's own speaks before one that the owner supplied.
    current = [each for each in leading.assessments if each.verdict != "pass" or not each.is_of_another_file]
    gravest = min(current, key=lambda x: (WORST_FIRST.index(x.verdict), x.supplied), default=None)
    still_open = [each for each in context["findings"] if not each.closed_at]
    running = sum(each.check.is_running for each in leading.checks)
    return [
        Tile("Stage", version.get_stage_display(), f"Version {version.number} of {len(context['versions'])}"),
        Tile("Risk tier", model.get_tier_display() or "Not rated"),
        _audit_tile(leading),
        Tile(
            worksheet.title if worksheet else "FMEA",
            "None" if not worksheet else "Approved" if worksheet.signature else "Draft",
            f"Revision {worksheet.revision}" if worksheet else "",
        ),
        Tile(
            "Diagnostics",
            STATUS_LABELS[gravest.verdict],
            "Supplied by the owner" if gravest.supplied else show_day(gravest.finished_at),
            gravest.verdict,
        )
        if gravest
        else Tile("Diagnostics", "Not run"),
        Tile("Monitoring", str(health.label), counted(running, "check"), health.value)
        if running
        else Tile("Monitoring", "Stopped" if version.is_retired else "None"),
        Tile("Open findings", str(len(still_open)), f"of {len(context['findings'])} raised"),
        Tile("Next review", show_day(model.next_review_on) or "None set"),
    ]
