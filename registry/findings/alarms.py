"""Alarms: what Tenure itself puts on findings."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError

from registry.hooks import alarm_sources
from registry.models import Finding, FindingNote, Tier, Version
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor, Entry, Governed
from tenure_core.notices import notify
from tenure_core.quoting import joined, quote

from .failure_modes import links_watched_by, read_links
from .services import answer_due_on, has_grave_mode, link_failure_modes, people_to_tell, tell_of_opening

GRAVEST_FIRST = Finding.Severity.values


@dataclass(frozen=True)
class Alarm:
    source: str
    watcher: Governed
    title: str
    heading: str
    text: str
    link: str
    # Otherwise the model's tier and the failure modes that it watches for decide.
    severity: Finding.Severity | None = None
    # The record that it stands or falls with.
    result: Governed | None = None


def raise_alarm(write: Write, version: Version, alarm: Alarm) -> Finding:
    """Open a finding, or join the one that is open for the same source. People are told only when it opens."""
    finding = open_finding_from(alarm.source)
    if finding is None:
        finding = open_for(write, version, alarm)
        tell_of_opening(finding)
    add_to(write, finding, alarm)
    return finding


def open_finding_from(source: str) -> Finding | None:
    return Finding.objects.filter(source=source, closed_at=None).first()


def open_findings_with(source: str) -> list[Finding]:
    """Its own, and those that its alarms have joined."""
    joined_ids = FindingNote.objects.filter(source=source, finding__closed_at=None).values("finding")
    own = open_finding_from(source)
    return [*filter(None, [own]), *Finding.objects.filter(pk__in=joined_ids).exclude(source=source)]


def open_for(write: Write, version: Version, alarm: Alarm) -> Finding:
    severity = _severity(version, alarm)
    finding = Finding(
        version=version,
        title=alarm.title,
        description=f"{alarm.heading}: {alarm.text}",
        severity=severity,
        owner=version.model.owner,
        due_on=answer_due_on(severity),
        source=alarm.source,
        failure_modes=links_watched_by(alarm.watcher),
    )
    return write.add(finding, "opened")


def add_to(write: Write, finding: Finding, alarm: Alarm) -> FindingNote:
    """The finding takes on its failure modes, and the severity of a source that is new to it if that is higher."""
    # Whoever set the alarm off has said nothing about failure modes.
    by_tenure = Write(SYSTEM)
    finding.refresh_from_db()
    if alarm.source not in finding.sources:
        _take_severity(by_tenure, finding, alarm)
    link_failure_modes(by_tenure, finding, links_watched_by(alarm.watcher), "reaction_added")
    note = FindingNote(finding=finding, source=alarm.source, heading=alarm.heading, text=alarm.text, link=alarm.link)
    if alarm.result:
        note.result_type = alarm.result.record_name
        note.result_id = alarm.result.pk
        note.results = [alarm.result.pk]
    return write.add(note)


def renew(write: Write, note: FindingNote, alarm: Alarm) -> FindingNote:
    """The same trouble, by the result that now stands."""
    assert alarm.result
    changes = {"heading": alarm.heading, "text": alarm.text, "link": alarm.link, "is_void": False}
    write.change(note, changes, "reinstated" if note.is_void else "changed")
    results = list(dict.fromkeys([*note.results, alarm.result.pk]))
    FindingNote.objects.filter(pk=note.pk).update(result_id=alarm.result.pk, results=results)
    return note


def lead_with(write: Write, finding: Finding, alarm: Alarm) -> None:
    """Makes it the finding of the alarm's source. A title that a person gave it stays."""
    for note in finding.notes.filter(author=None, source=""):
        write.change(note, {"source": finding.source})
    _take_severity(write, finding, alarm)
    changes = {"source": alarm.source}
    opening = Entry.objects.about(finding).last()
    if opening and opening.state["title"] == finding.title:
        changes["title"] = alarm.title
    write.change(finding, changes, reason="A later result showed the cause.")


def void_alarms(write: Write, result: Governed) -> None:
    """Their finding stays open until a person closes it."""
    for note in FindingNote.objects.filter(result_type=result.record_name, result_id=result.pk, is_void=False):
        write.change(note, {"is_void": True}, "voided")


