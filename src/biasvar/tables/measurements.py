"""All the predictions behind one decomposition: the model's ladder, and other models on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass

from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.engine.fits import Fit
from biasvar.engine.predictions import Predictions
from biasvar.engine.probing import columns_read, may_pick_columns
from biasvar.errors import InputError
from biasvar.learners.candidate import Candidate
from biasvar.learners.learner import Learner
from biasvar.learners.rebalancing import class_weighting
from biasvar.learners.sweep import Sweep
from biasvar.tables.checks.suspects import Suspects
from biasvar.tables.criterion import Criterion
from biasvar.tables.inference.gain import Change
from biasvar.tables.ladder_fits import predict_ladder
from biasvar.tables.plan import Plan
from biasvar.tables.references import predict_references, predict_references_on_quarters
from biasvar.tables.rungs import full_size_fits
from biasvar.tables.trainer import Trainer

_PROBE_TRAINING_ROWS = 1_000
_ByModel = dict[Candidate, Predictions]


@dataclass(frozen=True, eq=False)
class Measurements:
    dataset: Dataset
    plan: Plan
    criterion: Criterion
    suspects: Suspects
    ladder: Predictions
    """The model on every piece of the folds that were fitted."""
    full_size: Predictions
    """Its full-size fits, in the folds that are usable. Every other model is fitted on the same ones."""
    curve: Predictions | None
    """The same at the values of the validation curve, with the criterion's scorers, if the fits held those too."""
    columns: list[str] | None
    """The features that the model reads. None stands for all."""
    references: dict[Candidate, Predictions]
    references_on_quarters: dict[Candidate, Predictions]
    """From a quarter of each fold's training rows."""
    candidates: dict[Candidate, Predictions]
    """The user's own alternatives."""
    on_supplied: list[Finding]
    """Findings on predictions that were made elsewhere."""
    weights_classes: bool
    """Whether the model is known to weight or resample the classes."""
    known_references: dict[tuple[str, ...] | None, tuple[_ByModel, _ByModel]]
    """Both sets of references on these folds, by the features that they read. The models of a comparison share it."""

    @property
    def fits(self) -> list[Fit]:
        return self.full_size.fits

    def change_to(self, candidate: Candidate) -> Change:
        return Change(self.dataset.classes is not None, candidate.boosts, candidate.selects_features)


def measure(
    trainer: Trainer,
    plan: Plan,
    criterion: Criterion,
    candidates: Sequence[Candidate] = (),
    earlier: Measurements | None = None,
    curve: Sweep | None = None,
) -> Measurements:
    """`earlier` is another model's on the same plan. Its folds are used, and its other models wherever they suit."""
    dataset = trainer.dataset
    suspects = Suspects.of(dataset) if earlier is None else earlier.suspects
    made = predict_ladder(trainer, plan if earlier is None else plan.within(earlier.ladder.fits), criterion, curve)
    ladder = made.predictions
    planned = plan.within(ladder.fits).fits
    on_supplied = [] if isinstance(trainer.subject, Learner) else trainer.subject.findings(dataset, planned)
    full_size = _usable(ladder)
    criterion = criterion.settled(dataset, full_size)
    fits, columns = full_size.fits, _columns_read(trainer, plan, full_size.fits[0])
    same_folds = earlier is not None and earlier.fits == fits
    clean = suspects.clean(dataset, columns)
    known = earlier.known_references if earlier and same_folds else {}
    key = None if clean is None else tuple(clean)
    if key not in known:
        known[key] = (
            predict_references(trainer, plan, criterion, fits, clean),
            predict_references_on_quarters(trainer, plan, criterion, fits, clean),
        )
    tried = (
        earlier.candidates
        if earlier and same_folds
        else {c: _predict_candidate(trainer, criterion, c, fits) for c in candidates}
    )
    weighted = dataset.classes is not None and trainer.learner is not None and bool(class_weighting(trainer.learner))
    on_curve = made.curve if made.curve is not None and made.curve.fits == fits else None
    return Measurements(
        dataset, plan, criterion, suspects, ladder, full_size, on_curve, columns, *known[key], tried, on_supplied,
        weighted, known,
    )  # fmt: skip


def _usable(ladder: Predictions) -> Predictions:
    if (full_size := full_size_fits(ladder)).fits:
        return full_size
    whole = [at for at, fit in enumerate(ladder.fits) if fit.pieces == 1]
    ladder.select(whole).raise_if_all_failed()
    if not ladder.failures:
        raise InputError("The models have no fold in common with predictions for its full-size fit and both halves.")
    raise InputError(
        f"The model cannot be fitted on half of a training set, so its variance cannot be measured: {ladder.errors[0]}"
    ) from ladder.errors[0]


def _columns_read(trainer: Trainer, plan: Plan, fit: Fit) -> list[str] | None:
    if trainer.learner is None or not may_pick_columns(trainer.learner, trainer.dataset):
        return None
    rows = plan.randomness.rng("probe").permutation(fit.train)[
        : int(min(_PROBE_TRAINING_ROWS, trainer.budget.rows_left))
    ]
    read = trainer.probe(rows, fit.seed, columns_read, "Finding the features")
    return read if read and len(read) < trainer.dataset.frame.shape[1] else None


def _predict_candidate(trainer: Trainer, criterion: Criterion, candidate: Candidate, fits: list[Fit]) -> Predictions:
    predictions = trainer.predict_other(candidate.learner, fits, criterion.readout_for(candidate.learner), "Candidates")
    if not predictions.ran.any():
        error = predictions.errors[0]
        raise InputError(
            f"The candidate {candidate.name!r} cannot be fitted: {type(error).__name__}: {error}"
        ) from error
    return predictions
