"""The different minimal sets of features that predict well enough.

The outline is that of TIE* (Statnikov, Lytkin, Lemeire and Aliferis 2013): find one minimal set, withhold some of
the features found so far, and look again. Here a set is judged by what a model fitted on it predicts, where the
paper finds Markov boundaries by tests of independence.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

Features = frozenset[str]


def prefixes(order: Sequence[str], start: int = 1) -> Iterator[Features]:
    """The first `start` features, then one more, two more, four more and so on, and lastly all of them."""
    extra = 0
    while start + extra < len(order):
        yield frozenset(order[: start + extra])
        extra = 2 * extra or 1
    if order:
        yield frozenset(order)


def minimal_set(order: Sequence[str], start: int, adequate: Callable[[Features], bool]) -> Features | None:
    """Take features from the front until they are adequate, then drop any that can be spared, last first."""
    found = next(filter(adequate, prefixes(order, start)), None)
    while found:
        before = found
        for name in reversed(order):
            if name in found and len(found) > 1 and adequate(found - {name}):
                found -= {name}
        if found == before:
            break
    return found


def equivalent_sets(
    ranked: Sequence[str], adequate: Callable[[Features], bool], likeness: Callable[[str, str], float]
) -> Iterator[Features]:
    """Each minimal adequate set once. `ranked` is best first, and `likeness` says which stand-ins to try first.

    Any other minimal set lacks a member of a known one, so withholding each member in turn reaches them all,
    provided that more features never predict worse. Nothing is sought where less was withheld in vain.
    """
    found: list[Features] = []
    hopeless: list[Features] = []
    waiting: deque[tuple[Features, list[str], int]] = deque([(frozenset(), list(ranked), 1)])
    seen = set()
    while waiting:
        withheld, order, start = waiting.popleft()
        if withheld in seen or any(smaller <= withheld for smaller in hopeless):
            continue
        seen.add(withheld)
        features = next((known for known in found if not known & withheld), None) or minimal_set(order, start, adequate)
        if features is None:
            hopeless.append(withheld)
            continue
        if features not in found:
            found.append(features)
            yield features
        members = [name for name in ranked if name in features]
        others = [name for name in ranked if name not in features | withheld]
        for member in members:
            kept = [name for name in members if name != member]
            stand_ins = sorted(others, key=lambda other: -likeness(member, other))
            waiting.append((withheld | {member}, kept + stand_ins, len(members)))
