"""Drift on real series, whose periods differ: lasting moves found, and ordinary periods left alone.

Usage: python -m benchmarks.lasting_drift. References of two lengths are taken all along each series. What counts as a
move is measured on the raw values, by rules that the check does not use.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.shared import SHARED
from tenure import Baseline
from tenure.checks.drift import Drift
from tenure.periods import Unit
from tenure_site.demo.flights import flight_delay

KINDS = ("level left", "spread left", "share left", "level step", "spread step", "share step", "ordinary")
FOLLOWED = 8


@dataclass(frozen=True)
class Series:
    name: str
    # The time is in `when`.
    rows: pd.DataFrame
    unit: Unit
    lengths: tuple[int, ...]
    stride: int


def real_series() -> Iterator[Series]:
    bikes = pd.read_csv(SHARED / "data/drift/bike_hour.csv")
    bikes["when"] = pd.to_datetime(bikes.dteday) + pd.to_timedelta(bikes.hr, unit="h")
    bikes["weather"] = bikes.weathersit.map({1: "clear", 2: "mist", 3: "wet", 4: "wet"})
    bikes["busy"] = np.where(bikes.casual > 30, "yes", "no")
    columns = ["when", "atemp", "hum", "windspeed", "casual", "registered", "weather", "busy"]
    yield Series("Bike hire", bikes[columns], "week", (9, 26), 5)

    trained = flight_delay()
    flights = pd.concat([trained.training, trained.reference, trained.later]).rename(columns={"departure": "when"})
    flights = flights.sample(frac=0.15, random_state=0).astype({"carrier": str, "origin": str})
    flights["frost"] = np.where(flights.temp <= 40, "yes", "no")
    columns = ["when", "temp", "humid", "wind_speed", "distance", "risk", "carrier", "origin", "frost"]
    yield Series("Flights", flights[columns], "week", (9, 20), 4)

    sales = pd.read_csv(SHARED / "data/forecast/texas_sales.csv", parse_dates=["when"])
    sales["trend"] = np.where(sales.growth > 1, "up", "down")
    yield Series("House sales", sales[["when", "growth", "sales", "trend"]], "month", (12, 36), 6)

    bank = pd.read_csv(SHARED / "data/drift/bank_additional_full.csv").sample(frac=1, random_state=0)
    bank = bank.groupby("period").head(600).assign(when=lambda rows: pd.to_datetime(rows.period))
    columns = ["when", "age", "duration", "campaign", "euribor3m", "job", "default", "contact", "poutcome", "y"]
    yield Series("Bank calls", bank[columns], "month", (6, 10), 2)


def named(baseline: Baseline, rows: pd.DataFrame, unit: Unit) -> dict[object, set[str]]:
    results = baseline.check(rows, unit, [Drift()]).results
    return {
        each.period: {name for signal in each.signals if signal.verdict == "warn" for name in signal.columns}
        for each in results
    }


def departures(before: pd.DataFrame, after: pd.DataFrame, name: str) -> Iterator[tuple[str, pd.Series]]:
    """For each later period: 1 if it lies well above every period of the reference, -1 if well below, and else 0."""

    def side(seen: pd.Series, now: pd.Series, margin: float) -> pd.Series:
        return (now > seen.max() + margin).astype(int) - (now < seen.min() - margin)

    if not pd.api.types.is_numeric_dtype(before[name]):
        for level in before[name].unique():
            shares = ((rows[name] == level).groupby(rows.index).mean() for rows in (before, after))
            yield "share left", side(*shares, 0.2)
        return
    seen, now = (rows[name].groupby(rows.index) for rows in (before, after))
    yield "level left", side(seen.mean(), now.mean(), before[name].std() / 2)
    widths = (np.log(each.quantile(0.9) - each.quantile(0.1) + 1e-9) for each in (seen, now))
    yield "spread left", side(*widths, np.log(1.5))


def steps(values: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """A shift of 1.5 SD, twice the spread, and half of the rows moved to the second commonest level."""
    if pd.api.types.is_numeric_dtype(values):
        yield "level step", values + 1.5 * values.std()
        yield "spread step", 2 * values - values.median()
    elif values.nunique() > 1:
        yield "share step", values.where(np.arange(len(values)) % 2 == 0, values.value_counts().index[1])


def trials(series: Series, length: int) -> Iterator[tuple[str, bool]]:
    rows = series.rows.set_index(series.rows.when.dt.to_period(series.unit[0].upper()).dt.start_time.dt.date.to_numpy())
    periods, columns = sorted(set(rows.index))[1:-1], rows.columns.drop("when")
    for start in range(0, len(periods) - length - FOLLOWED, series.stride):
        later = periods[start + length :][:FOLLOWED]
        before, after = rows.loc[periods[start : start + length]], rows.loc[later]
        baseline = Baseline.fit(before.reset_index(drop=True), time="when")
        alarms = named(baseline, after.reset_index(drop=True), series.unit)
        for name in columns:
            for kind, sides in departures(before, after, name):
                lasting = sides.index[(sides != 0) & (sides == sides.shift())]
                yield from ((kind, name in alarms[period]) for period in lasting)
            for kind, values in steps(after.loc[later[:2], name]):
                stepped = after.loc[later[:2]].assign(**{name: values.to_numpy()}).reset_index(drop=True)
                yield kind, any(name in names for names in named(baseline, stepped, series.unit).values())
    for start in range(0, len(periods) - length * 3 // 2, series.stride):
        block = periods[start : start + length * 3 // 2]
        baseline = Baseline.fit(rows.loc[block].drop(block[1::3]).reset_index(drop=True), time="when")
        alarms = named(baseline, rows.loc[block[1::3]].reset_index(drop=True), series.unit)
        yield from (("ordinary", bool(names)) for names in alarms.values())


def main() -> None:
    print(f"{'':<12}{'periods':>8}", *(f"{kind:>12}" for kind in KINDS))
    for series in real_series():
        for length in series.lengths:
            found = defaultdict(list)
            for kind, alarmed in trials(series, length):
                found[kind].append(alarmed)
            cells = (f"{np.mean(found[kind]):.0%} of {len(found[kind])}" if found[kind] else "" for kind in KINDS)
            print(f"{series.name:<12}{length:>8}", *(f"{cell:>12}" for cell in cells))


if __name__ == "__main__":
    main()
