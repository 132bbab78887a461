"""A first look at a reference file, for its owner to confirm or correct."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.class_names import paired_by_name
from tenure.schema import Column, Kind, Role, Schema
from tenure.tables.formats import Source, open_source
from tenure.tables.kinds import is_counter, is_named_as_id, propose_kind, sample, words_in
from tenure.tables.levels import DATABASE_NULLS, Levels, is_text
from tenure.tables.numbers import BEYOND_LIMIT, MISSING_WORDS, Notation, read_numbers
from tenure.tables.outcomes import NOT_YET_KNOWN, classes_of, evident_positive
from tenure.tables.proposal import propose_columns, shown_day_order
from tenure.tables.raw import BadCell, Raw
from tenure.tables.reading import Reader
from tenure.tables.times import OpenDayOrder, check_plausible, read_times
from tenure.tables.unwatched import cannot_watch, cause_of

EXAMPLES = 5
EXAMPLE_CHARACTERS = 60
# Likeliest first. A word of one or two letters counts only as the whole name.
PREDICTION_WORDS = "prediction predicted pred yhat hat probability proba prob p pd forecast score risk"
TARGET_WORDS = "target outcome label y true truth actual observed class defaulted churned churn died event"
# An input often has such a name too, as for having defaulted before.
DOUBTFUL_WORDS = "default disease"
TIME_WORDS = "timestamp datetime scored time date period day month week"
STAMP_WORDS = f"{TIME_WORDS} created epoch at ts dt"
SITE_WORDS = "site hospital clinic centre center"
PROBABILITY = re.compile(r"prob|^p(?![a-z])", re.IGNORECASE)
MOST_SITES = 50
LIFE_EVENTS = frozenset({"birth", "dob", "born", "death"})


@dataclass(frozen=True)
class Preview:
    rows: int
    # Kinds are proposed and roles are guessed. `positive` is None unless it is evident.
    schema: Schema
    # Each column's commonest values.
    examples: dict[str, list[str]]
    # The share of each column's cells that are missing.
    missing: dict[str, float]
    # Whether some date could have the day or the month first, with no row to settle it.
    asks_day_first: bool
    # For each column that needs it: why it cannot be watched, or that some cells are read at a limit.
    remarks: dict[str, str]


def preview(source: Source, name: str | None = None) -> Preview:
    """Refuses only a file that cannot be read as a table. Open questions are left for `settle_schema`."""
    raw = open_source(source, name)
    kinds = {header: propose_kind(raw, header) for header in raw.headers}
    schema = Schema.checked(columns=propose_columns(raw, kinds, _guess_roles(raw, kinds)))
    day_first = shown_day_order(Reader(raw, schema))
    positive, asks_day_first, examples, missing = None, False, {}, {}
    remarks = {}
    for column in schema.columns:
        cells = raw.cells(column.name)
        levels = sample(cells)
        commonest = np.argsort(-levels.counts(), kind="stable")[:EXAMPLES]
        examples[column.name] = [label[:EXAMPLE_CHARACTERS] for label in levels.dictionary.take(commonest).to_pylist()]
        missing[column.name] = _missing_share(cells, column)
        if remark := _remark(column, levels, missing[column.name]):
            remarks[column.name] = remark
        if column.role == "target" and column.kind == "category":
            positive = evident_positive(classes_of(levels))
        if column.kind == "time" and day_first is None:
            asks_day_first |= _leaves_order_open(cells)
    schema = Schema.checked(columns=schema.columns, positive=positive, day_first=day_first)
    return Preview(raw.rows, schema, examples, missing, asks_day_first, remarks)


def _remark(column: Column, levels: Levels, missing: float) -> str:
    if missing == 1 and column.role != "target":
        return f"{cannot_watch('empty')}."
    if column.kind == "text" and column.role == "input" and (cause := cause_of(levels)):
        return f"{cannot_watch(cause)}."
    if column.kind == "number" and pc.match_substring_regex(levels.dictionary, BEYOND_LIMIT).true_count:
        return "Values written with < or > are read at that limit."
    return ""


def _guess_roles(raw: Raw, kinds: Mapping[str, Kind]) -> dict[str, Role]:
    roles: dict[str, Role] = {}

    def free(*suitable: Kind) -> list[str]:
        return [header for header, kind in kinds.items() if kind in suitable and header not in roles]

    def assign(role: Role, candidates: list[str]) -> None:
        roles.update(dict.fromkeys(candidates[:1], role))

    named_ids = [header for header in free("text") if is_named_as_id(header)]
    unnamed = [header for header in free("text")[:1] if cause_of(sample(raw.cells(header))) in (None, "mixed")]
    assign("id", [header for header in [*named_ids, *unnamed] if _identifies(raw, header)])
    if "id" not in roles.values():
        assign("id", [header for header in raw.headers[:1] if kinds[header] == "number" and _counts_rows(raw, header)])
    dated = [header for header in free("time") if LIFE_EVENTS.isdisjoint(words_in(header))]
    assign("time", [header for header in [*_ranked(dated, TIME_WORDS), *dated] if _can_place_rows(raw, header)])
    if "time" not in roles.values():
        in_digits = [h for h in _ranked(free("number", "text"), STAMP_WORDS) if _is_time_in_digits(raw, h)]
        assign("time", in_digits)
    assign("prediction", [h for h in _ranked(free("number", "category"), PREDICTION_WORDS) if _predicts(h, kinds[h])])
    rest = free("number", "category")
    doubtful = _ranked(rest, DOUBTFUL_WORDS)
    yes_or_no = [header for header in [*doubtful, *rest[-1:]] if _is_yes_or_no(raw, header)] if doubtful else []
    assign("target", [*_ranked(rest, TARGET_WORDS), *yes_or_no, *doubtful])
    roles = _with_class_probabilities(raw, kinds, roles)
    sites = _ranked(free("category"), SITE_WORDS)
    assign("group", [header for header in sites if 1 < sample(raw.cells(header)).distinct <= MOST_SITES])
    return roles


def _with_class_probabilities(raw: Raw, kinds: Mapping[str, Kind], roles: dict[str, Role]) -> dict[str, Role]:
    """Columns such as low_prob, medium_prob and high_prob, one of which would otherwise pass for the prediction."""
    named = [header for header, kind in kinds.items() if kind == "number" and PROBABILITY.search(header)]
    for target in (header for header, role in roles.items() if role == "target" and len(named) > 2):
        if paired_by_name(named, classes_of(sample(raw.cells(target)))):
            return roles | dict.fromkeys(named, "class_probability")
    return roles


def _ranked(headers: list[str], vocabulary: str) -> list[str]:
    """The headers that use one of these words, likeliest first."""
    ranks = []
    for header in headers:
        words = words_in(header)
        for rank, word in enumerate(vocabulary.split()):
            if words == [word] or (len(word) > 2 and word in words):
                ranks.append((rank, len(words), header))
    return [header for _, _, header in sorted(ranks)]


def _predicts(header: str, kind: Kind) -> bool:
    """A credit score or a risk group is more often an input than the model's own output."""
    words = set(words_in(header))
    if words & {"score", "risk"} and not words & set(PREDICTION_WORDS.split()[:-2]):
        return kind == "number" and words <= {"score", "risk", "model", "y"}
    return True


