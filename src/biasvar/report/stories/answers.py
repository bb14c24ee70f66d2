"""A diagnosis's first screen: how much of the error can be avoided and why, the first step, and whether rows help.

Every sentence is derived from the measurements, and none from the verdict's word alone.
"""

import math
from dataclasses import replace

from biasvar.core.estimate import Estimate
from biasvar.core.reading import Reading
from biasvar.report.stories.advice import parted, step_of
from biasvar.report.stories.curves import last_score
from biasvar.report.stories.parts import UNMEASURED, standing
from biasvar.report.stories.scores import Score, error_name, meaning
from biasvar.report.stories.story import Answer
from biasvar.report.wording import capital, count, counted, listing, percent, span
from biasvar.tables.diagnosis_result import Diagnosis
from biasvar.tables.fixes import Fix, fixes_for
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.inference.gain import WORTHWHILE, surely_helps

_NOTABLE = 0.1
"""A smaller share of the error is called little."""
_CLEAR_GAIN = 0.05
"""From this gain more rows help more than a little or, if its interval reaches zero, probably help."""
_MOST_CONFIDENCE = 0.99
_VERDICTS = {"both": "bias and variance", "neither": "neither bias nor variance"}


def headline(diagnosis: Diagnosis) -> str:
    if fixes := fixes_for(diagnosis.findings):
        return f"Do not rely on this result yet: {fixes[0].problem}."
    if _has(diagnosis, "no_signal"):
        return f"No model tried predicts {diagnosis.target} better than a constant guess."
    return how_much(diagnosis)


def answers(diagnosis: Diagnosis) -> tuple[Answer, ...]:
    rows = more_rows(diagnosis)
    if diagnosis.advice and diagnosis.advice[0].kind == "more_rows":
        rows = replace(rows, words="That is the first step.")
    steps = first_step(diagnosis), rows
    if fixes := fixes_for(diagnosis.findings):
        return Answer("Warning", "", fixes[0].messages), *steps
    size = [how_much(diagnosis)] * _has(diagnosis, "no_signal")
    return Answer("Why", "", " ".join([*size, why(diagnosis)]), verdict(diagnosis)), error_now(diagnosis), *steps


def how_much(diagnosis: Diagnosis) -> str:
    split, share = diagnosis.decomposition, diagnosis.headroom
    whole = split.loss_label if _other_metric(diagnosis) else error_name(split)
    if split.negligible:
        return "The error is next to nothing, so there is none to avoid."
    if math.isnan(share.value):
        return UNMEASURED
    ends = span(share.low, share.high, percent)
    if diagnosis.verdict == "unclear":
        return f"It is not clear how much of the {whole} can be avoided (90% interval {ends})."
    about = "At least" if split.has_only_bounds else "Only about" if share.value < _NOTABLE else "About"
    if percent(share.value) == percent(1):
        return f"Nearly all of the {whole} can be avoided."
    interval = "" if percent(share.low) == percent(share.high) else f" (90% interval {ends})"
    return f"{about} {percent(share.value)} of the {whole} can be avoided{interval}."


def why(diagnosis: Diagnosis) -> str:
    """What stands behind the avoidable error, or else what keeps it from being known."""
    if spoiling := _spoiling_fits(diagnosis):
        without = spoiling.findings[0].details.get("verdict_without")
        mended = f" Without them it is {without!r}." if without else ""
        return f"{capital(spoiling.problem)}, so this verdict says little about the model.{mended}"
    return cause(diagnosis)


def cause(diagnosis: Diagnosis) -> str:
    split = diagnosis.decomposition
    if split.negligible:
        return "The model predicts new rows all but exactly."
    if diagnosis.verdict == "unclear":
        return f"These data cannot tell overfitting, underfitting and noise apart{_obstacle(diagnosis)}."
    if diagnosis.verdict == "neither":
        return "The model neither overfits nor underfits much. Most of its error looks like noise."
    overfits, underfits = "overfits (variance)", "is biased" if _is_shifted(diagnosis) else "underfits (bias)"
    over, under = "it changes too much with its training data", _bias_cause(diagnosis)
    if diagnosis.verdict == "variance":
        return f"The model {overfits}: {over}."
    if diagnosis.verdict == "bias":
        return f"The model {underfits}: {under}."
    if split.variance.value >= split.bias2.value:
        return f"The model {overfits}: {over}. To a lesser degree it {underfits}."
    return f"The model {underfits}: {under}. To a lesser degree it {overfits}."


