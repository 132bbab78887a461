"""What happened to one column, as the rest of a sentence that begins with its name."""

import numpy as np

from tenure.checks.columns.binned import Binned
from tenure.checks.columns.profiles import LevelProfile, NumberProfile
from tenure.checks.columns.references import KnownNumbers, Share
from tenure.checks.columns.wording import share_or_none, told_apart
from tenure.checks.drift.bands import HIGHER, LOWER, band_labels
from tenure.formats import format_share, quoted

WHOLE, IN_SEASON = "in the reference", "at this time of year in the reference"


def level_clause(now: Binned, shift: float, season: KnownNumbers | None = None) -> str:
    profile, moved = now.profile, f"has {'risen' if shift > 0 else 'fallen'}"
    where = IN_SEASON if season else WHOLE
    if not isinstance(profile, NumberProfile):
        return f"{moved} by {abs(shift):.1f} standard deviations from its level {where}"
    known = season or profile.known
    # The median stands still in a column that is mostly one value, or has few.
    by_median = profile.known.distinct > 20 and (profile.median - known.scale.median) * shift > 0
    after, before = told_apart(*((profile.median, known.scale.median) if by_median else (profile.mean, known.mean)))
    return f"{moved}: its {'median' if by_median else 'mean'} is {after}, against {before} {where}"


def spread_clause(now: Binned, widening: float) -> str:
    profile, clause = now.profile, f"is {'more' if widening > 0 else 'less'} spread out than in the reference"
    if not isinstance(profile, NumberProfile):
        return clause
    width = profile.quantiles[19] - profile.quantiles[1]
    if (width - profile.known.bulk) * widening <= 0:
        return clause
    after, before = told_apart(float(width), profile.known.bulk)
    return f"{clause}: the middle 90% of its values span {after}, against {before}"


def missing_clause(share: Share, usual: Share) -> str:
    return _with_shares("is missing", share, usual, WHOLE)


def category_clause(now: Binned, place: int, share: Share, usual: Share, where: str = WHOLE) -> str:
    subject = f"is {quoted(band_labels(now)[place])}" if place < len(now.common) else "holds rare levels"
    return _with_shares(subject, share, usual, where)


def _with_shares(subject: str, share: Share, usual: Share, where: str) -> str:
    return f"{subject} in {format_share(share.value)} of rows, against {share_or_none(usual.value)} {where}"


def new_clause(now: Binned, new: Share) -> str:
    level = "holds levels that the reference never had"
    if isinstance(now.profile, LevelProfile) and now.profile.quotable_new:
        first = quoted(next(iter(now.profile.quotable_new)))
        alone = now.profile.new_levels == 1
        level = f"is {first}, which the reference never had," if alone else f"{level}, such as {first},"
    return f"{level} in {format_share(new.value)} of rows"


def largest_move(now: Binned) -> str:
    """The band or level whose share has changed most."""
    usual, shares = (counts[:-1] / counts[:-1].sum() for counts in (now.before, now.after))
    place = int(np.argmax(np.abs(shares - usual)))
    label, rows = band_labels(now)[place], f"{format_share(shares[place])} of rows"
    if not isinstance(now.known, KnownNumbers):
        where = f"are {quoted(label)}" if place < len(now.common) else "hold rare or new levels"
    elif label in (LOWER, HIGHER):
        return f"{rows} are {label.lower()} than anything in the reference"
    else:
        where = f"are in the band {quoted(label.lower())}"
    return f"{rows} {where}, against {share_or_none(usual[place])} in the reference"