def _identifies(raw: Raw, header: str) -> bool:
    levels = sample(raw.cells(header))
    return levels.distinct > 0.9 * len(levels.codes) and not any(" " in label for label in levels.labels)


def _is_yes_or_no(raw: Raw, header: str) -> bool:
    classes = classes_of(sample(raw.cells(header)))
    return len(classes) == 2 and evident_positive(classes) is not None


def _counts_rows(raw: Raw, header: str) -> bool:
    try:
        return is_counter(read_numbers(raw.cells(header), Notation()).values)
    except BadCell:
        return False


def _can_place_rows(raw: Raw, header: str) -> bool:
    try:
        times = read_times(raw.cells(header), "UTC", True).values
        known = times[~np.isnat(times)]
        if len(known) < 0.9 * len(times):
            return False
        check_plausible(np.sort(known)[[len(known) // 2]], "UTC")
    except BadCell:
        return False
    return True


def _is_time_in_digits(raw: Raw, header: str) -> bool:
    """As 20260201 or Unix time. A year alone is more likely an input."""
    levels = sample(raw.cells(header))
    are_digits = pc.all(pc.match_substring_regex(levels.dictionary, r"^\d{6,}(\.\d+)?$")).as_py()
    return bool(are_digits) and LIFE_EVENTS.isdisjoint(words_in(header)) and _can_place_rows(raw, header)


def _leaves_order_open(cells: pa.ChunkedArray) -> bool:
    try:
        read_times(cells, "UTC", None)
    except BadCell as fault:
        return isinstance(fault, OpenDayOrder)
    return False


def _missing_share(cells: pa.ChunkedArray, column: Column) -> float:
    if not is_text(cells.type):
        return pc.mean(pc.is_null(cells, nan_is_null=True)).as_py()
    texts = (pc.utf8_trim_whitespace(chunk.cast(pa.string()).fill_null("")) for chunk in cells.chunks)
    blanks = pa.array(["", *DATABASE_NULLS])
    if column.kind in ("number", "time") or column.role == "target":
        texts = (pc.ascii_lower(text) for text in texts)
        blanks = pa.array(list(MISSING_WORDS if column.kind in ("number", "time") else NOT_YET_KNOWN))
    return sum(pc.is_in(text, blanks).true_count for text in texts) / len(cells)
