"""The story of a simulation of statistics."""

import numpy as np

from biasvar.core.estimate import student
from biasvar.report.stories.common import findings_of
from biasvar.report.stories.story import Story, StoryTable
from biasvar.report.wording import MISSING, count, counted, like, listing, number, percent, setting
from biasvar.simulation.statistic.result import StatisticSimulation

_BIAS_LEVEL = 0.99
_ROUND_OFF = 1e-12


def of_statistic(study: StatisticSimulation) -> Story:
    sizes = count(study.sizes[0]) + f" to {count(study.sizes[-1])}" * (len(study.sizes) > 1)
    others = [setting(name) for name in study.tied if name != study.best]
    return Story(
        title=f"Estimating {setting(study.truth)} from samples of {study.distribution}",
        facts=(f"n = {sizes}", counted(study.repeats, "samples")),
        **findings_of(study.findings),
        label=f"Best: {setting(study.best)}" * (len(study.names) > 1),
        headline=on_best(study),
        lines=(*[f"It is statistically tied with {listing(others)}."] * bool(others), on_bias(study)),
        table=_table(study),
    )


def on_best(study: StatisticSimulation) -> str:
    mse, variance = (study[column][-1, study.names.index(study.best)] for column in ("mse", "variance"))
    least = "the least mean squared error," if len(study.names) > 1 else "a mean squared error of"
    split = f", of which {percent(variance / mse)} is variance" if mse > 0 else ""
    return f"At n = {count(study.sizes[-1])}, {setting(study.best)} has {least} {number(mse)}{split}."


def on_bias(study: StatisticSimulation) -> str:
    margin = student(study.repeats, _BIAS_LEVEL) * study["bias_se"][-1] + _ROUND_OFF * abs(study.truth)
    sides = {
        word: [setting(study.names[at]) for at in np.flatnonzero(sign * study["bias"][-1] > margin)]
        for word, sign in (("low", -1), ("high", 1))
    }
    biased = [f"Too {word} on average: {listing(names)}." for word, names in sides.items() if names]
    return " ".join(biased) or "No bias stands out from the sampling error."


def _table(study: StatisticSimulation) -> StoryTable:
    positive = study["mse"][study["mse"] > 0]
    scale = positive.min() if positive.size else 1
    plain, squared = like(np.sqrt(scale), 3), like(scale, 3)
    figures = [("Bias", "bias", plain), ("± s.e.", "bias_se", plain), ("Variance", "variance", squared)]
    figures += [("MSE", "mse", squared), ("± s.e.", "mse_se", squared)]
    if study["heavy_tails"].any():
        figures += [("5%", "q05", number), ("Median", "median", number), ("95%", "q95", number)]
    keys = [("n", [count(n) for n in study.sizes for _ in study.names])] * (len(study.sizes) > 1)
    keys += [("Statistic", list(map(setting, study.names)) * len(study.sizes))]
    cells = [(label, [MISSING if np.isnan(x) else form(x) for x in study[name].flat]) for label, name, form in figures]
    header, columns = zip(*keys, *cells, strict=True)
    best = (len(study.sizes) - 1) * len(study.names) + study.names.index(study.best)
    title = "Mean squared error (MSE) is bias² + variance"
    return StoryTable(title, header, tuple(zip(*columns, strict=True)), (best,), tuple(range(len(keys))))
