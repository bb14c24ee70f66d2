"""Bars: one model's terms, models side by side, and advice by its gain."""

from matplotlib.axes import Axes

from biasvar.report import palette
from biasvar.report.escaping import one_line
from biasvar.report.plots.bar_rows import (
    error_and_terms,
    fit_axis,
    name_rows,
    readable,
    stack,
    stack_cut_short,
    whisker,
)
from biasvar.report.plots.canvas import halo
from biasvar.report.stories.advice import parted
from biasvar.report.stories.comparison import Standings
from biasvar.report.stories.parts import part_words, terms_of
from biasvar.report.stories.scores import Score
from biasvar.report.wording import capital, distinct_names, like, number, percent, shortened
from biasvar.tables.comparison_result import Comparison
from biasvar.tables.decomposition_result import Decomposition
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import FIX

_LONGEST_NAME, _LONGEST_ACTION = 22, 60
_BEYOND = 1.3
"""A bar that is too long for the axis ends at this multiple of the longest of the others."""
_STACKED = ("noise", "bias-beyond", "bias", "variance")
"""From the base up. The first two are about the same for all models, so the others start level."""


def one_model(ax: Axes, result: Decomposition | Diagnosis) -> str:
    result = result.decomposition if isinstance(result, Diagnosis) else result
    error_and_terms(ax, result.error, terms_of(result), capital(result.loss_label), part_words)
    return ""


def models(ax: Axes, comparison: Comparison) -> str:
    splits = Standings(comparison).splits
    best = splits[comparison.best]
    name_rows(ax, distinct_names(splits, _LONGEST_NAME), capital(best.loss_label))
    shown = readable([split.error for split in splits.values()])
    limit = fit_axis(ax, shown, room=0.2 if len(shown) == len(splits) else 0.55)
    for row, split in enumerate(splits.values()):
        terms = sorted(terms_of(split), key=lambda part: _STACKED.index(part[0]))
        if split.error.value > limit:
            stack_cut_short(ax, row, terms, number(split.error.value), _BEYOND * limit)
        else:
            stack(ax, row, terms, labelled=split is best)
            whisker(ax, row, split.error, like(best.error.value, 3)(split.error.value), limit)
    return ""


def differences(ax: Axes, comparison: Comparison) -> str:
    standings = Standings(comparison)
    label = f"{capital(standings.reading.name)}: how far behind the best"
    name_rows(ax, distinct_names(standings.gaps, _LONGEST_NAME), label)
    shown = readable(list(standings.gaps.values()), least=abs(standings.scores[comparison.best]))
    limit = fit_axis(ax, shown, room=0.36, margin=0.04)
    ax.axvline(0, color=palette.INK, linewidth=0.9)
    for row, (name, gap) in enumerate(standings.gaps.items()):
        tied = name in comparison.tied and name != comparison.best
        ax.plot(
            gap.value,
            row,
            "o",
            color=palette.TEST,
            markerfacecolor="white" if tied else palette.TEST,
            markersize=7,
            zorder=5,
        )
        words = "best" if name == comparison.best else standings.gap_format(name)(gap.value) + ", tied" * tied
        whisker(ax, row, gap, words, limit)
    return ""


def advice(ax: Axes, diagnosis: Diagnosis) -> str:
    pieces = [piece for piece in diagnosis.advice if piece.kind != FIX]
    scores = [Score.of_advice(diagnosis, piece) for piece in pieces]
    gains = [score.reading.gain(piece.gain) for score, piece in zip(scores, pieces, strict=True)]
    whole = "RMSE" if {score.name for score in scores} == {"RMSE"} else "error"
    name_rows(ax, [""] * len(pieces), f"Share of the {whole} removed")
    for row, (piece, gain) in enumerate(zip(pieces, gains, strict=True)):
        ax.barh(row + 0.2, gain.value, 0.34, color=palette.TEST, alpha=0.45)
        whisker(ax, row + 0.2, gain, percent(gain.value))
        words = shortened(one_line(parted(piece.action)[0]), _LONGEST_ACTION)
        ax.annotate(words, (0, row), (4, 2), textcoords="offset points", va="bottom", size="small", **halo())
    fit_axis(ax, gains, room=0.14)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return ""