def verdict(diagnosis: Diagnosis) -> str:
    words = f"Verdict: {_VERDICTS.get(diagnosis.verdict, diagnosis.verdict)}"
    if diagnosis.verdict == "unclear" or diagnosis.decomposition.negligible or math.isnan(diagnosis.confidence):
        return f"{words}."
    chance = f"{min(diagnosis.confidence, _MOST_CONFIDENCE):.0%} sure"
    return f"{words}, but it is a close call ({chance})." if diagnosis.is_close_call else f"{words} ({chance})."


def error_now(diagnosis: Diagnosis) -> Answer:
    """In the user's own metric first, if the terms are in another."""
    now = standing(diagnosis.decomposition, Score.of_terms(diagnosis))
    if (other := _other_metric(diagnosis)) is None:
        return now
    explained = " ".join(filter(None, (meaning(other.name, diagnosis), now.detail)))
    return Answer(now.question, f"{capital(other.name)} {other(other.now)} in cross-validation.", "", explained)


def first_step(diagnosis: Diagnosis) -> Answer:
    question = "First step"
    if fixes := fixes_for(diagnosis.findings):
        return Answer(question, f"{fixes[0].action}, and run again.", code=fixes[0].code)
    if not diagnosis.advice:
        return Answer(question, *_without_advice(diagnosis))
    (action, detail), gain = parted(diagnosis.advice[0].action), step_of(diagnosis, diagnosis.advice[0]).reason
    beyond = " To beat a constant guess, look for new features." * _has(diagnosis, "no_signal")
    return Answer(question, f"{action}.", gain + beyond, detail and f"{capital(detail)}.")


def more_rows(diagnosis: Diagnosis) -> Answer:
    question, gain, unit = f"More {diagnosis.unit}?", diagnosis.more_data, diagnosis.unit
    if any(fix.fault.spoils_forecasts for fix in fixes_for(diagnosis.findings)):
        return Answer(question, "Too early to say.", "The forecast rests on this result.", _held_back(diagnosis))
    if diagnosis.decomposition.negligible:
        return Answer(question, "No.", f"More {unit} have no error to remove.")
    if _is_short_of_rows(diagnosis) and not surely_helps(gain):
        return Answer(question, "Yes, for a clear answer.", f"There are too few {unit} to tell what more would gain.")
    if math.isnan(gain.value):
        return Answer(question, "Not known.", "No forecast could be made.")
    return Answer(question, *_forecast(diagnosis))


def _forecast(diagnosis: Diagnosis) -> tuple[str, str]:
    gain, score, unit = diagnosis.more_data, Score.of_terms(diagnosis), diagnosis.unit
    given = f"With {MORE} times the {unit}" + f" ({count(MORE * diagnosis.rows)})" * (unit == "rows")
    best, likely = (score(score.now * (1 - end)) for end in (gain.high, gain.value))
    expect = f"{given}, expect the {score.name} to be"
    if surely_helps(gain):
        lead = "Yes." if score.reading.gain(gain).value >= _CLEAR_GAIN else "Yes, a little."
        return lead, f"{expect} {likely}: {score.less(gain)}."
    if surely_helps(Estimate(-gain.value, -gain.high, -gain.low)):
        return "No.", f"The learning curve is rising. {expect} {likely}, which is worse."
    if gain.value >= _CLEAR_GAIN:
        return "Probably.", f"{expect} about {likely}, but it may stay near {score(score.now)}."
    needs_both = diagnosis.decomposition.bias2_beyond.value >= diagnosis.line
    flexible = " A more flexible model might make better use of them." * needs_both
    lead = "Probably not." if gain.high > _NOTABLE or gain.value <= -WORTHWHILE else "No."
    hope = f", and {best} at best" * (best != likely)
    return lead, f"{expect} about {likely}{hope}.{flexible}"


