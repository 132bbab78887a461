"""Reads each column once for all the checks and many periods, and shares the work among the cores.

It only works out ahead what a check would work out when it came to it, so it changes no result.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import call

import numpy as np
import pyarrow as pa

from tenure.checks.base import Check, Reference, Summary, Window
from tenure.schema import Column
from tenure.tables import Table
from tenure.tables.stores import Rows, Values, chosen

# Of columns times periods. Each takes up to 40 kB until its period has been judged.
MOST_HELD = 2_000
# With fewer rows to a period, threads would mostly wait for the interpreter.
LEAST_ROWS_FOR_THREADS = 25_000
# Of all the columns that are being worked on at once. Each row takes about 16 bytes.
MOST_ROWS_IN_HAND = 8_000_000


def surveyed(
    reference: Reference, table: Table, windows: Iterable[Window], checks: Sequence[Check]
) -> Iterator[Window]:
    """The table's periods, or the table whole, in turn. Each comes with what the checks need of its columns."""
    wanted = _wanted(table, checks)
    windows = iter(windows)
    while waiting := deque(islice(windows, max(MOST_HELD // max(len(wanted), 1), 1))):
        part = table
        places = [table.positions_during(each.period) if each.period else None for each in waiting]
        if sum(each.table.rows for each in waiting) < table.rows:
            part = table.take(np.concatenate([rows for rows in places if rows is not None]))
            places = [each.period and part.positions_during(each.period) for each in waiting]
        _survey(reference, part, list(zip(waiting, places, strict=True)), wanted)
        while waiting:
            yield waiting.popleft()


def survey(reference: Reference, window: Window, checks: Sequence[Check]) -> None:
    _survey(reference, window.table, [(window, None)], _wanted(window.table, checks))


def _wanted(table: Table, checks: Sequence[Check]) -> dict[Column, set[Summary]]:
    wanted = defaultdict(set)
    # Of an extract, each check is given other rows than these.
    for check in () if table.census else checks:
        for summary, columns in check.summaries(table.schema).items():
            for column in columns:
                if table.has(column.name):
                    wanted[column].add(summary)
    return wanted


def _survey(
    reference: Reference, table: Table, parts: Sequence[tuple[Window, Rows]], wanted: dict[Column, set[Summary]]
) -> None:
    def tasks() -> Iterator[Callable[[], None]]:
        """Tables and what is learned of the reference serve one thread at a time, so only this one uses them."""
        for column, summaries in wanted.items():
            steps = [
                (rows, window.pending(summaries, reference, column)) for window, rows in parts if window.table.rows
            ]
            if steps := [(rows, pending) for rows, pending in steps if pending]:
                yield partial(summarise, table.values(column.name), steps)

    def summarise(values: Values, steps: Sequence[tuple[Rows, Sequence[Callable[[Values], None]]]]) -> None:
        # What would warn is left to the check, whose result lists its warnings.
        with np.errstate(all="raise", under="ignore"):
            for rows, pending in steps:
                own = chosen(values, rows)
                for step in pending:
                    with suppress(FloatingPointError):
                        step(own)

    # The checks meet the same fault, and each reports it as its own error.
    with suppress(Exception):
        _run(tasks(), _threads(table.rows, len(parts)))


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
