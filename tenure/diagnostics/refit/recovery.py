"""Whether the pipeline can find a signal that is known to be there."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit import features
from tenure.diagnostics.refit.base import RefitDiagnostic
from tenure.diagnostics.refit.bench import ALPHA, BEYOND_CHANCE, Bench
from tenure.evaluation.columns import lacks_adjustable_inputs
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric, told
from tenure.formats import counted, format_share, listed
from tenure.results import Listing, Verdict
from tenure.stats.estimates import Estimate
from tenure.stats.held_out import Score
from tenure.stats.influence import symmetric
from tenure.stats.refit_stability import movement

# Against a signal of 1, which then explains four fifths of the variance.
NOISE = 0.5
# In standard deviations. Further out, a few rows would carry the whole signal.
REACH = 3
# A feature that is nearly constant cannot carry a signal.
LEAST_VARIED = 0.1
MOST_PROBED, PROBE_ROWS = 40, 200


@dataclass(frozen=True, eq=False)
class Simulation:
    planted: list[str]
    found: Score
    possible: Score


class Recovery(RefitDiagnostic):
    key: ClassVar[str] = "recovery"
    title: ClassVar[str] = "Recovery of a known signal"
    purpose: ClassVar[str] = "Whether the pipeline finds a simple signal that is planted in its own inputs."

    simulations: int = Field(default=5, ge=1, le=100, title="Simulations", description="Each plants another signal.")
    planted: int = Field(default=2, ge=1, le=20, title="Features in a signal", description="They count equally.")
    least_recovered: float = Field(
        default=0.6,
        gt=0,
        le=1,
        title="Least share recovered",
        description="Of the skill that the true formula has. Recovering less warns.",
    )
    broken_below: float = Field(
        default=0.2, ge=0, le=1, title="Share that fails", description="Recovering less than this fails."
    )

    def unsuited(self, study: Study) -> str | None:
        return super().unsuited(study) or lacks_adjustable_inputs(study)

    def expected_refits(self, features: int) -> int:
        return self.simulations * self.folds + 1

    def examine(self, bench: Bench) -> Diagnosis:
        sample, random = bench.sample, bench.study.random("recovery")
        names = _carriers(bench)
        if not names:
            return Diagnosis(verdict="insufficient", summary="No input varies enough to carry a simulated signal.")
        order = np.resize(random.permutation(names), (self.simulations, min(self.planted, len(names))))
        simulations = [_simulation(bench, planted.tolist(), random) for planted in order]
        recovered = _recovered(bench, simulations)
        message = (
            f"On {counted(len(simulations), 'simulated outcome')} with a simple known signal, the pipeline recovers "
            f"{told(recovered, 'share')} of the skill that the true formula has"
        )
        labels = [f"{number}: {listed(simulation.planted)}" for number, simulation in enumerate(simulations, 1)]
        shares = {label: _recovered(bench, [simulation]) for label, simulation in zip(labels, simulations, strict=True)}
        worst, least = min(zip(simulations, shares.values(), strict=True), key=lambda pair: _at_most(pair[1]))
        concerns = []
        if _at_most(recovered) < self.least_recovered:
            verdict: Verdict = "fail" if _at_most(recovered) < self.broken_below else "warn"
            concerns.append(
                Concern(
                    verdict,
                    f"{message}; it should recover {format_share(self.least_recovered)}.",
                    key="recovered",
                    figure=recovered,
                    limit=self.least_recovered,
                )
            )
        elif _at_most(least) < self.least_recovered:
            missed = f"{message}, but only {told(least, 'share')} when the signal is in {listed(worst.planted)}."
            concerns.append(
                Concern(
                    "warn", missed, columns=worst.planted, key="missed_signal", figure=least, limit=self.least_recovered
                )
            )
        rows = [
            [
                label,
                simulation.possible.value,
                *cells(bench.estimate(simulation.found)),
                format_share(shares[label].value),
            ]
            for label, simulation in zip(labels, simulations, strict=True)
        ]
        measure = sample.measure
        headers = ["Signal in", f"True formula's {measure}", f"Pipeline's {measure}", "95% interval", "Recovered"]
        guide = ("Limit", self.least_recovered)
        return conclude(
            self.key,
            concerns,
            f"{message}.",
            "Look for a step that discards or scrambles features, features on very different scales, or a penalty "
            "so strong that nothing is learned. The table shows which features' signals were missed.",
            Assurance(
                "recovered",
                recovered,
                self.least_recovered,
                "recovering only {}",
                1,
                self.broken_below,
                "share",
                ALPHA,
                surely=True,
                paired=bench.balanced_units / 2,
            ),
            metrics={"recovered": metric("Share of the signal recovered", recovered, style="share")},
            tables=[Listing(key="signals", title="Simulated signals", headers=headers, rows=rows)],
            charts=[
                comparison_chart("Simulated signals", "Signal in", "Share recovered", shares, guide, key="signals")
            ],
            notes=["The inputs are the real ones. Each outcome is a sum of a few of them, plus noise."],
        )


def _at_most(recovered: Estimate) -> float:
    return recovered.value + BEYOND_CHANCE * recovered.error


def _carriers(bench: Bench) -> list[str]:
    """Numbers and categories that vary. A model is not expected to find a straight line in text or times."""
    inputs, schema = bench.sample.inputs, bench.study.schema
    names = [name for name in bench.candidates(MOST_PROBED) if schema.column(name).kind in ("number", "category")]
    commonest = {name: np.unique(features.as_numbers(inputs[[name]]), return_counts=True)[1].max() for name in names}
    varied = [name for name in names if commonest[name] <= (1 - LEAST_VARIED) * len(inputs)]
    return _heeded(bench, varied) or varied


def _heeded(bench: Bench, names: list[str]) -> list[str]:
    """Those that move the fit's predictions, since a pipeline may leave out some of its inputs by design."""
    import pandas as pd

    inputs = bench.sample.inputs
    rows = inputs.iloc[bench.study.random("probe").permutation(len(inputs))[:PROBE_ROWS]]
    probes = [rows, *(features.neutralised(rows, [name], bench.typical) for name in names)]
    plain, *others = np.split(bench.on_all_rows().predict(pd.concat(probes, ignore_index=True)), len(probes))
    return [name for name, other in zip(names, others, strict=True) if movement(plain, other) > 1e-6]


