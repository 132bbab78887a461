"""Run every diagnostic that applies to a model, with no database."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tenure.diagnostics.base import Diagnosis, Diagnostic, Question
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.predictions import with_predictions
from tenure.diagnostics.presenting import not_run_notes
from tenure.diagnostics.supplied import Conditions
from tenure.errors import Refused
from tenure.evaluation.cell_notes import limit_notes, unwatched_inputs, unwatched_notes
from tenure.evaluation.readings import readings
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import NO_MODEL, NO_PREDICTIONS, Challenger, Split, Study
from tenure.evaluation.thresholds import refuse_unusable_threshold
from tenure.formats import counted, one_line
from tenure.models.base import Declined, Model
from tenure.models.frames import inputs_of
from tenure.report import Report
from tenure.results import WORST_FIRST, Signal, worst
from tenure.schema import Schema
from tenure.tables import SUFFIXES, Table, propose_schema, read_table, settle_schema
from tenure.tables.formats.frames import ArrowStream, as_pandas
from tenure.tables.formats.suffixes import format_of

NOT_SCORED = "The model could not score the rows."


@dataclass(frozen=True, repr=False)
class SuiteReport(Report):
    """What `diagnose` found. It has all that a `Report` has, with one result for each diagnostic.

    Attributes
    ----------
    not_run : dict of str
        Why each of the others did not run, by its title.
    questions : list of Question
        What only a person can say. Reply by each one's `key`, in `answers`.
    conditions : Conditions
        The split, threshold, seed and parameters that it ran with.
    """

    results: list[Diagnosis]  # type: ignore[assignment]
    not_run: dict[str, str] = field(default_factory=dict)
    conditions: Conditions = field(default_factory=Conditions)

    @property
    def questions(self) -> list[Question]:
        return [question for result in self.results for question in result.questions]

    def to_dict(self) -> dict[str, Any]:
        questions = [question.model_dump(mode="json") for question in self.questions]
        return super().to_dict() | {"not_run": dict(self.not_run), "questions": questions}

    def __repr__(self) -> str:
        """The gravest first."""
        results = sorted(self.results, key=lambda result: WORST_FIRST.index(result.verdict))
        lines = [f"  {result.verdict:<12} {result.title}: {result.summary}" for result in results]
        unanswered = [each for each in self.questions if not self.conditions.answers.get(each.key)]
        remarks = [*self.notes, *not_run_notes(self.not_run), *(f"{each.text} ({each.key})" for each in unanswered)]
        heading = f"Diagnostics: {self.verdict} ({counted(self.rows, 'row')})"
        return "\n".join([heading, *lines, *(f"- {remark}" for remark in remarks)])

    def _repr_html_(self) -> str:
        from tenure.notebook import report_html

        return report_html("Diagnostics", self.verdict, self.results, [*self.notes, *not_run_notes(self.not_run)])


def run_suite(
    study: Study,
    diagnostics: Sequence[Diagnostic] | None = None,
    on_start: Callable[[Diagnostic], None] | None = None,
) -> SuiteReport:
    """By default, the whole catalogue with its default parameters. Only `Cancelled` stops it once it has begun."""
    chosen = [kind() for kind in DIAGNOSTICS.values()] if diagnostics is None else diagnostics
    results: list[Diagnosis] = []
    try:
        if study.model:
            _try_out(study.model, study.table, any(each.needs != "predictions" for each in chosen))
        study = with_predictions(study)
    except Refused as refusal:
        results.append(_scoring_error(refusal, study.table.rows))
        study = replace(study, model=None)
    refuse_unusable_threshold(study.reference, study.threshold, study.bands)

    not_run, due = {}, []
    for diagnostic in chosen:
        if reason := diagnostic.not_run_because(study):
            not_run[diagnostic.name] = NOT_SCORED if results and reason in (NO_MODEL, NO_PREDICTIONS) else reason
        else:
            due.append(diagnostic)
    for done, diagnostic in enumerate(due):
        if on_start:
            on_start(diagnostic)
        progress = _part_of(study.progress, done, len(due))
        progress(0)
        results.append(diagnostic.evaluate(replace(study, progress=progress)))
    study.progress(1)

    verdict = worst(result.verdict for result in results) if results else "insufficient"
    notes = [] if has_predictions(study.table) else ["There are no predictions, so only the data was judged."]
    notes += limit_notes(study.table)
    notes += unwatched_notes(unwatched_inputs(study.table, study.schema.having("input")))
    notes += DIAGNOSTICS.problems()
    conditions = Conditions.model_construct(
        **{name: getattr(study, name) for name in ("split", "threshold", "seed", "earlier_uses")},
        bands=list(study.bands),
        answers=dict(study.answers),
        parameters={each.key: each.to_stored() for each in chosen},
        method_versions={each.key: each.method_version for each in chosen},
    )
    return SuiteReport(verdict, study.table.rows, results, notes, not_run, conditions)


def diagnose(
    data: Any,
    *,
    model: Any = None,
    threshold: float | None = None,
    bands: Iterable[float] = (),
    training: Any = None,
    validation: Any = None,
    split: Split = "validation",
    rivals: Mapping[str, Any] | None = None,
    earlier_uses: int = 0,
    answers: Mapping[str, str] | None = None,
    diagnostics: Sequence[Diagnostic] | None = None,
    seed: int = 0,
    on_start: Callable[[Diagnostic], None] | None = None,
    schema: Schema | None = None,
    **roles: Any,
) -> SuiteReport:
    """Run every diagnostic that applies to a model.

    Parameters
    ----------
    data : DataFrame or path
        The cases to judge, with their outcomes. Without predictions, `model` makes them.
    model : estimator, Endpoint, Model or path, optional
        A fitted object with `predict_proba`, `decision_function` or `predict`, or a skops or ONNX file. Without one,
        only the diagnostics that need no model run.
    threshold : float, optional
        The model's decision threshold.
    bands : iterable of float, default=()
        Where its risk bands start.
    training : DataFrame or path, optional
        The rows that it was fitted on.
    validation : DataFrame or path, optional
        The rows that it was validated on, where `data` holds others.
    split : {"training", "validation", "test", "external", "production"}, default="validation"
        What the cases in `data` are.
    rivals : dict, optional
        Challengers by name. Each is a model, or its scored cases.
    earlier_uses : int, default=0
        How many other models have been judged on these cases.
    answers : dict of str, optional
        Replies to an earlier report's `questions`, by key.
    diagnostics : list of Diagnostic, optional
        By default, every one with its default limits.
    seed : int, default=0
        For samples, splits and shuffles.
    on_start : callable, optional
        Called with each diagnostic as it begins.
    schema : Schema, optional
        The columns' kinds and roles, in place of `roles`.
    **roles
        The columns' roles, of which `target` is required. `tenure.tables.propose_schema` lists them.

    Returns
    -------
    SuiteReport

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from tenure import diagnose
    >>> from tenure.diagnostics.performance import Performance
    >>> rng = np.random.default_rng(0)
    >>> rows = pd.DataFrame({"p": rng.uniform(size=2000)})
    >>> rows["y"] = rng.binomial(1, rows["p"])
    >>> report = diagnose(rows, target="y", prediction="p", diagnostics=[Performance(least_auc=0.9)])
    >>> report.verdict, round(report.metrics["auc"].value, 1)
    ('fail', 0.8)
    """
    cuts = tuple(sorted(set(map(float, bands))))
    if not all(map(math.isfinite, (*cuts, threshold or 0))):
        raise Refused("The threshold and the cut points between bands must be finite numbers.")
    if split not in get_args(Split):
        raise Refused(f"The split must be one of {', '.join(get_args(Split))}, not {split}.")
    if not (schema.named("target") if schema else roles.get("target")):
        raise Refused("Name the target: a model is judged against the outcomes that it predicts.")
    if schema and roles:
        raise Refused(f"Give either a schema or the columns’ roles, and not {next(iter(roles))} beside a schema.")
    schema = schema or propose_schema(data, **roles)
    table = read_table(data, schema)
    if not table.rows:
        raise Refused("The data has no rows.")
    if _has_two_amounts(table):
        table = read_table(data, schema := settle_schema(data, schema))
    with ExitStack() as opened:
        study = Study(
            table,
            split,
            training=None if training is None else read_table(training, schema),
            validation=None if validation is None else read_table(validation, schema),
            threshold=None if threshold is None else float(threshold),
            bands=cuts,
            model=None if model is None else _model(model, schema, opened, data),
            challengers={name: _challenger(given, schema, opened, data) for name, given in (rivals or {}).items()},
            earlier_uses=earlier_uses,
            answers=answers or {},
            seed=seed,
        )
        report = run_suite(study, diagnostics, on_start)
    return replace(report, notes=[*report.notes, *readings(table), *_unheard(study, report.questions)])


def _has_two_amounts(table: Table) -> bool:
    """Such an outcome is yes or no, though a schema that was built by hand calls it a number."""
    target = table.schema.named("target") or ""
    if table.schema.task != "regression" or not table.has(target):
        return False
    amounts = table.numbers(target)
    return len(np.unique(amounts[~np.isnan(amounts)])) == 2


def _unheard(study: Study, questions: list[Question]) -> Iterator[str]:
    """A mistyped answer must not pass for one that was taken into account."""
    choices = {question.key: question.choices for question in questions}
    for key in study.answers:
        if key not in choices:
            yield one_line(f"The answer to {key} was not used, as no diagnostic asked that.")
        elif choices[key] and study.answer(key) not in choices[key]:
            yield one_line(f"The answer to {key} was not used: it must be {' or '.join(choices[key])}.")


def _model(given: Any, schema: Schema, opened: ExitStack, data: Any) -> Model:
    from tenure.models.endpoint import Endpoint
    from tenure.models.estimator import Estimator
    from tenure.models.isolated import open_model
    from tenure.models.served import Served

    if isinstance(given, str | PathLike):
        return opened.enter_context(open_model(Path(given), schema))
    if isinstance(given, Endpoint):
        return Served(given, schema)
    if isinstance(given, Model):
        return given
    return Estimator(given, schema, as_pandas(data) if isinstance(data, ArrowStream) else None)


def _challenger(given: Any, schema: Schema, opened: ExitStack, data: Any) -> Challenger:
    if _holds_rows(Path(given)) if isinstance(given, str | PathLike) else isinstance(given, ArrowStream):
        return Challenger(table=read_table(given, schema))
    return Challenger(model=_model(given, schema, opened, data))


def _holds_rows(path: Path) -> bool:
    """A skops file is a zip too."""
    return path.suffix.lower() in SUFFIXES or path.is_dir() or (path.is_file() and format_of(path, "") == "parquet")


def _try_out(model: Model, table: Table, is_called: bool) -> None:
    """So that a broken model is one error, and not one for each diagnostic. It may well decline a single row."""
    inputs = model.inputs
    if is_called and table.rows:
        with suppress(Declined):
            model.predict(inputs_of(table.take(np.arange(1)), inputs))


def _part_of(progress: Callable[[float], None], done: int, parts: int) -> Callable[[float], None]:
    return lambda share: progress((done + min(max(share, 0), 1)) / parts)


def _scoring_error(refusal: Refused, rows: int) -> Diagnosis:
    summary = str(refusal) if str(refusal).startswith(NOT_SCORED) else f"{NOT_SCORED} {refusal}"
    signal = Signal(check="scoring", key="scoring", verdict="error", message=summary)
    return Diagnosis(
        verdict="error", summary=summary, signals=[signal], check="scoring", title="Scoring", rows_read=rows
    )
