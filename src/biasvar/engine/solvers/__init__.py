"""Fast solvers, one file for each kind of model. Whatever none claims is refitted."""

from typing import Any

from biasvar.engine.solvers.agreement import agrees_with_refits, is_tested_release
from biasvar.engine.solvers.base import Solver
from biasvar.engine.solvers.boosters import LightGBM, XGBoost
from biasvar.engine.solvers.boosting import AdaBoost, Bagging, GradientBoosting, HistogramBoosting
from biasvar.engine.solvers.catboost import CatBoost
from biasvar.engine.solvers.epochs import MLPEpochs, SkorchEpochs
from biasvar.engine.solvers.forest import Forest, PrunedForest
from biasvar.engine.solvers.kernel_ridge import KernelRidgePath
from biasvar.engine.solvers.lasso import LassoPath
from biasvar.engine.solvers.lda import Discriminant
from biasvar.engine.solvers.least_squares import LeastSquares
from biasvar.engine.solvers.logistic import LogisticPath
from biasvar.engine.solvers.neighbours import Neighbours
from biasvar.engine.solvers.own_stages import OwnStages
from biasvar.engine.solvers.polynomial import PolynomialSmoother
from biasvar.engine.solvers.ridge import RidgePath
from biasvar.engine.solvers.sgd import SGDEpochs
from biasvar.engine.solvers.tree import CutTree
from biasvar.learners.families import exact_family_of
from biasvar.learners.sweep import Sweep

SOLVERS: dict[str, type[Solver]] = {
    solver.__name__: solver
    for solver in (
        *(LeastSquares, RidgePath, KernelRidgePath, PolynomialSmoother, LassoPath, LogisticPath, Discriminant),
        *(Neighbours, CutTree, Forest, PrunedForest),
        *(GradientBoosting, HistogramBoosting, AdaBoost, Bagging, XGBoost, LightGBM, CatBoost),
        *(MLPEpochs, SGDEpochs, SkorchEpochs),
    )
}
"""By the names that the records of families use."""


def solver_claiming(model: Any, sweep: Sweep) -> type[Solver] | None:
    """The solver that gives this model's refits for all values of the sweep, if there is one."""
    if OwnStages.claims(model, sweep):
        return OwnStages
    for solver in (SOLVERS[name] for name in exact_family_of(model).solvers):
        if solver.claims(model, sweep) if is_tested_release(model) else agrees_with_refits(solver, model, sweep):
            return solver
    return None
