"""Whether a classifier's probabilities mean what they say, and what to tell the user if not."""

from biasvar.core.finding import Finding
from biasvar.tables.held_out import pooled, tested_rows
from biasvar.tables.inference.calibration import Calibration, calibration, reliability
from biasvar.tables.measurements import Measurements

_MOSTLY = 0.5


def calibration_of(measured: Measurements) -> Calibration | None:
    """None for a model that gives no probabilities."""
    dataset, own = measured.dataset, measured.full_size
    if "predict_proba" not in own.responses:
        return None
    rows = own.test_rows
    return calibration(dataset.targets(rows), pooled(dataset, own, "predict_proba")[0], tested_rows(dataset, rows))


def reliability_of(measured: Measurements) -> tuple[dict[str, float], ...]:
    """For the positive class of two. With more classes, for whichever the model finds likeliest."""
    dataset, own = measured.dataset, measured.full_size
    if dataset.classes is None or "predict_proba" not in own.responses:
        return ()
    probabilities, rows = pooled(dataset, own, "predict_proba")[0], own.test_rows
    if len(dataset.classes) == 2:
        return reliability(
            dataset.y[rows] == dataset.positive, probabilities[:, dataset.positive], dataset.shares(rows)
        )
    return reliability(dataset.y[rows] == probabilities.argmax(axis=1), probabilities.max(axis=1), dataset.shares(rows))


def miscalibration_findings(measured: Measurements, found: Calibration | None) -> list[Finding]:
    if found is None or not found.is_off:
        return []
    dataset, own = measured.dataset, measured.full_size
    assert dataset.classes is not None
    shares = dataset.shares(own.test_rows)
    predicted, observed = shares @ pooled(dataset, own, "predict_proba")[0], shares @ dataset.targets(own.test_rows)
    inflated, shifted = int((predicted - observed).argmax()), found.gain_from_shift >= _MOSTLY * found.gain.value
    if shifted:
        how = (
            f"{dataset.classes.tolist()[inflated]!r} gets {predicted[inflated]:.1%} on average, but is "
            f"{observed[inflated]:.1%} of the rows. Class weights or resampling are the usual cause"
        )
    else:
        how = f"they are too {'near' if found.sharpening < 1 else 'far from'} 0 and 1"
    message = f"The probabilities are miscalibrated: {how}. "
    message += f"Rescaling them would cut the Brier score by {found.gain.value:.0%}."
    if (goal := measured.criterion.goal).loss is not None and goal.loss.ranks:
        message += f" That does not change the {goal.metric.label}."
    return [Finding("miscalibrated", message, details={"gain": found.gain.value, "shifted": bool(shifted)})]
