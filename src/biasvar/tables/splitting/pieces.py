"""The ladder: a fold's training rows cut into 1, 2, 4 and 8 disjoint pieces.

Disjoint pieces are independent training sets, so their fits show the true variance at their size.
"""

import numpy as np

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset
from biasvar.core.losses import Loss
from biasvar.tables.splitting.folds import unit_classes

PIECES = (1, 2, 4, 8)
SMALL_TABLE = 1_000
"""Up to this many rows every piece is fitted, and there is no budget unless the user sets one."""
_FEWEST_ROWS_IN_A_PIECE = 4
_TIME_BLOCKS = 48


def piece_counts(dataset: Dataset, training_sets: list[Rows]) -> list[int]:
    """The rungs that every fold has enough rows and units for."""
    rows = min(len(train) for train in training_sets)
    units = min(dataset.unit_count(train) for train in training_sets)
    return [count for count in PIECES if count <= min(units, rows / _FEWEST_ROWS_IN_A_PIECE)]


def is_spare(pieces: int, piece: int, loss: Loss, table_rows: int) -> bool:
    """Whether the folds after the first can do without this piece of a rung.

    Under a quadratic loss the halves give the variance without bias, and the first fold shows how it changes with the
    size. One smaller piece then gives the error at its size.
    """
    return pieces > 2 and piece > 0 and loss.quadratic and table_rows > SMALL_TABLE


def cut(dataset: Dataset, train: Rows, counts: list[int], rng: np.random.Generator) -> list[list[Rows]]:
    """For each count, that many pieces of whole units. Each piece is made of pieces of the rung below."""
    of_row = dataset.units[train]
    units = rng.permutation(np.flatnonzero(np.bincount(of_row)))
    turn = np.arange(len(units))
    if dataset.time is not None:
        # Neighbours in time are alike, so they go together: in blocks, dealt to the pieces in turn.
        units, turn = time_blocks(dataset, train, units)
    strata = unit_classes(dataset)[units]
    piece_of_unit = np.empty(of_row.max() + 1, dtype=np.int8)
    rungs = []
    for count in counts:
        piece_of_unit[units] = _with_every_class(turn % count, strata, count)
        piece = piece_of_unit[of_row]
        rungs.append([train[piece == number] for number in range(count)])
    return rungs


def time_blocks(dataset: Dataset, rows: Rows, units: Array) -> tuple[Array, Array]:
    """The `units` of those rows in the order in which they start, and the stretch of time that each is in."""
    assert dataset.time is not None
    start = np.full(units.max() + 1, np.inf)
    np.minimum.at(start, dataset.units[rows], dataset.time[rows])
    blocks = np.arange(len(units)) * min(_TIME_BLOCKS, len(units)) // len(units)
    return units[np.argsort(start[units], kind="stable")], blocks


def _with_every_class(piece: Array, strata: Array, count: int) -> Array:
    """Give a piece that lacks a class one unit of it, from a piece that can spare one.

    Stratifying instead would make the pieces more alike than real samples are, and so hide variance.
    """
    held = np.bincount(strata * count + piece, minlength=(strata.max() + 1) * count).reshape(-1, count)
    for stratum, needy in zip(*np.nonzero(held == 0), strict=True):
        donor = held[stratum].argmax()
        if held[stratum, donor] > 1:
            piece[np.flatnonzero((strata == stratum) & (piece == donor))[0]] = needy
            held[stratum, [donor, needy]] += [-1, 1]
    return piece
