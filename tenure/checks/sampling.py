"""What a result says of itself when its rows stayed in a warehouse."""

from tenure.formats import counted, listed
from tenure.results import Result, Sampled

EXACT = {
    "rows": "the number of rows",
    "missing": "missing values",
    "invalid": "infinities",
    "extremes": "extremes",
    "range": "values out of range",
    "levels": "levels",
    "repeated_ids": "ids repeated within a day",
}


def as_sampled(result: Result, sampled: Sampled, rows: int) -> Result:
    """`rows` are all those that the sample stands for. Notices and reports quote only the summary."""
    everything = counted(rows, "row")
    how = "weighted, since rare outcomes and small groups were kept" if sampled.is_weighted else "drawn evenly"
    summary = result.summary
    if sampled.rows == rows:
        note = f"All {everything} were copied from the warehouse and judged."
    elif sampled.exact:
        exact = listed([EXACT[key] for key in sampled.exact], len(EXACT))
        note = f"Exact, from all {everything}: {exact}. The rest is from a sample of {sampled.rows:,}, {how}."
        summary += f" Judged by exact counts and a sample of {counted(sampled.rows, 'row')}."
    else:
        note = f"Sampled: the figures are from {sampled.rows:,} of {everything}, {how}."
        summary += f" Judged by a sample of {sampled.rows:,} of {everything}."
    return result.model_copy(update={"sampled": sampled, "summary": summary, "notes": [note, *result.notes]})
