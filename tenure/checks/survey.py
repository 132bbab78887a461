"""Reads each column once for all the checks and many periods, and shares the work among the cores.

It only works out ahead what a check would work out when it came to it, so it changes no result.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice, pairwise
from operator import call

import numpy as np
import pyarrow as pa

from tenure.checks.base import Check, Reference, Summary, Window
from tenure.schema import Column
from tenure.tables import Levels, Table
from tenure.tables.stores import Values, chosen

# Of columns times periods. Each takes up to 40 kB until its period has been judged.
MOST_HELD = 2_000
# With fewer rows to a period, threads would mostly wait for the interpreter.
LEAST_ROWS_FOR_THREADS = 25_000
# Of all the columns that are being worked on at once. Each row takes about 16 bytes.
MOST_ROWS_IN_HAND = 24_000_000


def surveyed(
    reference: Reference, table: Table, windows: Iterable[Window], checks: Sequence[Check]
) -> Iterator[Window]:
    """The table's periods, or the table whole, in turn. Each comes with what the checks need of its columns."""
    wanted = _wanted(table, checks)
    windows = iter(windows)
    while waiting := deque(islice(windows, max(MOST_HELD // max(len(wanted), 1), 1))):
        _survey(reference, _reader(table, waiting), waiting, wanted)
        while waiting:
            yield waiting.popleft()


def survey(reference: Reference, window: Window, checks: Sequence[Check]) -> None:
    _survey(reference, window.table.values, [window], _wanted(window.table, checks))


def _wanted(table: Table, checks: Sequence[Check]) -> dict[Column, set[Summary]]:
    wanted = defaultdict(set)
    # Of an extract, each check is given other rows than these.
    for check in () if table.census else checks:
        for summary, columns in check.summaries(table.schema).items():
            for column in columns:
                if table.has(column.name):
                    wanted[column].add(summary)
    return wanted


def _reader(table: Table, windows: Sequence[Window]) -> Callable[[str], Values]:
    """Of a column's values in these windows, one after another."""
    if not (periods := [window.period for window in windows if window.period]):
        return table.values
    rows = np.concatenate([table.positions_during(period) for period in periods])
    if len(rows) < table.rows:
        return table.take(rows).values
    if (rows[:-1] < rows[1:]).all():
        return table.values
    places = _dealt(np.arange(len(rows)), rows)

    def read(name: str) -> Values:
        values = table.values(name)
        if isinstance(values, Levels):
            return Levels(_dealt(values.codes, places), values.dictionary)
        return _dealt(values, places)

    return read


def _dealt(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Dealing rows out to their periods passes over them once. Picking out each period's would do so every time."""
    dealt = np.empty_like(values)
    dealt[places] = values
    return dealt


def _survey(
    reference: Reference, read: Callable[[str], Values], windows: Sequence[Window], wanted: dict[Column, set[Summary]]
) -> None:
    edges = list(accumulate((window.table.rows for window in windows), initial=0))
    parts = [(window, slice(*ends)) for window, ends in zip(windows, pairwise(edges), strict=True) if window.table.rows]

    def tasks() -> Iterator[Callable[[], None]]:
        """Tables and what is learned of the reference serve one thread at a time, so only this one uses them."""
        for column, summaries in wanted.items():
            steps = [(rows, window.pending(summaries, reference, column)) for window, rows in parts]
            if steps := [(rows, pending) for rows, pending in steps if pending]:
                yield partial(summarise, read(column.name), steps)

    def summarise(values: Values, steps: Sequence[tuple[slice, Sequence[Callable[[Values], None]]]]) -> None:
        # What would warn is left to the check, whose result lists its warnings.
        with np.errstate(all="raise", under="ignore"):
            for rows, pending in steps:
                own = chosen(values, rows)
                for step in pending:
                    with suppress(FloatingPointError):
                        step(own)

    # The checks meet the same fault, and each reports it as its own error.
    with suppress(Exception):
        _run(tasks(), _threads(edges[-1], len(parts)))


def _threads(rows: int, periods: int) -> int:
    """Arrow's count obeys OMP_NUM_THREADS, and joblib's the affinity and a container's quota."""
    most = min(pa.cpu_count(), MOST_ROWS_IN_HAND // max(rows, 1))
    if most < 2 or rows < periods * LEAST_ROWS_FOR_THREADS:
        return 1
    from joblib import cpu_count

    return min(most, cpu_count())


def _run(tasks: Iterable[Callable[[], None]], threads: int) -> None:
    """Takes a task only when a thread is about to be free, since each holds a column."""
    if threads == 1:
        # Unlike a loop's variable, this lets go of one column before the next is read.
        deque(map(call, tasks), maxlen=0)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[None]] = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > threads:
                running.popleft().result()
