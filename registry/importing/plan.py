"""From a sheet and a person's choices to a plan. It only reads, so it needs no lock."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from registry.exports import CUSTOM_PREFIX
from registry.inventory.review_dates import months_after
from registry.models import CustomField, PredictiveModel, Stage, Tier, TierPolicy
from registry.models.inventory import IN_SERVICE
from tenure.formats import counted, quoted, quoted_list
from tenure.tables.raw import BadCell, folded
from tenure_core import clock
from tenure_core.access import can, restrict
from tenure_core.dates import show_day
from tenure_core.importing.mapping import Choices, Target, ValueQuestions, map_columns
from tenure_core.importing.sheet import Sheet, read_days, says_nothing
from tenure_core.models import Actor, Head, User

from .drafts import DAYS_TO_FIRST_REVIEW, ImportPlan, ModelDraft, Options
from .fields import DATES, DERIVED, OPTIONS, TARGETS
from .links import link_rows
from .matching import NAMESAKE, match_rows
from .people import Directory
from .reading import read_row
from .rules import settle_new, settle_registered

FORMER_OWNER = "Owner before Tenure"
LONGEST_FIELD_NAME = 300
LONGEST_TEAM_NAME = 200
# An import is one transaction, and everyone else's changes wait for it. Whoever holds the server may take longer.
MOST_WRITTEN = 1_000


def plan_import(actor: Actor, sheet: Sheet, choices: Choices, **given: Any) -> ImportPlan:
    options = Options(**given)
    questions = ValueQuestions(choices, [*OPTIONS, "owner", "team", NAMESAKE.name])
    sequence = Head.objects.get().sequence
    custom = {field.name: field for field in CustomField.objects.all()}
    targets = [*TARGETS.values(), *(Target(CUSTOM_PREFIX + name, name) for name in custom)]
    if "key" in sheet.headers and "name" in sheet.headers:
        decided = {*choices.fields.values(), *choices.extra, *choices.left_out}
        derived = [header for header in DERIVED if header in sheet.headers and header not in decided]
        choices = replace(choices, left_out=[*choices.left_out, *derived])
    plan = ImportPlan(sheet, targets, map_columns(sheet, targets, choices), sequence=sequence)
    if options.first_review and options.first_review < clock.today():
        plan.problems.append("The day of the first review is past. Choose today or a later day.")
    if not plan.columns.fields.keys() & {"name", "key"}:
        plan.problems.append(f"Say which column holds each model’s name. The file has {quoted_list(sheet.headers)}.")
        return plan

    headers = plan.columns.fields | _keep_extra(actor, plan, custom, options)
    for row in plan.sheet.rows:
        cells = {name: row.cells[header] for name, header in headers.items()}
        plan.outcomes.append(ModelDraft(row.place, cells.get("name", ""), cells=cells))
    visible = list(restrict(PredictiveModel.objects.select_related("leading_version", "owner", "team"), actor))
    match_rows(plan.outcomes, visible, questions, options.same_name)
    link_rows(actor, plan.outcomes, visible)
    directory = Directory(actor, options, questions)
    days = _read_days(plan, custom, choices.day_first)
    for draft in (each for each in plan.outcomes if not each.is_repeat):
        read_row(draft, questions, days, custom)
        _assign(draft, directory, custom)
        if draft.model:
            draft.label = draft.label or draft.model.name
            settle_registered(draft, draft.model, directory)
        else:
            settle_new(draft, directory)
    plan.take(questions)
    _plan_first_reviews(plan, options.first_review or clock.today() + timedelta(DAYS_TO_FIRST_REVIEW))
    _note_earlier_reviews(plan)
    _sum_up(plan, custom)
    if isinstance(actor, User) and sum(draft.action != "unchanged" for draft in plan.outcomes) > MOST_WRITTEN:
        plan.problems.append(
            f"One import can add or change {MOST_WRITTEN:,} models. Split the file, or use `tenure import models`."
        )
    return plan


def _keep_extra(actor: Actor, plan: ImportPlan, custom: dict[str, CustomField], options: Options) -> dict[str, str]:
    """Adds an unsaved field to `custom` for each column that would otherwise be lost. Returns their headers."""
    filled = [header for header in plan.columns.extra if plan.sheet.examples(header)]
    if options.leave_out_extra or not filled:
        if filled:
            plan.notes.append(f"Left out, having no field: {quoted_list(filled, 3)}.")
        return {}
    if not can(actor, "administer"):
        plan.problems.append(
            f"Tenure has no field for {quoted_list(filled, 3)}, and only an administrator can add custom fields. "
            "Ask one to import the file, choose a field for each, or leave them out."
        )
        return {}
    headers: dict[str, str] = {}
    for header in filled:
        name = header.removeprefix(CUSTOM_PREFIX).strip()[:LONGEST_FIELD_NAME] or header
        name = next((known for known in custom if known.casefold() == name.casefold()), name)
        if CUSTOM_PREFIX + name in headers | plan.columns.fields:
            plan.problems.append(f"Two columns would fill the custom field {quoted(name)}. Rename one.")
        custom.setdefault(name, CustomField(name=name))
        headers[CUSTOM_PREFIX + name] = header
    return headers


def _read_days(plan: ImportPlan, custom: dict[str, CustomField], day_first: bool | None) -> dict[str, date] | None:
    names = [*DATES, *(CUSTOM_PREFIX + name for name, field in custom.items() if field.kind == CustomField.Kind.DATE)]
    if all(draft.is_repeat for draft in plan.outcomes):
        return {}
    texts = [draft.cells.get(name, "") for draft in plan.outcomes for name in names]
    try:
        return read_days(texts, day_first)
    except BadCell as fault:
        plan.outcomes[fault.row // len(names)].problems.append(fault.cause)
        return None


def _assign(draft: ModelDraft, directory: Directory, custom: dict[str, CustomField]) -> None:
    owner, stands_in = directory.owner(draft)
    team = directory.team(draft, owner)
    draft.values |= {"team": team, "owner": owner}
    if len(team.name) > LONGEST_TEAM_NAME:
        draft.problems.append(f"A team’s name can have {LONGEST_TEAM_NAME} characters.")
    for name, spellings in {"team": [team.name], "owner": [owner.username, owner.name]}.items():
        text = draft.cells.get(name, "")
        if not says_nothing(text) and folded(text) not in map(folded, spellings):
            draft.wording.append(f"{TARGETS[name].label}: “{text}”.")
    if stands_in and directory.takes_strangers:
        named = draft.cells["owner"]
        draft.notes.append(f"{quoted(named)} has no account that can own it, so it is with {owner}.")
        if draft.is_new and directory.can(directory.actor, "administer"):
            known = next((name for name in custom if name.casefold() == FORMER_OWNER.casefold()), FORMER_OWNER)
            draft.custom.setdefault(custom.setdefault(known, CustomField(name=known)).name, named)


def _plan_first_reviews(plan: ImportPlan, day: date) -> None:
    in_service = (draft for draft in plan.outcomes if draft.is_new and draft.status["stage"] in IN_SERVICE)
    unreviewed = [draft for draft in in_service if not draft.status.keys() & {"last_review_on", "next_review_on"}]
    for draft in unreviewed:
        draft.status["next_review_on"] = day
        draft.wording.append("The file gives no review.")
    if unreviewed:
        count = counted(len(unreviewed), "model")
        plan.notes.append(f"First review of {count} in service with none in the file: {show_day(day)}.")


def _note_earlier_reviews(plan: ImportPlan) -> None:
    months = {tier: TierPolicy.of(tier).review_months for tier in ("", *Tier.values)}
    for draft in (each for each in plan.outcomes if each.is_new and each.status["stage"] != Stage.RETIRED):
        status = draft.status
        since = status.get("last_review_on") or (clock.today() if status["stage"] in IN_SERVICE else None)
        if since and (planned := status.get("next_review_on")):
            latest = months_after(since, months[status.get("tier", "")])
            if latest < planned:
                draft.notes.append(f"Its tier’s policy brings the next review forward to {show_day(latest)}.")


def _sum_up(plan: ImportPlan, custom: dict[str, CustomField]) -> None:
    written = [draft for draft in plan.outcomes if draft.action != "unchanged"]
    new = [draft for draft in written if draft.is_new]
    used = {name for draft in written for name in draft.custom}
    plan.new_fields = [field for name, field in custom.items() if field.pk is None and name in used]
    teams = {team.name: team for draft in written if (team := draft.values.get("team"))}
    plan.new_teams = [team for team in teams.values() if team.pk is None]
    if plan.new_fields:
        names = quoted_list([field.name for field in plan.new_fields], 3)
        plan.notes.append(
            f"So that nothing is lost, Tenure adds {counted(len(plan.new_fields), 'custom field')}: {names}."
        )
    if plan.new_teams:
        plan.notes.append(f"New teams: {quoted_list([team.name for team in plan.new_teams])}.")
    if left_out := [
        each for each in plan.columns.left_out if each not in (*plan.sheet.nameless, *plan.sheet.side_table)
    ]:
        plan.notes.append(f"Columns left out: {quoted_list(left_out)}.")
    for name in ("owner", "team"):
        unnamed = Counter(str(draft.values[name]) for draft in new if says_nothing(draft.cells.get(name, "")))
        for usual, count in unnamed.items():
            plan.notes.append(f"{TARGETS[name].label} of {counted(count, 'model')} with none in the file: {usual}.")
    for name, usual in (("stage", "in development"), ("origin", "not stated")):
        if count := sum(says_nothing(draft.cells.get(name, "")) for draft in new):
            plan.notes.append(f"{TARGETS[name].label} of {counted(count, 'model')} with none in the file: {usual}.")
    live = (draft for draft in new if draft.status["stage"] == Stage.LIVE)
    if count := sum(not draft.status["approved_before_tenure"] for draft in live):
        plan.notes.append(f"Flagged as live with no approval on record: {counted(count, 'model')}.")
