"""Keeps one valid alarm for each current failure, on the finding of its cause."""

from collections.abc import Iterator, Sequence

from django.db.models import Q, QuerySet

from monitoring.models import Check, Feed, Run
from registry.findings import alarms
from registry.findings.alarms import Alarm
from registry.models import Finding, FindingNote, Version
from tenure.checks.quality import Quality
from tenure.results import Signal
from tenure_core.ledger.write import Write

from .causes import Causes, place_among_witnesses
from .changes import CheckChange


def valid_alarms(checks: Sequence[Check]) -> QuerySet[FindingNote]:
    """Those that lead to a run, whose id is their `result_id`."""
    return _alarms_of(checks).filter(is_void=False)


def _alarms_of(checks: Sequence[Check]) -> QuerySet[FindingNote]:
    raised = FindingNote.raised_by(*(check.alarm_source for check in checks))
    return raised.filter(finding__version=checks[0].version_id, result_type=Run.record_name)


class Alarms:
    def __init__(self, write: Write, version: Version, feed: Feed | None, checks: Sequence[Check]) -> None:
        self.write = write
        self.version = version
        self.checks = {check.pk: check for check in checks}
        self.causes = Causes(feed, checks)
        # By id: the findings that were opened, or joined by another check, and so have people to tell.
        self.news: dict[int, Finding] = {}

    def bring_up_to_date(self, changes: Sequence[CheckChange]) -> None:
        checks = [change.check for change in changes]
        changed = {pk for change in changes for pk in change.runs}
        bad = Run.objects.filter(of_check__in=checks, state=Run.State.CURRENT, verdict__in=("fail", "error"))
        verdicts = dict(bad.order_by().values_list("pk", "verdict"))
        # By run. Where an earlier release raised two for one run, the later stands.
        valid = list(valid_alarms(checks).values_list("result_id", "pk"))
        standing = {run: note for run, note in valid if run in verdicts}
        lacking = list(Run.objects.filter(pk__in=verdicts.keys() - standing.keys()))
        for run in lacking:
            run.of_check = self.checks[run.of_check_id]
        for run in sorted(lacking, key=lambda run: (place_among_witnesses(run.of_check), run.starts_at, run.pk)):
            note = self._for_failure(run, run.pk in changed) if run.verdict == "fail" else self._for_error(run)
            if note:
                standing[run.pk] = note.pk
        for note in FindingNote.objects.filter(pk__in={note for _, note in valid} - set(standing.values())):
            self.write.change(note, {"is_void": True}, "voided")
        for finding in self.news.values():
            alarms.announce(finding)

    def finding_of(self, run: Run) -> Finding | None:
        """The one that has its valid alarm."""
        note = valid_alarms([self.checks[run.of_check_id]]).filter(result_id=run.pk).select_related("finding").last()
        return note.finding if note else None

    def _for_failure(self, run: Run, is_new: bool) -> FindingNote:
        alarm = _alarm(run)
        earlier = self._of_period(run)
        for note in earlier:
            if run.pk in note.results or (_answers_for(note) and _has_no_new_fault(run, note)):
                return alarms.renew(self.write, note, alarm)
        if not is_new:
            # An earlier release raised no alarm where people had already heard.
            if earlier:
                return alarms.renew(self.write, earlier[0], alarm)
            if last := _alarms_of([run.of_check]).last():
                return alarms.add_to(self.write, last.finding, alarm)
        if finding := self._dealt_with_when_pooled(run):
            return alarms.add_to(self.write, finding, alarm)
        return self._raise(alarm, self._host(run, alarm))

    def _for_error(self, run: Run) -> FindingNote | None:
        """One error is tried again in silence, unless it is of no period and so the job's last word."""
        check = run.of_check
        alarm = _alarm(run)
        errors = Run.objects.filter(of_check__version=self.version, verdict="error").values("pk")
        open_alarms = valid_alarms(list(self.checks.values())).filter(result_id__in=errors, finding__closed_at=None)
        own = open_alarms & _alarms_of([check])
        if note := own.filter(result_id__in=errors.filter(period_key=run.period_key)).last():
            return alarms.renew(self.write, note, alarm)
        last_two = list(check.runs.order_by("-pk").values_list("pk", "verdict")[:2])
        is_repeated = [verdict for _, verdict in last_two] == ["error", "error"] and last_two[0][0] == run.pk
        if (run.inputs and not is_repeated) or own.filter(result_id__in=errors.filter(state="current")).exists():
            return None
        alike = open_alarms.filter(result_id__in=errors.filter(state=Run.State.CURRENT, summary=run.summary))
        return self._raise(alarm, self._first_allowed(run, [note.finding for note in alike]))

    def _raise(self, alarm: Alarm, host: Finding | None) -> FindingNote:
        finding = host or alarms.open_finding_from(alarm.source)
        if finding is None or alarm.source not in finding.sources:
            finding = finding or alarms.open_for(self.write, self.version, alarm)
            self.news[finding.pk] = finding
        return alarms.add_to(self.write, finding, alarm)

    def _of_period(self, run: Run) -> list[FindingNote]:
        """Its check's alarms about that period, those of open findings first and then the latest."""
        unit = run.period_key.partition(":")[0]
        # A batch that replaces another has its place.
        same = Q(period_key=run.period_key) | Q(starts_at=run.starts_at, period_key__startswith=f"{unit}:")
        failures = run.of_check.runs.filter(same, verdict="fail").values("pk")
        notes = _alarms_of([run.of_check]).filter(result_id__in=failures).select_related("finding")
        return sorted(notes, key=lambda note: (note.finding.closed_at is not None, note.is_void, -note.pk))

    def _dealt_with_when_pooled(self, run: Run) -> Finding | None:
        """The closed finding about a later period, if that pooled these very files and failed in the same way."""
        files = [each["id"] for each in run.inputs.get("datasets", [])]
        later = run.of_check.runs.filter(verdict="fail", starts_at__gt=run.starts_at, pk__lt=run.pk)
        closed = _alarms_of([run.of_check]).filter(result_id__in=later.values("pk")).exclude(finding__closed_at=None)
        for note in closed.select_related("finding") if files else ():
            pooling = (each for each in later.filter(pk__in=note.results) if each.rests_on_since <= run.starts_at)
            is_pooled = any(all(map(each.used, files)) for each in pooling)
            if is_pooled and _answers_for(note) and _has_no_new_fault(run, note):
                return note.finding
        return None

    def _host(self, run: Run, alarm: Alarm) -> Finding | None:
        """The finding of another check that has the same cause."""
        is_quality = run.of_check.kind == Quality.key
        own = alarms.open_finding_from(alarm.source)
        if is_quality and own:
            return None
        sharing = self.causes.sharing(run)
        of_quality = [each for each in sharing if self.checks[each.of_check_id].kind == Quality.key]
        if host := self._first_allowed(run, list(self._findings_of(of_quality))):
            return host
        if own:
            return None
        others = list(self._findings_of(sharing))
        if not is_quality:
            return self._first_allowed(run, others)
        # The harm was seen before its cause, and its finding becomes that of the cause.
        ids = {each.pk for each in sharing}
        began_so = [each for each in others if not each.closed_at and _first_result(each) in ids]
        if host := self._first_allowed(run, began_so):
            alarms.lead_with(self.write, host, alarm)
            self.news[host.pk] = host
        return host

    def _findings_of(self, runs: Sequence[Run]) -> Iterator[Finding]:
        ids = [run.pk for run in runs]
        notes = valid_alarms(list(self.checks.values())).filter(result_id__in=ids).select_related("finding")
        return (note.finding for note in notes)

    def _first_allowed(self, run: Run, findings: Sequence[Finding]) -> Finding | None:
        """An open one if there is one, and none that a person has kept its check apart from."""
        source = run.of_check.alarm_source
        own = alarms.open_finding_from(source) if findings else None
        apart = own.kept_apart if own else []
        allowed = [each for each in findings if source not in each.kept_apart and each.source not in apart]
        return min(allowed, key=lambda each: (each.closed_at is not None, -each.pk), default=None)


def _alarm(run: Run) -> Alarm:
    check = run.of_check
    title = f"{check} {'failed' if run.verdict == 'fail' else 'cannot run'}"[:300]
    return Alarm(check.alarm_source, check, title, run.period_label, run.summary, run.get_absolute_url(), result=run)


def _first_result(finding: Finding) -> int | None:
    return finding.notes.filter(author=None, is_void=False).values_list("result_id", flat=True).first()


def _answers_for(note: FindingNote) -> bool:
    """Whoever closed a finding whose alarm was void by then has not dealt with a failure."""
    return not note.finding.closed_at or not alarms.was_void_at_closing(note)


def _has_no_new_fault(run: Run, note: FindingNote) -> bool:
    def is_same(old: Signal, new: Signal) -> bool:
        # Signals from before there were keys are known only by their columns.
        return old.columns == new.columns and (not old.key or (old.key, old.group) == (new.key, new.group))

    earlier = list(Run.objects.filter(pk__in=note.results).order_by("-pk"))
    return all(
        any(is_same(old, new) for each in earlier for old in each.signals("fail")) for new in run.signals("fail")
    )
