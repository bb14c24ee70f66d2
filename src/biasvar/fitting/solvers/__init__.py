"""Fast solvers, one file for each model family. Whatever none claims is refitted."""

from biasvar.fitting.solvers.base import Solver
from biasvar.fitting.solvers.boosters import LightGBM, XGBoost
from biasvar.fitting.solvers.boosting import AdaBoost, Bagging, GradientBoosting, HistogramBoosting
from biasvar.fitting.solvers.forest import Forest, PrunedForest
from biasvar.fitting.solvers.kernel_ridge import KernelRidgePath
from biasvar.fitting.solvers.lasso import LassoPath
from biasvar.fitting.solvers.lda import Discriminant
from biasvar.fitting.solvers.least_squares import LeastSquares
from biasvar.fitting.solvers.logistic import LogisticPath
from biasvar.fitting.solvers.neighbours import Neighbours
from biasvar.fitting.solvers.polynomial import PolynomialSmoother
from biasvar.fitting.solvers.ridge import RidgePath
from biasvar.fitting.solvers.sparse_logistic import SparseLogisticPath
from biasvar.fitting.solvers.tree import CutTree
from biasvar.fitting.solvers.warm import WarmLogisticPath

SOLVERS: tuple[type[Solver], ...] = (
    *(
        LeastSquares,
        RidgePath,
        KernelRidgePath,
        PolynomialSmoother,
        LassoPath,
        LogisticPath,
        SparseLogisticPath,
        WarmLogisticPath,
    ),
    *(Discriminant, Neighbours, CutTree),
    *(Forest, PrunedForest, GradientBoosting, HistogramBoosting, AdaBoost, Bagging, XGBoost, LightGBM),
)
