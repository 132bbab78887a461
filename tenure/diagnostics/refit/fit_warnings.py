"""Warnings raised while fitting, each of which needs a recorded explanation."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import ClassVar

from tenure.diagnostics.base import Diagnosis, Question
from tenure.diagnostics.concerns import Concern, conclude, rows_bound
from tenure.diagnostics.exhibits import Row
from tenure.diagnostics.refit.base import RefitDiagnostic
from tenure.diagnostics.refit.bench import Bench
from tenure.evaluation.wording import metric
from tenure.formats import counted, one_line
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.stats.estimates import share

LONGEST = 200
WORDS_IN_KEY = 6
# Lists, quotations and numbers, any of which may come from a cell. A list or quotation may have been cut off.
PARTICULARS = re.compile(r"""[\[{](.*[\]}]|.*)|(?<!\w)'.*?('(?!\w)|$)|".*?("|$)|(?<!\w)[-+]?\d([\w.,:+-]*\w)?""")


class FitWarnings(RefitDiagnostic):
    key: ClassVar[str] = "fit_warnings"
    title: ClassVar[str] = "Warnings while fitting"
    purpose: ClassVar[str] = "Whether fitting the pipeline raises warnings that nobody has explained."
    method_version: ClassVar[int] = 3

    most_rows: int = rows_bound(50_000)

    def expected_refits(self, features: int) -> int:
        return self.folds + 1

    def examine(self, bench: Bench) -> Diagnosis:
        # Only fits to the data as it is: neutralised features and reshuffled labels raise warnings of their own.
        fits = [frozenset(bench.on_all_rows().model.warnings), *bench.whole().warnings]
        rare = _rare_values(bench) if any(fits) else []
        texts: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for raised in fits:
            kinds = {key_of(text): text for text in sorted(printable(warning, rare) for warning in raised)}
            texts = kinds | texts
            counts.update(kinds.keys())
        texts = dict(sorted(texts.items()))
        answers = {key: one_line(bench.study.answers.get(key, "")) for key in texts}
        concerns = [
            Concern(
                "warn",
                f"{counts[key]} of {len(fits)} fits raised a warning that needs explaining: “{text}”",
                key="unexplained",
            )
            for key, text in texts.items()
            if not answers[key]
        ]
        rows: list[Row] = [[text, counts[key], "Yes" if answers[key] else "No"] for key, text in texts.items()]
        table = Listing(
            key="warnings", title="Warnings", headers=["Warning", "Fits that raised it", "Explained"], rows=rows
        )
        bars = {"No warning": sum(not raised for raised in fits)}
        bars |= {
            f"{number}: {text.partition(':')[0]}": counts[key] for number, (key, text) in enumerate(texts.items(), 1)
        }
        series = Series(name="Fits", style="bars", x=list(bars), y=list(bars.values()))
        return conclude(
            self.key,
            concerns,
            f"Fitting raised {counted(len(texts), 'kind')} of warning, and an explanation is recorded for each."
            if texts
            else f"None of {len(fits)} fits raised a warning.",
            "Remove the cause, or record why the warning does no harm.",
            metrics={
                "unexplained": Metric(label="Kinds of warning not explained", value=len(concerns), style="count"),
                "fits_warning": metric("Fits that raised one", share(sum(map(bool, fits)), len(fits)), style="share"),
            },
            tables=[table] if rows else [],
            charts=[
                Chart(
                    key="warnings",
                    title="Fits by the warnings that they raised",
                    x_label="",
                    y_label="Fits",
                    x_kind="category",
                    series=[series],
                )
            ],
            questions=[
                Question(key=key, text=f"Fitting raised “{text}” Why, and what does it mean for the model?")
                for key, text in texts.items()
            ],
            notes=["Numbers, lists and quotations in a warning are left out, as they may be data."] if rows else [],
        )


def printable(warning: str, rare_values: Iterable[str]) -> str:
    text = one_line(warning.strip().partition("\n")[0])
    kind, colon, message = text.partition(": ")
    if not colon or not kind.isidentifier():
        kind, message = "Warning", text
    for value in sorted((value for value in rare_values if value in message), key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "…", message)
    return f"{kind}: {PARTICULARS.sub('…', message)[:LONGEST].rstrip(':. ')}."


def key_of(text: str) -> str:
    """The warning's class and first words, which stay the same when its counts and values change."""
    kind, _, message = text.partition(": ")
    words = re.findall(r"[^\W\d_]+", message.casefold())[:WORDS_IN_KEY]
    return f"warning:{kind}:{'-'.join(words)}"[:100]


def _rare_values(bench: Bench) -> list[str]:
    columns = (column.value_counts() for _, column in bench.sample.inputs.items() if column.dtype == object)
    values = [str(value) for counts in columns for value in counts.index[counts < QUOTABLE_ROWS]]
    if not bench.sample.is_regression:
        target = bench.table.levels(str(bench.study.schema.named("target")))
        values += [label for label, rows in zip(target.labels, target.counts(), strict=True) if rows < QUOTABLE_ROWS]
    return list(filter(None, map(one_line, values)))
