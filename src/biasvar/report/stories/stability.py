"""How far predictions move with the training set, in words."""

import numpy as np

from biasvar.report.stories.common import opening
from biasvar.report.stories.story import Story, StoryTable
from biasvar.report.wording import capital, counted, like, number, percent, setting
from biasvar.tables.stability_result import FRAGILE, Stability

_ROWS_NAMED = 10
_NEARLY_ALWAYS = 0.9


def of_stability(result: Stability) -> Story:
    rows = counted(len(result.numbers), "new rows" if result.of_new_rows else "rows")
    movement = _movement(result) if _flips(result) else ""
    return Story(
        **opening(result, "Stability"),
        headline=_flips(result) or _movement(result),
        lines=tuple(filter(None, (_fragile(result, rows), _unusual(result), movement, _ranges(result)))),
        table=_least_stable(result),
    )


def subject(result: Stability) -> str:
    """What a prediction is, as a noun phrase."""
    if result.scale == "quantity":
        return f"predicted {setting(result.target)}"
    of_class = "the predicted class" if result.positive_class is None else setting(result.positive_class)
    return f"{result.scale} {'of' if result.scale == 'probability' else 'for'} {of_class}"


def _flips(result: Stability) -> str:
    if result.flip_rate is None:
        return ""
    what = "predicted classes" if result.threshold is None else f"decisions at {result.threshold:,.12g}"
    return f"Another training set of this size would flip {percent(result.flip_rate)} of the {what}."


def _fragile(result: Stability, rows: str) -> str:
    if result.fragile_share is None:
        return ""
    share = percent(result.fragile_share) if result.fragile_share else "none"
    return f"For {share} of the {rows} the chance of a flip is {percent(FRAGILE)} or more."


def _unusual(result: Stability) -> str:
    if "flip" not in result.columns or np.nanmax(result.columns["flip"]) < _NEARLY_ALWAYS:
        return ""
    cause = "" if result.of_new_rows else ", often because it has memorised that row"
    return f"A chance near 100% means that other training sets agree with one another, and this model differs{cause}."


def _movement(result: Stability) -> str:
    if not result.mean_sd:
        return f"The {subject(result)} is the same with every training set that was tried."
    moves = f"From one training set to another, the {subject(result)} typically moves by {number(result.mean_sd)}"
    if not result.prediction_sd:
        return f"{moves}."
    return f"{moves}, against {number(result.prediction_sd)} from one row to another (standard deviations)."


def _ranges(result: Stability) -> str:
    if not result.mean_sd:
        return ""
    median, widest = np.quantile(result.columns["high"] - result.columns["low"], [0.5, 1])
    wide = f"The range that holds nine in ten other training sets is {number(median)} wide"
    return f"{wide}." if median == widest else f"{wide} for the median row, and {number(widest)} at most."


def _least_stable(result: Stability) -> StoryTable | None:
    """By number, and without the predictions, which for some models are the rows' own targets."""
    if not result.mean_sd:
        return None
    sds, flips = result.columns["sd"], result.columns.get("flip")
    first = np.lexsort((-sds,) if flips is None else (-sds, -flips))[:_ROWS_NAMED]
    form = like(float(sds[first].max()), 3)
    cells = {capital(result.numbering): map(str, result.numbers[first]), "Moves by (SD)": map(form, sds[first])}
    if flips is not None:
        cells["Chance of a flip"] = map(percent, flips[first])
    return StoryTable("The least stable rows", tuple(cells), tuple(zip(*cells.values(), strict=True)))