def _simulation(bench: Bench, planted: list[str], random: np.random.Generator) -> Simulation:
    sample = bench.sample
    columns = features.standardised(features.as_numbers(sample.inputs[planted])).clip(-REACH, REACH)
    # Signs agree with the first feature's, or two alike would cancel and leave no signal.
    signal = features.standardised(columns @ np.where(columns.T @ columns[:, 0] < 0, -1, 1))
    latent = signal + NOISE * random.normal(size=len(sample))
    if sample.is_regression:
        # Within the real outcomes' range, since a pipeline may take their logarithm.
        low, scale = sample.outcomes.min(), np.ptp(sample.outcomes) / np.ptp(latent)
        outcomes, truth = (low + scale * (values - latent.min()) for values in (latent, signal))
    else:
        # Classes keep their real shares, and only their order along the signal is invented.
        outcomes = np.sort(sample.outcomes)[np.argsort(np.argsort(latent))]
        below = np.cumsum(np.bincount(outcomes, minlength=len(bench.study.schema.classes)))[:-1]
        cuts = np.concatenate([[-np.inf], np.append(np.sort(latent), np.inf)[below], [np.inf]])
        truth = np.diff(ndtr((cuts - signal[:, None]) / NOISE)) if bench.study.schema.task == "multiclass" else signal
    return Simulation(planted, bench.validate(outcomes=outcomes).score, sample.score(truth, bench.folds, outcomes))


def _recovered(bench: Bench, simulations: list[Simulation]) -> Estimate:
    """Skill found over skill possible, with the interval of a ratio (the delta method)."""
    chance_level = bench.sample.chance_level
    possible = max(sum(simulation.possible.value - chance_level for simulation in simulations), 1e-9)
    ratio = sum(simulation.found.value - chance_level for simulation in simulations) / possible
    influences = (
        np.sum(
            [simulation.found.influences - ratio * simulation.possible.influences for simulation in simulations], axis=0
        )
        / possible
    )
    return symmetric(Score(ratio, influences), bench.sample.units)
