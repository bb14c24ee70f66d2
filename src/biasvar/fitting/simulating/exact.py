"""The terms in closed form, for a fit that is linear in y on a fixed design."""

from dataclasses import dataclass

import numpy as np

from biasvar.fitting.measuring import cost_of, portable
from biasvar.fitting.session import Session
from biasvar.fitting.simulating.experiment import Experiment, Outcome
from biasvar.fitting.simulating.smoothing import FixedDesign, groups
from biasvar.stats.arrays import Array
from biasvar.stats.smoother import Smoother
from biasvar.stats.tally import Split


def exact(session: Session, n: int) -> Outcome:
    experiment: Experiment = session.shared
    sites = experiment.sites
    # The means need no sampling, but single fits, and the quantiles over them, do.
    repeats = min(max(50_000 // n, 100), 1000)
    tasks = [_ClosedForms(n, positions, repeats) for positions in groups(experiment, n)]
    forms = [form for part in session.run(tasks, f"Solving at n = {n:,}") for form in part]
    errors = [form for form in forms if isinstance(form, Exception)]
    blank = _Form.blank(experiment, repeats)
    average, variance, e_in, dof, lines, fits = (
        np.array([getattr(blank if isinstance(form, Exception) else form, name) for form in forms])
        for name in ("average", "variance", "e_in", "dof", "lines", "fits")
    )
    lines[:, 1] += sites.target.noise @ sites.target.weights
    split = Split(average[..., None], (average - sites.target.truth[:, 0]) ** 2, variance)
    return Outcome(
        terms=split.terms(sites.target, e_in),
        split=split.at(sites.shown),
        dof=dof,
        lines=np.moveaxis(lines, 0, -1),
        fits=fits.swapaxes(0, 1)[..., None],
        heavy=np.zeros(len(forms), dtype=bool),
        repeats=0,
        failed=np.isnan(dof).astype(int),
        error=errors[0] if errors else None,
        clipped=np.zeros(len(forms)),
    )


@dataclass(frozen=True, eq=False)
class _Form:
    """One value's closed form, and its first single fits."""

    average: Array
    variance: Array
    e_in: float
    dof: float
    lines: Array
    fits: Array

    @classmethod
    def blank(cls, experiment: Experiment, repeats: int) -> "_Form":
        unknown = np.full(len(experiment.sites), np.nan)
        fits = np.full((experiment.single_fits, len(experiment.sites.shown)), np.nan)
        return cls(unknown, unknown, np.nan, np.nan, np.full((2, repeats), np.nan), fits)

    @classmethod
    def of(cls, smoother: Smoother, design: FixedDesign) -> "_Form":
        sample, e_in = design.sample(smoother, design.experiment.single_fits), smoother.expected_e_in(design.variances)
        return cls(smoother.average, smoother.variance, e_in, smoother.dof, sample.lines, sample.fits)


@dataclass(frozen=True)
class _ClosedForms:
    n: int
    positions: range
    repeats: int

    @property
    def cost(self) -> float:
        return cost_of(self.n, len(self.positions))

    def __call__(self, experiment: Experiment) -> list[_Form | Exception]:
        design = FixedDesign(experiment, experiment.trials(self.n, range(self.repeats)))
        return [
            portable(smoother) if isinstance(smoother, Exception) else _Form.of(smoother, design)
            for smoother in design.smoothers(self.positions)
        ]
