"""Fitting the reference models on the ladder's folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biasvar.core.dataset import Dataset
from biasvar.core.splits import Split
from biasvar.engine.fits import Fit, Readout
from biasvar.engine.predictions import Predictions
from biasvar.engine.scoring import scorers_for
from biasvar.engine.threads import one_thread
from biasvar.estimators.references import MOST_ROWS, references
from biasvar.learners.candidate import Candidate
from biasvar.learners.learner import Learner
from biasvar.tables.criterion import Criterion
from biasvar.tables.inference.forecast import MORE
from biasvar.tables.plan import Plan
from biasvar.tables.splitting.pieces import cut, piece_counts
from biasvar.tables.trainer import Trainer

_SCORED_ROWS, _FEWEST_SCORED_ROWS = 500, 100
"""The training rows that give a reference's training error: in all, and in each fold."""
_IN_WORDS = {
    "auto-linear": "a regularised linear model",
    "kernel": "a smooth kernel model",
    "tree": "a small decision tree",
    "extra-trees": "an ensemble of randomised trees",
    "boosting": "gradient boosting",
}


def predict_references(
    trainer: Trainer,
    plan: Plan,
    criterion: Criterion,
    fits: Sequence[Fit],
    columns: list[str] | None,
    kind: str = "other_family",
    lead: str = "Switch to",
    scored: bool = True,
) -> dict[Candidate, Predictions]:
    """Each reference on those features, or on all. As advice it is of that `kind`, and opens with `lead`.

    If `scored`, their squared errors on training and test rows are read too.
    """
    candidates = []
    for name, (pipeline, settings) in (
        {} if columns == [] else references(trainer.dataset, len(fits[0].train), columns)
    ).items():
        written = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        action = f"{lead} {_IN_WORDS[name]}: the built-in model {name!r}{f' with {written}' if settings else ''}"
        setting = {"model": name, **settings} | ({} if columns is None else {"columns": columns})
        candidates.append(Candidate(kind, Learner(pipeline), (action,), setting, fits_each=0, name=name))
    candidates += _aiming_at_a_quantile(candidates, criterion)
    capped = [_capped(fit, plan) for fit in fits]
    return _predict(trainer, candidates, _with_scored_rows(capped, plan) if scored else capped, scored)


def predict_references_on_quarters(
    trainer: Trainer, plan: Plan, criterion: Criterion, fits: Sequence[Fit], columns: list[str] | None
) -> dict[Candidate, Predictions]:
    """The references on a quarter of each training set, which shows how fast they are still improving."""
    fits = [_capped(fit, plan) for fit in fits]
    if MORE not in piece_counts(trainer.dataset, [fit.train for fit in fits]):
        return {}
    quarters = [cut(trainer.dataset, fit.train, [MORE], plan.randomness.rng("quarter", fit.fold))[0][0] for fit in fits]
    smaller = [Fit(Split(rows, fit.test), fit.seed) for rows, fit in zip(quarters, fits, strict=True)]
    return predict_references(trainer, plan, criterion, smaller, columns, scored=False)


def predict_reference(trainer: Trainer, reference: Candidate, fits: Sequence[Fit], plan: Plan) -> Predictions:
    """One of the references on other splits."""
    return _predict(trainer, [reference], [_capped(fit, plan) for fit in fits])[reference]


def _predict(
    trainer: Trainer, candidates: list[Candidate], fits: list[Fit], scored: bool = False
) -> dict[Candidate, Predictions]:
    dataset = trainer.dataset
    # Our own models take parsed inputs and coded targets, and nothing that is meant for the user's `fit`.
    # Their penalties are set for weights of about one.
    weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
    trainer = replace(trainer, dataset=Dataset(dataset.with_parsed_inputs.X, dataset.y, dataset.classes, weights))
    scorers = scorers_for(None, candidates[0].learner, trainer.dataset) if scored and candidates else ()
    readout = Readout(scorers, keep="predict" if dataset.classes is None else "predict_proba")
    with one_thread():
        return {each: trainer.predict_other(each.learner, fits, readout, "Reference models") for each in candidates}


def _aiming_at_a_quantile(references: list[Candidate], criterion: Criterion) -> list[Candidate]:
    """Boosting once more for each quantile that the metrics reward, since the other references aim at the mean."""
    quantiles = {goal.loss.quantile for goal in (criterion.terms, criterion.goal) if goal.loss is not None} - {None}
    aimed = []
    for boosting in (reference for reference in references if reference.name == "boosting"):
        for quantile in sorted(filter(None, quantiles)):
            changes = {"loss": "quantile", "quantile": quantile}
            model = boosting.learner.build(
                {boosting.learner.setting_named(key): value for key, value in changes.items()}
            )
            action = f"{boosting.actions[0]}, loss='quantile', quantile={quantile!r}"
            learner, setting = replace(boosting.learner, prototype=model), boosting.setting | changes
            aimed.append(
                replace(
                    boosting,
                    learner=learner,
                    actions=(action,),
                    setting=setting,
                    name=f"boosting of the {quantile:g} quantile",
                )
            )
    return aimed


def _with_scored_rows(fits: list[Fit], plan: Plan) -> list[Fit]:
    count, rng = max(_SCORED_ROWS // len(fits), _FEWEST_SCORED_ROWS), plan.randomness.rng("scored reference rows")
    return [replace(fit, scored=np.sort(rng.permutation(fit.train)[:count])) for fit in fits]


def _capped(fit: Fit, plan: Plan) -> Fit:
    if len(fit.train) <= MOST_ROWS:
        return fit
    rows = np.sort(plan.randomness.rng("reference rows", fit.fold).choice(fit.train, MOST_ROWS, replace=False))
    return replace(fit, split=Split(rows, fit.test))
