"""Fast solvers, one file for each model family. Whatever none claims is refitted."""

from biasvar.fitting.solvers.base import Solver

SOLVERS: tuple[type[Solver], ...] = ()
