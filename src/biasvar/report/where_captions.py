"""Headings and captions for the figures of where the error is, and of unstable rows."""

from collections.abc import Callable
from typing import Any

from biasvar.report.wording import percent
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.stability_result import Stability


def _segments(diagnosis: Diagnosis) -> list[str]:
    return [
        "Each bar is the mean error on one kind of row. Each rule was found on half the rows, and confirmed on the "
        "other half.",
        f"What the first has beyond the other rows is mainly {diagnosis.segments[0].cause}. Lines are 90% intervals.",
    ]


def _missed(diagnosis: Diagnosis) -> list[str]:
    effect = diagnosis.missed[0]
    return [
        "Above zero the model predicts too little, and below zero too much.",
        "The lines are not parallel, so each column's effect depends on the other." * (len(effect.columns) > 1),
        f"Adding this shape to the predictions removes {percent(effect.gain.value)} of the error on other rows.",
    ]


def _labels(diagnosis: Diagnosis) -> list[str]:
    return [
        "Each step is a row whose label disagrees with models that were trained without it.",
        "Such a row may be mislabelled, or may be right and unusual: only its source can tell.",
    ]


def _instability(result: Stability) -> list[str]:
    return [
        "Along the bottom is what the model predicts for a row. The shading above it shows what the same model would "
        "predict after training on another sample of this size.",
        "A stable model keeps close to the diagonal.",
        "Shading in the upper left and lower right quarters is a decision that flips." * (result.threshold is not None),
    ]


def _flips(result: Stability) -> list[str]:
    return [
        "Each bar is the share of rows with that chance of being decided otherwise after training on another sample.",
        "More rows, more regularisation, or averaging many models would move them to the left.",
    ]


CAPTIONS: dict[str, tuple[str, Callable[[Any], list[str]]]] = {
    "instability": ("How far would the predictions move?", _instability),
    "flips": ("How many decisions are fragile?", _flips),
    "segments": ("Which rows have the most error?", _segments),
    "missed": ("What does the model miss?", _missed),
    "labels": ("Which labels are suspect?", _labels),
}
