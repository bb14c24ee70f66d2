"""The error on a test set of the user's, and why it differs from the cross-validated error."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.core.arrays import Array
from biasvar.core.dataset import Dataset
from biasvar.core.estimate import Estimate, HeldOutRows
from biasvar.core.finding import Finding
from biasvar.core.number_formats import number
from biasvar.core.reading import Reading
from biasvar.core.splits import Split
from biasvar.engine.fits import Fit
from biasvar.engine.predictions import Predictions
from biasvar.errors import InputError, listed
from biasvar.tables.criterion import Criterion
from biasvar.tables.held_out import pooled, tested_rows
from biasvar.tables.inference import shift
from biasvar.tables.measurements import Measurements
from biasvar.tables.plan import Plan
from biasvar.tables.trainer import Trainer

_MUCH = 0.2
"""A share of the test error beyond which the cross-validated result no longer describes the model."""
_LITTLE = 0.05
"""A smaller share of the error is no shift worth a finding, however sure it is."""
_FEATURES_TO_MATCH_ON, _LEVELS_TO_MATCH_ON = 4, 8
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class OnTest:
    dataset: Dataset
    predictions: Predictions


def predict_test(trainer: Trainer, plan: Plan, criterion: Criterion, test: Dataset | None) -> OnTest | None:
    """By a fit on all the rows or, if the budget is too small for that and the ladder, on one fold's training rows."""
    if test is None:
        return None
    spare = trainer.budget.rows_left + 0.5 - sum(len(fit.train) for fit in plan.fits)  # The half is for round-off.
    train = np.arange(len(trainer.dataset)) if spare >= len(trainer.dataset) else plan.fits[0].train
    if spare < len(train):
        raise InputError(f"A test set takes a fit of its own. Give a budget of {np.ceil(plan.cost + 1):g} or so.")
    fit = Fit(Split(train, np.arange(len(test))), plan.fits[0].seed)
    predictions = trainer.predict_new_rows([fit], test.X, criterion.readout(), "Test set")
    if errors := predictions.errors:
        raise InputError(f"The model cannot predict the test set: {type(errors[0]).__name__}: {errors[0]}") from errors[
            0
        ]
    return OnTest(test, predictions)


@dataclass(frozen=True, eq=False)
class Shift:
    fields: dict[str, Any]
    """Of a `Decomposition`."""
    findings: list[Finding]

    @classmethod
    def of(cls, measured: Measurements, on_test: OnTest | None) -> Self:
        if on_test is None:
            return cls({}, [])
        # A test set with no weights is held to the cross-validated error without them.
        dataset = replace(measured.dataset, weights=None) if on_test.dataset.weights is None else measured.dataset
        train = _Side.of(measured, dataset, measured.full_size)
        test = replace(_Side.of(measured, on_test.dataset, on_test.predictions), clustered_like=train)
        moved = _moved_features(measured, on_test.dataset)
        like_test = train.matched(test, moved) if moved else train
        share = shift.share_beyond(test.error, train.error)
        reading = Reading.of(measured.criterion.loss.label)
        fields = {"test_error": test.error, "shift": share, "expected_test_error": like_test and like_test.error}
        return cls(
            fields,
            [
                *_shift_findings(train, like_test, test, moved, share, reading),
                *_copy_findings(train.dataset, test.dataset),
            ],
        )


@dataclass(frozen=True, eq=False)
class _Side:
    """The cross-validated rows, or the test set's."""

    dataset: Dataset
    rows: Array
    tested: HeldOutRows
    losses: Array
    residuals: Array
    """Rows × outputs: the target less the prediction."""
    clustered_like: "_Side | None" = None
    """A test set's groups and times are not known. Its rows are taken to vary together as the training rows do."""

    @classmethod
    def of(cls, measured: Measurements, dataset: Dataset, predictions: Predictions) -> Self:
        rows, losses = predictions.test_rows, measured.criterion.terms.distances(dataset, predictions)[0]
        residuals = dataset.targets(rows) - pooled(dataset, predictions, "predict_proba")[0]
        return cls(dataset, rows, tested_rows(dataset, rows), losses, residuals)

    @property
    def error(self) -> Estimate:
        return self._mean(lambda side: side.losses).clipped(0)

    def offset(self, output: int) -> Estimate:
        return self._mean(lambda side: side.residuals[:, output])

    def _mean(self, values_of: Callable[["_Side"], Array]) -> Estimate:
        found, other = self.tested.estimate(values_of(self)), self.clustered_like
        if other is None:
            return found
        as_single_rows = HeldOutRows.of(other.rows, other.tested.weights).half_width(values_of(other))
        widening = max(other.tested.half_width(values_of(other)) / as_single_rows, 1) if as_single_rows else 1
        return Estimate.around(found.value, widening * found.half_width)

    def matched(self, other: "_Side", features: list[str]) -> "_Side | None":
        """These rows, weighted to be like the other's in the features that moved most."""
        frames = [side.dataset.frame[features[:_FEATURES_TO_MATCH_ON]].take(side.rows) for side in (self, other)]
        coded = np.column_stack([_as_numbers(*(frame[name] for frame in frames)) for name in frames[0]])
        weights = shift.matching_weights(coded[: len(self.rows)], coded[len(self.rows) :][:_MOST_ROWS])
        if weights is None:
            return None
        return _Side(
            self.dataset,
            self.rows,
            HeldOutRows.of(self.tested.units, weights * self.tested.weights),
            self.losses,
            self.residuals,
        )


def _is_ordered(column: pd.Series) -> bool:
    return column.dtype.kind in "iufbmM"


def _floats(column: pd.Series) -> Array:
    if column.dtype.kind in "mM":
        return np.where(column.isna(), np.nan, column.to_numpy(f"{column.dtype.kind}8[s]").astype(float))
    return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))