def _without_advice(diagnosis: Diagnosis) -> tuple[str, str]:
    nothing = "No change that was tried surely helps."
    if _has(diagnosis, "budget"):
        nothing += " A larger budget would try more."
    if diagnosis.decomposition.negligible:
        return "Keep the model.", "If you did not expect so good a fit, check that each feature is known in advance."
    if _is_short_of_rows(diagnosis):
        return f"Collect more {diagnosis.unit}{', above all of the rare class' * _lacks_positives(diagnosis)}.", nothing
    if _has(diagnosis, "no_signal"):
        return f"Look for features that say more about {diagnosis.target}.", nothing
    if diagnosis.verdict == "neither":
        return "Keep the model.", f"{nothing} To do better, look for new features."
    if diagnosis.missed and diagnosis.verdict in ("bias", "both"):
        effect = max(diagnosis.missed, key=lambda one: one.gain.value)
        return f"Help the model with {listing(effect.columns)}.", f"It misses that effect. {nothing}"
    return "Keep the model for now.", nothing


def _held_back(diagnosis: Diagnosis) -> str:
    if not (held := len(diagnosis.held_back)):
        return ""
    return f"The warning holds back {counted(held, 'measured steps')}: see the HTML report, or held_back."


def _bias_cause(diagnosis: Diagnosis) -> str:
    split = diagnosis.decomposition
    if _is_shifted(diagnosis):
        return "its probabilities are shifted, as by class weights or resampling"
    if split.bias2_beyond.value > split.bias2_at_least.value:
        return f"it misses real patterns, most of which no model tried can learn from this many {diagnosis.unit}"
    return f"it misses patterns that another model learns from the same {diagnosis.unit}"


def _is_shifted(diagnosis: Diagnosis) -> bool:
    shifted = any(finding.kind == "miscalibrated" and finding.details["shifted"] for finding in diagnosis.findings)
    return shifted and diagnosis.decomposition.loss in ("brier", "log")


def _obstacle(diagnosis: Diagnosis) -> str:
    if _lacks_positives(diagnosis):
        return f": too few {diagnosis.unit} are outside the commonest class"
    if _is_short_of_rows(diagnosis):
        return f": the error rests on too few {diagnosis.unit}"
    return ": no other model came near enough to compare with" * _has(diagnosis, "weak_reference")


def _other_metric(diagnosis: Diagnosis) -> Score | None:
    """The metric that the user asked for, if the terms are not in it."""
    scores = (Score.of_advice(diagnosis, piece) for piece in diagnosis.measured_advice)
    if other := next((score for score in scores if not score.in_terms), None):
        return other
    curve, terms = diagnosis.learning_curve, Score.of_terms(diagnosis)
    # A diagnosis's curve has the user's metrics, and then that of the terms unless it is among them.
    if len(curve.metrics) == 1 or curve.scoring in dict(curve.trends) or curve.scoring in dict(curve.floors):
        return None
    reading, score = Reading.of(curve.metric.label), last_score(curve).value
    return None if reading.name == terms.name else Score(reading, score, reading.format(score), in_terms=False)


def _spoiling_fits(diagnosis: Diagnosis) -> Fix | None:
    return next((fix for fix in fixes_for(diagnosis.findings) if fix.fault.spoils_fits), None)


def _is_short_of_rows(diagnosis: Diagnosis) -> bool:
    return diagnosis.verdict == "unclear" and _has(diagnosis, "imprecise")


def _lacks_positives(diagnosis: Diagnosis) -> bool:
    return any(finding.kind == "imprecise" and "positives" in finding.details for finding in diagnosis.findings)


def _has(diagnosis: Diagnosis, kind: str) -> bool:
    return any(finding.kind == kind for finding in diagnosis.findings)
