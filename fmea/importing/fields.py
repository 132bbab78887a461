"""The columns of an export, and the headers that people give the same things."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from fmea import rating
from fmea.worksheets.columns import CONCLUSION, workbook_columns
from tenure.tables.formats.tiers import BETWEEN_TIERS
from tenure_core.importing.mapping import Target, words

_KIND = r"( (rating|rank|ranking|score|value|index|level|factor))?( [sodpl]| sev| occ| det)?( 1 (to )?(10|5))?"
# What may follow "initial" or "residual" in the tier above the ratings.
_ASSESSMENT = r"( hazard| clinical)?( risk)?( assessment| rating| evaluation)?"
_BEFORE = rf"(initial|inherent|gross){_ASSESSMENT}"
_AFTER = (
    rf"((new|revised|residual|net|final|resulting|mitigated){_ASSESSMENT}"
    r"|(post|after)( actions?| mitigation| controls?)?|action results?)"
)
_RATINGS = {
    "severity": r"(s|sev|severity|seriousness|gravity|(?<= )(consequence|impact))",
    "occurrence": r"(o|occ|p|l|prob|occur+[ae]nce|probability|likelihood|likeliness|frequency)( of occurrence)?",
    "detection": r"(d|det|detection|detectability|detectable)",
}
_RISK = r"risk( rating| score| level)?"
_POTENTIAL = r"(potential |possible )?"
_OF_FAILURE = r"( s)?( of (the )?failure| of (the )?failure mode)?"
_ON = r"( (on|to|for|at) .+)?"


def _anew(pattern: str) -> str:
    """A header that is repeated has been numbered."""
    return rf"{_AFTER} {pattern}{_KIND}|{pattern}{_KIND} ({_AFTER}( actions?| mitigation)?|2)|{pattern}2"


def _own(name: str, label: str) -> Target:
    """Only an export has it."""
    return Target(name, label, re.escape(words(name)))


# A header goes to the first that it fits, so the new ratings come before the plain ones.
FIELDS = [
    Target("step", "Step", r"(process )?steps?( function)?|process|component|item( function)?|stage|part|(sub)?system"),
    Target("function", "Function (joined to the step)", r"f[uo]nctions?|requirement|process function"),
    Target(
        "failure_mode",
        "Failure mode or hazard",
        rf"{_POTENTIAL}(failure modes?( s| fm)?|failures?|fault|problem|hazard( name| title)?)"
        r"|risk (name|title|event)|what could go wrong",
    ),
    Target("hazard_id", "Hazard ID", r"(hazard |risk )?(id|no|number|ref|reference)"),
    Target("hazard_description", "Hazard description", r"(risk )?description( of (the )?(hazard|risk))?"),
    Target("hazard_status", "Hazard status", r"status"),
    Target(
        "effect",
        "Effect",
        rf"{_POTENTIAL}(failure |local )?(effects?|consequences?|(clinical )?impact|harm){_OF_FAILURE}{_ON}( fe)?",
    ),
    Target(
        "further_effect",
        "Further effect",
        rf"(global|end|system|final|next level|next higher level) effects?|effects?( 2|{_OF_FAILURE}{_ON})|harm",
    ),
    Target("cause", "Cause", rf"{_POTENTIAL}(failure |root )?causes?( s)?( mechanisms?)?{_OF_FAILURE}( fc)?"),
    Target("further_cause", "Further cause", r"(other|further|root) causes?|causes? 2"),
    Target(
        "prevention", "Prevention control", r".*\bprevent(ion|ive|ative)\b(?! action).*|existing controls?|safeguards?"
    ),
    Target(
        "detection_control",
        "Detection control",
        r".*\b(controls? detection|detection (controls?|methods?|means))\b.*|failure detection|how detected"
        r"|(current )?(process |design )?controls?",
    ),
    *(Target(f"new_{name}", f"New {name}", _anew(pattern)) for name, pattern in _RATINGS.items()),
    *(
        Target(name, name.capitalize(), rf"({_BEFORE} )?{pattern}{_KIND}|{name} (?!.*(control|method|justif|desc))\w+")
        for name, pattern in _RATINGS.items()
    ),
    Target("new_overall_priority", "New overall priority", _anew("(priority|out of 10)")),
    Target("overall_priority", "Overall priority", r"out of 10"),
    *(
        _own(f"{new}hazard_{name}", f"{when} {name} of a hazard")
        for new, when in (("", "Initial"), ("new_", "Residual"))
        for name in ("severity", "likelihood")
    ),
    Target(
        "action",
        "Action",
        r"(recommended |corrective |preventive |planned )?actions?( s)?( recommended)?"
        r"|mitigations?|additional controls?",
    ),
    Target(
        "action_owner",
        "Action owner",
        r"((action|hazard|risk) )?owners?( s)?|responsib(le|ility)( person| s name)?|assigned to|who",
    ),
    Target("action_due_on", "Target date", r"(target|due|planned)( completion)? date|due|deadline|when"),
    Target("action_taken", "Action taken", r"actions?( s)? (taken|completed|results?)"),
    Target("notes", "Notes", r"notes?|remarks?|comments?"),
    _own("action_state", "Action state"),
    _own("action_owner_name", "Action owner with no account"),
    _own("priority_justification", "Justification for taking no action"),
    _own("detection_justification", "Justification of the detection rating"),
    _own("drill_fault", "Drill: fault"),
    _own("drill_column", "Drill: column"),
    _own("drill_detail", "Drill: detail"),
    _own("drill_size", "Drill: size"),
    _own("drill_within_days", "Drill: days allowed"),
    _own("library_key", "Library entry"),
    _own("row_key", "Row key"),
    _own("rating_method", "Way to rate"),
    _own("batch_rows", "Rows in a production batch"),
]
# Tenure works these out, whatever the file says.
DERIVED = [
    Target("new_rpn", "New RPN (worked out afresh)", _anew("rpn")),
    Target("rpn", "RPN (worked out afresh)", r".*\brpn\b.*|risk priority number"),
    Target("new_action_priority", "New Action Priority (worked out afresh)", _anew("(ap|action priority)")),
    Target("action_priority", "Action Priority (worked out afresh)", r"ap|(risk )?priority( 1 10| out of (10|ten))?"),
    Target("hazard_risk", "Initial risk (worked out afresh)", rf"risk (rating|score|level)|{_BEFORE} {_RISK}"),
    Target("new_hazard_risk", "Residual risk (worked out afresh)", _anew(_RISK)),
    *(_own(f"measured_{name}", f"Measured {name} (not imported)") for name in ("detection", "occurrence", "harm")),
]
# It follows the name of an owner in the workbook, who might otherwise be taken for an account of that name.
NO_ACCOUNT = " (no account)"
CONTROL_PARTS = ("check", "settings", "manual", "limit", "every_days", "owner", "reaction")
# These help to find the header among titles.
USUAL_HEADERS = [
    *(target.name for target in (*FIELDS, *DERIVED)),
    *("S", "Sev", "O", "Occ", "Probability", "Likelihood", "D", "Det", "Detectability", "AP"),
    *("Potential failure mode", "Problem", "Hazard", "Consequence", "Effects", "Causes", "Component", "Process step"),
    *("Harm", "Impact", "Description", "Evidence", "Actions", "Recommended action", "Owner", "Responsibility"),
]
# Upper tiers whose columns together fill one field, as a hazard log's controls do.
GROUPS = {
    "prevention": r"(existing|current) (controls?|mitigations?)",
    "action": r"(additional|further) (controls?|mitigations?)",
}
# A second column whose text is added to a field's, and what stands between them.
JOINED = {"function": ("step", ": "), "further_effect": ("effect", "\n"), "further_cause": ("cause", "\n")}
# Every name under which the words of a rating can be given a meaning, by the rating's field.
SCALES = {
    "severity": ("severity",),
    "occurrence": ("occurrence", "likelihood"),
    "detection": ("detection",),
    "overall_priority": ("overall_priority",),
    "hazard_severity": ("hazard_severity", "severity"),
    "hazard_likelihood": ("hazard_likelihood", "likelihood", "occurrence"),
}


def _grouped(headers: Iterable[str]) -> Iterator[Target]:
    """Each is named as its field and then its lower tiers. An owner or a rating among them keeps its own field."""
    fields = {each.name: each for each in FIELDS}
    own = [each.usual for each in FIELDS if each.name not in ("step", "hazard_description")]
    for header in headers:
        group, _, part = header.partition(BETWEEN_TIERS)
        if part and not any(re.fullmatch(usual, words(part)) for usual in own):
            for name in (name for name, pattern in GROUPS.items() if re.fullmatch(pattern, words(group))):
                label = f"{fields[name].label}: {part}"
                yield Target(f"{name}{BETWEEN_TIERS}{part}", label, re.escape(words(header)), exported=header)


def control_header(part: str, number: int) -> str:
    return f"control_{part}" if number == 1 else f"control_{part}_{number}"


def control_numbers(headers: Iterable[str]) -> list[int]:
    pattern = r"control (?:(?:check|manual) (\d{1,3})|(\d{1,3}) (?:check|manual))"
    found = (re.fullmatch(pattern, words(header)) for header in headers)
    return sorted({1, *(int(each[1] or each[2]) for each in found if each)})


def workbook_method(headers: Collection[str]) -> str | None:
    """The way to rate, if these are the headers of Tenure's own workbook."""
    found = {header.casefold() for header in headers}
    if found.isdisjoint((CONCLUSION.label.casefold(), "row key")):
        return None
    return max(
        rating.METHODS, key=lambda method: sum(each.label.casefold() in found for each in workbook_columns(method))
    )


def targets_for(headers: Collection[str], shown_as: str | None = None) -> list[Target]:
    """`shown_as` is a way to rate. Headers that its grid and its workbook have then mean what they do there."""
    controls = [
        _own(control_header(part, number), f"Control {number}: {words(part)}")
        for number in control_numbers(headers)
        for part in CONTROL_PARTS
    ]
    if shown_as is None:
        return [*FIELDS, *_grouped(headers), *controls, *DERIVED]
    columns = workbook_columns(shown_as)
    labels = {each.field: each.label for each in columns}
    unshown = {*rating.STEPS, *(f"new_{name}" for name in rating.STEPS)} - labels.keys()
    labels |= {name: f"Unused {words(name)}" for name in unshown}
    own = [replace(each, exported=labels.get(each.name, each.label)) for each in (*FIELDS, *controls)]
    worked_out = [
        Target(each.field, f"{each.label} (worked out afresh)", exported=each.label)
        for each in columns
        if each.is_worked_out
    ]
    return [*own, *_grouped(headers), *worked_out, *DERIVED]