def _codes(train: pd.Series, test: pd.Series) -> Array:
    return np.asarray(
        pd.factorize(
            np.r_[train.astype(str).to_numpy(object), test.astype(str).to_numpy(object)], use_na_sentinel=False
        )[0]
    )


def _as_numbers(train: pd.Series, test: pd.Series) -> Array:
    """The rows of both, as columns to measure distances by."""
    if not (_is_ordered(train) and _is_ordered(test)):
        codes = _codes(train, test)
        return (codes[:, None] == np.argsort(-np.bincount(codes))[:_LEVELS_TO_MATCH_ON]).astype(float)
    values = np.r_[_floats(train), _floats(test)]
    known = np.isfinite(values)
    return np.column_stack([np.where(known, values, np.median(values[known]) if known.any() else 0), known])


def _moved_features(measured: Measurements, test: Dataset) -> list[str]:
    """Among those that the model reads, the furthest moved first. Identifiers differ by nature."""
    train = measured.dataset
    if sparse.issparse(train.frame):
        return []
    names = [name for name in measured.columns or train.frame.columns if name not in measured.suspects.identifiers]
    units_per_row, distances = train.unit_count() / len(train), {}
    thinned = [
        side.frame.set_axis(train.frame.columns, axis=1).iloc[:: len(side) // _MOST_ROWS + 1] for side in (train, test)
    ]
    for name in names:
        here, there = (frame[name] for frame in thinned)
        if _is_ordered(here) and _is_ordered(there):
            distances[name] = shift.moved_numbers(_floats(here), _floats(there), units_per_row, len(names))
        else:
            codes = _codes(here, there)
            distances[name] = shift.moved_labels(codes[: len(here)], codes[len(here) :], units_per_row, len(names))
    return sorted((name for name in names if distances[name]), key=lambda name: -distances[name])


def _shift_findings(
    train: _Side, like_test: _Side | None, test: _Side, moved: list[str], share: Estimate, reading: Reading
) -> list[Finding]:
    relation = None if like_test is None else _changed_relation(like_test, test)
    if not moved and not relation:
        return []
    on_test, usual, matched = reading.show(*(side.error.value for side in (test, train, like_test or train)))
    sentences = [f"On the test set the {reading.name} is {on_test}, against {usual} in cross-validation."]
    if moved:
        sentences.append(f"The test set has other values of {listed(moved)}.")
    if like_test is None:
        sentences.append("Few training rows are like its rows, so the model is extrapolating. Train on such rows too.")
    elif relation:
        sentences.append(
            f"The features relate to the target differently there: {relation}. Train on rows like the test set's."
        )
    else:
        sentences.append(
            f"On training rows like its rows it is {matched}, so the relation to the target seems the same."
        )
    details: dict[str, Any] = {
        "features_moved": bool(moved),
        "relation_moved": None if like_test is None else bool(relation),
        "share": share.value,
    }
    return [
        Finding(
            "shift", " ".join(sentences), tuple(moved), details, settled=not (share.value >= _MUCH and share.low > 0)
        )
    ]


def _changed_relation(like_test: _Side, test: _Side) -> str:
    """How the test rows' errors differ from those of training rows with the same features, if they do."""
    outputs, classes = test.residuals.shape[1], test.dataset.classes
    offsets = [[side.offset(at) for side in (test, like_test)] for at in range(outputs)]
    output = int(
        np.argmax(
            [abs(there.value - here.value) if classes is None else there.value - here.value for there, here in offsets]
        )
    )
    (there, here), typical = offsets[output], np.sqrt(like_test.tested.mean(like_test.residuals[:, output] ** 2))
    gap, sides = there.value - here.value, outputs * (2 if classes is None else 1)
    if gap**2 >= _LITTLE * typical**2 and shift.surely_exceeds(*((there, here) if gap > 0 else (here, there)), sides):
        if classes is not None:
            return f"{classes.tolist()[output]!r} is {100 * gap:.0f} percentage points commoner than they predict"
        return f"{test.dataset.name!r} is {number(abs(gap))} {'higher' if gap > 0 else 'lower'} than they predict"
    worse = test.error.value > (1 + _LITTLE) * like_test.error.value and shift.surely_exceeds(
        test.error, like_test.error
    )
    return "they say less about it than in the training rows" if worse else ""


def _copy_findings(train: Dataset, test: Dataset) -> list[Finding]:
    """Test rows that are also training rows, beyond the rate at which the training rows repeat among themselves."""
    if sparse.issparse(train.frame):
        return []
    keys = np.zeros(len(train) + len(test), dtype=np.uint64)
    columns = zip(train.frame.items(), test.frame.items(), strict=True)
    parts = (
        np.r_[_floats(a), _floats(b)] if _is_ordered(a) and _is_ordered(b) else _codes(a, b)
        for (_, a), (_, b) in columns
    )
    for values in (*np.r_[train.y, test.y].reshape(len(keys), -1).T, *parts):
        keys = pd.util.hash_array(keys) ^ pd.util.hash_array(values + 0.0)
    own, copies = pd.Series(keys[: len(train)]), int(np.isin(keys[len(train) :], keys[: len(train)]).sum())
    by_nature = own.duplicated(keep=False).mean() if train.copies is None else 0
    expected = by_nature * len(test)
    if copies <= expected + 3 * np.sqrt(expected):
        return []
    message = (
        f"{copies:,} of the {len(test):,} test rows are copies of training rows, which makes the test error too low. "
        "Remove them from one of the two sets."
    )
    return [
        Finding("test_copies", message, details={"rows": copies}, settled=bool(copies - expected < _LITTLE * len(test)))
    ]
