"""Getting predictions on one dataset, and charging those of the user's model to the budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.core.finding import Finding
from biasvar.engine.executor import Executor
from biasvar.engine.fits import Fit, Readout, cost_of
from biasvar.engine.new_rows import predict_new_rows
from biasvar.engine.predicting import as_fitted, fits_per_set, predict
from biasvar.engine.predictions import Predictions
from biasvar.engine.prior_training import model_findings
from biasvar.engine.probing import Probe
from biasvar.engine.solving import shares_values
from biasvar.errors import InputError
from biasvar.learners.candidate import Candidate
from biasvar.learners.learner import Learner
from biasvar.tables.budget import Budget
from biasvar.tables.inputs import Subject
from biasvar.tables.options import ErrorScore
from biasvar.tables.plan import Plan


@dataclass(frozen=True)
class Stage:
    """A step of the work that the budget may shorten."""

    name: str
    """A noun phrase, such as "the validation curve"."""
    share: float = 1.0
    """Of what is left of the budget. The step may exceed it to complete one fold."""
    thins_first: bool = True
    """Whether to leave out values of its sweep for the sake of more folds, and not only to complete one."""
    fits_each: int = 1
    """How many fits of the user's model one of its fits takes."""
    quiet: bool = True
    """Whether its models are our idea, so that their warnings and errors are not the user's concern."""
    folds_made: int = 0
    """How many it has been through already."""


@dataclass(frozen=True, eq=False)
class Trainer:
    executor: Executor
    dataset: Dataset
    subject: Subject
    budget: Budget
    error_score: ErrorScore = np.nan

    @classmethod
    def of(cls, executor: Executor, dataset: Dataset, subject: Subject, plan: Plan, error_score: ErrorScore) -> Self:
        """A trainer that is about to make the plan's fits."""
        executor.progress.foresee(sum(cost_of(len(fit.train)) for fit in plan.fits))
        subject = subject if isinstance(subject, Learner) else subject.in_order(dataset)
        return cls(executor, dataset, subject, Budget.of(plan), error_score)

    @property
    def learner(self) -> Learner | None:
        """The model under study, unless it was fitted elsewhere."""
        return self.subject if isinstance(self.subject, Learner) else None

    def predict(self, fits: Sequence[Fit], readout: Readout, stage: str) -> Predictions:
        """The predictions of the model under study, for fits that the plan has already budgeted."""
        if isinstance(self.subject, Learner):
            predictions = predict(self.executor, self.dataset, self.subject, fits, self._strict(readout), stage)
        else:
            predictions = self.subject.replayed(self.dataset, fits, readout)
        self.budget.rows_spent += predictions.rows_fitted
        return predictions

    def predict_new_rows(self, fits: Sequence[Fit], X_new: Any, readout: Readout, stage: str) -> Predictions:
        """Likewise, on rows that are not in the dataset."""
        if self.learner is None:
            raise InputError("A plan's predictions cover only the table's own rows. A test set needs a model to fit.")
        made = predict_new_rows(self.executor, self.dataset, self.learner, fits, X_new, self._strict(readout), stage)
        self.budget.rows_spent += made.rows_fitted
        return made

    def predict_within_budget(
        self, learner: Learner, fits: Sequence[Fit], readout: Readout, stage: Stage
    ) -> Predictions:
        """A variant of the model under study, on the first of the fits: as many as the budget pays for, if any."""
        learner = as_fitted(learner, self.dataset, readout)
        rows = np.array([len(fit.train) for fit in fits]) * stage.fits_each
        allowance = self.budget.rows_left * stage.share
        if len(learner.sweep) * rows.sum() <= allowance:  # even if a solver declines, and every value is refitted
            return self._run(learner, fits, readout, stage)
        predictions = Predictions.blank(fits, len(readout.scorers), len(learner.sweep))
        if shares_values(learner):
            passes = np.ones((fits_per_set(learner, self.dataset), len(fits)), dtype=bool)
            folds = self.budget.affordable(passes, rows, allowance, thins_first=False)[1]
            predictions = self._run(replace(learner, solver_only=True), fits[:folds], readout, stage)
            learner, rows = replace(learner, refit_only=True), rows[:folds]
            allowance -= predictions.rows_fitted * stage.fits_each
        wanted, folds = self.budget.affordable(~predictions.made, rows, allowance, stage.thins_first)
        predictions.fill_from(self._run(learner, predictions.fits, readout, stage, wanted))
        return self._noting_cuts(predictions.select(range(folds)), len(fits), stage)

    def usual_cost(self, learner: Learner, fits: Sequence[Fit], readout: Readout) -> int:
        """In training rows, if no solver declines."""
        return fits_per_set(as_fitted(learner, self.dataset, readout), self.dataset) * sum(
            len(fit.train) for fit in fits
        )

    def predict_other(
        self, learner: Learner, fits: Sequence[Fit], readout: Readout, stage: str, quiet: bool = True
    ) -> Predictions:
        """The predictions of another model, which the budget does not count."""
        return predict(self.executor, self.dataset, learner, fits, readout, stage, quiet=quiet)

    def probe(self, rows: Rows, seed: int, look: Callable[[Any, Any], Any], stage: str) -> Any:
        """What `look` makes of the model fitted on those rows. None if that cannot be done or afforded."""
        if self.learner is None or not 0 < len(rows) <= self.budget.rows_left:
            return None
        self.budget.rows_spent += len(rows)
        return self.executor.run([Probe(self.learner, rows, seed, look)], self.dataset, stage, quiet=True)[0]

    def model_findings(self, candidates: Sequence[Candidate] = ()) -> list[Finding]:
        """What makes the copies of the model under study, or of the user's alternatives, other than fresh."""
        findings = [] if self.learner is None else model_findings(self.executor, self.learner, self.dataset)
        for candidate in candidates:
            for finding in model_findings(self.executor, candidate.learner, self.dataset):
                message = f"Candidate {candidate.name!r}: {finding.message}"
                findings.append(replace(finding, message=message, details={"candidate": candidate.name}))
        return findings

    def _run(
        self, learner: Learner, fits: Sequence[Fit], readout: Readout, stage: Stage, wanted: Array | None = None
    ) -> Predictions:
        title, readout = stage.name[0].upper() + stage.name[1:], readout if stage.quiet else self._strict(readout)
        made = predict(self.executor, self.dataset, learner, fits, readout, title, quiet=stage.quiet, wanted=wanted)
        self.budget.rows_spent += made.rows_fitted * stage.fits_each
        return made

    def _strict(self, readout: Readout) -> Readout:
        return replace(readout, raises=self.error_score == "raise")

    def _noting_cuts(self, predictions: Predictions, folds: int, stage: Stage) -> Predictions:
        complete = int(predictions.made.all(axis=1).sum())
        reached = stage.folds_made + len(predictions.fits)
        values = complete if predictions.fits else len(predictions.made)
        counts = {"values": (values, len(predictions.made)), "folds": (reached, stage.folds_made + folds)}
        if not reached:
            self.budget.cuts.append(f"{stage.name} was left out")
        elif shortfalls := [f"{made} of {full} {noun}" for noun, (made, full) in counts.items() if made < full]:
            self.budget.cuts.append(f"{stage.name} has {' and '.join(shortfalls)}")
        return predictions
