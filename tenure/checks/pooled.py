"""For a check that needs no outcomes: from a period's sums, and those before it, to the parts of its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from tenure.checks.base import Check, Extra, Window, recalled
from tenure.checks.outcomes.telling import breach_told
from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.pooling import YEAR_DAYS, Pool, Stretch, Sums
from tenure.evaluation.weighing import Breach, Look, Weighing
from tenure.evaluation.wording import sentence
from tenure.results import Block, Metric, Result, Signal, Verdict

MOST_DAYS = 2 * YEAR_DAYS
# The key of the sums that begin with the number of cases.
CASES = "cases"


class PoolingCheck(Check):
    """Its sums come from the rows alone, and are all that it reads of the period before."""

    history: ClassVar[int] = 1
    pools: ClassVar[bool] = True

    @property
    def reads(self) -> frozenset[Extra]:
        return frozenset()

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        return recalled(blocks=result.blocks)


@dataclass(frozen=True)
class Evidence:
    weighing: Weighing
    own: Reading
    blocks: list[Block]

    @classmethod
    def of(cls, sums: Sums, window: Window, yearly_rate: float, read: Callable[[Sums], Reading]) -> Self:
        """Goes back until the evidence is ample, and nothing waits for more cases."""
        pool, looks = Pool.of(sums, window.step, window.earlier, MOST_DAYS), list[Look]()
        for stretch in pool.stretches():
            reading = read(stretch.sums)
            looks.append(Look(stretch, None, round(stretch.sums.get(CASES, [0])[0]), reading))
            if reading.is_ample and not reading.unchecked:
                break
        weighing = Weighing.of({None: looks}, window.step, yearly_rate)
        # A fault that has ended is not handed on, or one unlucky period would bring it back.
        kept = weighing.deciding[None] if weighing.has_recovered else looks[-1]
        return cls(weighing, looks[0].reading, pool.carried({}, kept.stretch.periods))

    @property
    def verdict(self) -> Verdict:
        return self.weighing.verdict

    @property
    def stretch(self) -> Stretch:
        """The one that the verdict rests on."""
        return self.weighing.deciding[None].stretch

    @property
    def reading(self) -> Reading:
        return self.weighing.deciding[None].reading

    def detectable(self, comparison: Comparison) -> float:
        return comparison.detectable(self.weighing.alpha(self.weighing.deciding[None], comparison))

    @property
    def metrics(self) -> dict[str, Metric]:
        """The period's own, each with the pooled figure where the verdict rests on that."""
        # Trends and agreements go by periods, and pooled values would count one bad month several times.
        found = self.reading.metrics | self.own.metrics
        for key, figure in self.reading.metrics.items():
            if self.stretch.pooled and figure.value is not None:
                own = self.own.metrics.get(key, Metric(label=figure.label, value=None, reason="Too few cases."))
                found[key] = own.model_copy(update={"pooled": figure.as_interval, "guides": figure.guides})
        return found

    @property
    def periods_needed(self) -> int | None:
        """None where that cannot be told, or is more than can be pooled."""
        if self.verdict != "inconclusive" or self.reading.is_thin or not self.reading.required:
            return None
        return self.weighing.deciding[None].periods_needed(MOST_DAYS / self.weighing.step.days)

    @property
    def outlook(self) -> str:
        """For an inconclusive result."""
        if (needed := self.periods_needed) is None:
            return "More cases are needed to settle it."
        return f"About {self.weighing.step.more(needed)} like this {'is' if needed == 1 else 'are'} needed."

    @property
    def parts(self) -> dict[str, Any]:
        """Those of the result that follow from this alone."""
        return {
            "verdict": self.verdict,
            "metrics": self.metrics,
            "pooled": self.stretch.pooled,
            "periods_used": self.weighing.periods_used,
            "periods_needed": self.periods_needed,
            "unchecked": self.reading.unchecked,
            "blocks": self.blocks,
        }

    def said(self, clause: str) -> str:
        """A sentence that names the periods, if there are several."""
        periods = self.stretch.in_words(self.weighing.step)
        return sentence(f"over {periods}, {clause}" if self.stretch.pooled else clause)

    def signal(self, check: str, breach: Breach, columns: list[str], group: str | None = None) -> Signal:
        message = breach_told(breach, self.weighing.step)
        numbers: dict[str, Any] = {"reference": breach.comparison.expected} | breach.comparison.numbers
        return Signal(check=check, verdict=breach.verdict, columns=columns, group=group, message=message, **numbers)
