"""Prints what `benchmarks.year` measured."""

import json
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

PDFS = ("run-pdfs", "month-pdfs")
VERIFICATION = "verify-ledger"
READING = "upload outcomes"
# A day's cost is the mean of so many around it, which hold one month's end.
WINDOW = 30


class Life:
    def __init__(self, figures: Path) -> None:
        measured = json.loads(figures.read_text())
        self.days: list[dict[str, Any]] = measured["days"]
        self.bytes: dict[str, float] = measured["bytes"]
        self.notices: list[dict[str, Any]] = measured["notices"]
        self.verdicts: dict[str, int] = measured["verdicts"]
        if samples := [day for day in self.days if day.get("pdfs_sampled")]:
            self.fill_in_from(samples)

    def fill_in_from(self, samples: list[dict[str, Any]]) -> None:
        """Each result gets a PDF at the cost of those sampled nearest, and the ledger is verified daily."""
        numbers = [day["day"] for day in samples]
        per_pdf = [day["seconds"]["run-pdfs"] / day["pdfs_sampled"] for day in samples]
        verifying = [day["seconds"].get(VERIFICATION, 0) for day in samples]
        drawn = sum(day["pdfs_sampled"] for day in samples)
        for day in self.days:
            day["seconds"]["run-pdfs"] = day["results"] * np.interp(day["day"], numbers, per_pdf)
            day["seconds"][VERIFICATION] = np.interp(day["day"], numbers, verifying)
        self.bytes["store"] += (sum(day["results"] for day in self.days) - drawn) * self.bytes["run_pdfs"] / drawn

    def cpu(self, first: int = 1, last: int | None = None, without: tuple[str, ...] = ()) -> float:
        days = self.days[max(first, 1) - 1 : last]
        return mean(sum(seconds for part, seconds in day["seconds"].items() if part not in without) for day in days)

    def around(self, day: int, without: tuple[str, ...] = ()) -> float:
        last = min(day + WINDOW // 2, len(self.days))
        return self.cpu(last - WINDOW + 1, last, without)

    def rows(self) -> dict[str, str]:
        count = len(self.days)
        early, late = (self.around(day, (READING,)) for day in (60, count))
        parts: Counter[str] = Counter()
        for day in self.days:
            parts.update(day["seconds"])
        return {
            "Days lived": str(count),
            "CPU seconds a day, all told": f"{self.cpu():.3f}",
            **{f"  {part}": f"{seconds / count:.3f}" for part, seconds in parts.most_common()},
            "Around day 60, less uploading outcomes": f"{early:.3f}",
            "In the last 30 days, less that": f"{late:.3f}",
            "  as a multiple of day 60": f"{late / early:.2f}",
            "Uploading outcomes in the last 30 days": f"{self.around(count) - late:.3f}",
            "Results a day": f"{mean(day['results'] for day in self.days):.1f}",
            "  on the busiest day": str(max(day["results"] for day in self.days)),
            "Ledger entries a day": f"{mean(day['entries'] for day in self.days):.1f}",
            "MB a day beyond the rows": f"{(self.bytes['database'] + self.bytes['store']) / count / 1e6:.3f}",
            "  in the database": f"{self.bytes['database'] / count / 1e6:.3f}",
            "  in the store": f"{self.bytes['store'] / count / 1e6:.3f}",
            "MB a day of its own rows": f"{self.bytes['rows'] / count / 1e6:.3f}",
            "Notices": str(len(self.notices)),
        }


def report(way: str, checkout: Path, release: Path | None) -> None:
    ours = Life(checkout)
    theirs = Life(release) if release else None
    columns = [life.rows() for life in (ours, theirs) if life]
    names = list(columns[0])
    # Kinds of job that only the release has go after this checkout's.
    after_jobs = names.index("Around day 60, less uploading outcomes")
    names[after_jobs:after_jobs] = [name for name in columns[-1] if name not in names]
    print(f"\n{f'Outcomes: {way}':44}{'checkout':>10}{'release' if theirs else '':>10}")
    for name in names:
        print(f"{name:44}" + "".join(f"{column.get(name, ''):>10}" for column in columns))
    if theirs:
        days = len(theirs.days)
        print(f"Over days 1 to {days}, a day's CPU as a share of the release's:")
        for what, without in (("all told", ()), ("less verification", (VERIFICATION,)), ("less PDFs", PDFS)):
            new, old = ours.cpu(1, days, without), theirs.cpu(1, days, without)
            print(f"  {what}: {new / old:.3f} ({new:.3f} against {old:.3f} seconds)")
        print("The release's notices:")
        for title, count in Counter(notice["title"] for notice in theirs.notices).most_common(8):
            print(f"  {count} x {title}")
    print(f"Current verdicts at the end: {ours.verdicts}")
    print("This checkout's notices:" if ours.notices else "This checkout sent no notice.")
    for notice in ours.notices:
        print(f"  Day {notice['day']}, to the {notice['to']}: {notice['title']}. {' '.join(notice['body'].split())}")
