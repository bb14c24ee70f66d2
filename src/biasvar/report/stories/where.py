"""Where a diagnosis's error is, in words."""

from biasvar.report.stories.story import Place
from biasvar.report.wording import count, counted, listing, percent, span
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.inference.gain import surely_helps
from biasvar.tables.locating.missed import MissedEffect
from biasvar.tables.locating.segments import Segment
from biasvar.tables.locating.suspect_labels import LabelCheck

_ROWS_NAMED = 5


def places_of(diagnosis: Diagnosis) -> tuple[Place, ...]:
    """Each remedy is given once, with the first place that it is for."""
    found = [
        *(_segment(one, diagnosis) for one in diagnosis.segments),
        *(_missed(one, diagnosis) for one in diagnosis.missed),
    ]
    remedies = [remedy for _, _, remedy in found]
    places = [
        Place(name, words if remedy in remedies[:at] else f"{words} {remedy}")
        for at, (name, words, remedy) in enumerate(found)
    ]
    return (*places, *(() if diagnosis.label_check is None else (_suspects(diagnosis.label_check),)))


def _segment(segment: Segment, diagnosis: Diagnosis) -> tuple[str, str, str]:
    shares = f"{percent(segment.row_share)} of the rows have {percent(segment.error_share)} of the error"
    confused = " Most often {} is taken for {}.".format(*segment.confused) if segment.confused else ""
    rows_may_not_help = segment.cause == "variance" and not surely_helps(diagnosis.more_data)
    remedy = "Regularise, or average several models." if rows_may_not_help else segment.remedy
    return segment.description, f"{shares}, and the excess is mainly {segment.cause}.{confused}", remedy


def _missed(effect: MissedEffect, diagnosis: Diagnosis) -> tuple[str, str, str]:
    gain = f"{percent(effect.gain.value)} of the error ({span(effect.gain.low, effect.gain.high, percent)})"
    if len(effect.columns) > 1:
        followed, remedy = "the two together", "Add their interaction as a feature."
    else:
        followed = "this column"
        remedy = "Add a spline or bins of it." if effect.positions else "Give the model this column in another form."
    if diagnosis.verdict == "variance":
        remedy = "The model overfits, so cure that before adding a feature."
    return " × ".join(effect.columns), f"the errors follow {followed}. Correcting for that removes {gain}.", remedy


def _suspects(check: LabelCheck) -> Place:
    first = [str(row) for row in check.rows[: min(check.likely or _ROWS_NAMED, _ROWS_NAMED)]]
    start = f"First check {check.numbering} {listing(first)}."
    if not check.likely:
        return Place("Suspect labels", f"none is clearly wrong, but some are worth a look. {start}")
    how_many, one = f"{count(check.likely)} of {counted(check.tested, 'rows')} tested", check.likely == 1
    if check.is_clear:
        words = f"{'is' if one else 'are'} probably mislabelled, or unlike the rest."
    else:
        words = f"{'stands' if one else 'stand'} out, but the target is hard to predict, so that may be only noise."
    return Place("Suspect labels", f"{how_many} {words} {start}")
