"""From a result to its story."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from biasvar.core.result import Result
from biasvar.report.escaping import one_line
from biasvar.report.stories import comparison, curves, diagnosis, grids, parts, selections, simulations, statistics
from biasvar.report.stories.baseline import baseline_sentences
from biasvar.report.stories.stability import of_stability
from biasvar.report.stories.story import Story, reworded
from biasvar.tables.result import DataResult

_TELLERS: dict[str, Callable[[Any], Story]] = {
    "comparison": comparison.of_comparison,
    "decomposition": parts.of_decomposition,
    "diagnosis": diagnosis.of_diagnosis,
    "learning_curve": curves.of_learning,
    "selection": selections.of_selection,
    "simulation": simulations.of_simulation,
    "stability": of_stability,
    "statistic": statistics.of_statistic,
    "validation_curve": curves.of_validation,
    "validation_grid": grids.of_grid,
}


def story_of(result: Result) -> Story:
    story = _TELLERS[result.kind](result)
    if isinstance(result, DataResult) and result.baseline:
        story = replace(story, since_baseline=baseline_sentences(result.baseline))
    return reworded(story, one_line)