def was_void_at_closing(note: FindingNote) -> bool:
    closing = next(each for each in Entry.objects.about(note.finding).reverse() if each.state["closed_at"])
    last = Entry.objects.about(note).filter(sequence__lt=closing.sequence).first()
    return last is not None and last.state["is_void"]


def announce(finding: Finding) -> None:
    """To those who have not heard of it. Of a closed one people hear once that its cause has done further harm."""
    finding.refresh_from_db()
    if not finding.closed_at:
        tell_of_opening(finding)
        return
    alarm = finding.latest_alarm
    assert alarm
    watcher = alarm_sources(finding.version)[alarm.alarm_source]
    reactions = [f"Agreed reaction: {mode['reaction']}" for mode in read_links(links_watched_by(watcher))]
    paragraphs = [
        f"“{watcher}” failed on periods of {finding.version} that this closed finding was about, so its alarm has "
        "joined it. If the harm needs an answer of its own, split it off.",
        f"{alarm.heading}: {alarm.text}",
        *dict.fromkeys(reactions),
    ]
    notify(
        people_to_tell(finding),
        finding,
        key=f"after-closing:{finding.pk}",
        title=joined(f"{finding.version.model}: harm has shown since “", quote(finding, "title"), "” was closed"),
        body="\n\n".join(paragraphs),
        link=finding.get_absolute_url(),
    )


def joined_sources(finding: Finding) -> dict[str, Governed]:
    """What raised the alarms that joined it, by source. These can be split off."""
    others = finding.sources[1:]
    watchers = alarm_sources(finding.version) if others else {}
    return {source: watchers[source] for source in others if source in watchers}


def split_finding(actor: Actor, finding: Finding, source: str, reason: str) -> Finding:
    """Move one source's alarms to a finding of its own, which is returned. Its later alarms do not come back."""
    with writing(actor, "comment", finding) as write:
        finding.version.refuse_if_retired()
        watcher = joined_sources(finding).get(source)
        if watcher is None:
            raise ValidationError({"source": "Choose a check whose alarms have joined this finding."})
        if not reason.strip():
            raise ValidationError({"reason": "Say why it has another cause."})
        notes = list(finding.notes.filter(source=source))
        first = next((note for note in notes if not note.is_void), notes[0])
        alarm = Alarm(source, watcher, f"{watcher} failed"[:300], first.heading, first.text, first.link)
        own = open_finding_from(source) or open_for(write, finding.version, alarm)
        link_failure_modes(Write(SYSTEM), own, links_watched_by(watcher), "reaction_added")
        for note in notes:
            write.change(note, {"finding": own}, "moved")
        write.change(own, {"kept_apart": sorted({*own.kept_apart, *finding.sources})}, "split", reason)
        write.change(finding, {"kept_apart": sorted({*finding.kept_apart, source})}, "split", reason)
        _drop_modes_of(finding, watcher)
        tell_of_opening(own)
    return own


def _drop_modes_of(finding: Finding, watcher: Governed) -> None:
    """Those that no other source of its alarms watches for. Its severity is for a reviewer to lower."""
    watchers = alarm_sources(finding.version)
    kept = [link for source in finding.sources if source in watchers for link in links_watched_by(watchers[source])]
    gone = [link for link in links_watched_by(watcher) if link not in kept]
    modes = [link for link in finding.failure_modes if link not in gone]
    Write(SYSTEM).change(finding, {"failure_modes": modes}, reason="The alarms that watched for them were split off.")


def _take_severity(write: Write, finding: Finding, alarm: Alarm) -> None:
    severity = _severity(finding.version, alarm)
    if finding.closed_at or GRAVEST_FIRST.index(severity) >= GRAVEST_FIRST.index(finding.severity):
        return
    changes: dict[str, Any] = {"severity": severity}
    if not finding.extensions:
        changes["due_on"] = min(finding.due_on, answer_due_on(severity))
    write.change(finding, changes, reason="A graver alarm joined it.")


def _severity(version: Version, alarm: Alarm) -> Finding.Severity:
    if alarm.severity:
        return alarm.severity
    is_much_at_stake = version.model.tier == Tier.HIGH and version.is_in_service
    is_grave = is_much_at_stake or has_grave_mode(read_links(links_watched_by(alarm.watcher)))
    return Finding.Severity.HIGH if is_grave else Finding.Severity.MEDIUM
