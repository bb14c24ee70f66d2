"""Models that pass over their rows again and again, seen at each number of epochs.

The model runs its own loop, and so stops by its own rule. A larger number of epochs gets the model as it ended.
"""

import copy
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from biasvar.core.arrays import Array
from biasvar.engine.failure import models_code
from biasvar.engine.fitted import Fitted
from biasvar.engine.responses import Refitted
from biasvar.engine.solvers.base import is_count
from biasvar.engine.solvers.stages import Refitter, Snapshots, SnapshotSolver
from biasvar.learners.sweep import Sweep


class _WatchingState(np.random.RandomState):
    """A `random_state` that copies a network's weights whenever the rows are shuffled, as they are between epochs."""

    def __init__(self, model: Any, epochs: Collection[int]) -> None:
        super().__init__()
        with models_code():
            state = check_random_state(model.random_state).get_state()
        self.set_state(state)
        self.model, self.epochs = model, epochs
        self.copies: dict[int, Any] = {}

    def shuffle(self, x: Any) -> None:
        if (done := getattr(self.model, "n_iter_", 0)) in self.epochs:
            self.copies[done] = stage = copy.copy(self.model)
            stage.coefs_, stage.intercepts_ = copy.deepcopy((stage.coefs_, stage.intercepts_))
        super().shuffle(x)


class MLPEpochs(SnapshotSolver):
    """`partial_fit` would shuffle the rows into another order than `fit` does, so one `fit` is watched instead."""

    name = "epochs"
    sweeps: ClassVar = {"max_iter": is_count}
    free = (
        *("loss", "hidden_layer_sizes", "activation", "solver", "alpha", "batch_size", "learning_rate"),
        *("learning_rate_init", "power_t", "random_state", "tol", "verbose", "warm_start", "momentum"),
        *("nesterovs_momentum", "validation_fraction", "beta_1", "beta_2", "epsilon", "n_iter_no_change", "max_fun"),
    )

    @classmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        return super().claims(model, sweep) and model.solver in ("adam", "sgd")

    def grow(self, refitter: Refitter) -> Fitted:
        epochs = set(self.sizes)
        whole = refitter.fit(self.sizes[-1], lambda model: model.set_params(random_state=_WatchingState(model, epochs)))
        copies = whole.model.random_state.copies
        models: dict[int, Fitted] = {size: Refitted(stage, whole.coding) for size, stage in copies.items()}
        return Snapshots(models | ended(whole, whole.model.n_iter_, self.sizes), self.sweep.values)


def ended(whole: Fitted, epochs: int, sizes: list[int]) -> dict[int, Fitted]:
    return {size: whole for size in sizes if size >= epochs}


_CALLBACKS_BLIND_TO_THE_LAST_EPOCH = (
    *("BatchScoring", "EpochScoring", "EpochTimer", "GradientNormClipping", "PassthroughScoring", "PrintLog"),
    *("ProgressBar", "EarlyStopping"),
)


class SkorchEpochs(SnapshotSolver):
    """A callback copies the module after each epoch that is wanted."""

    name = "epochs"
    sweeps: ClassVar = {"max_epochs": is_count}

    @classmethod
    def claims(cls, model: Any, sweep: Sweep) -> bool:
        """No setting but a callback can make an epoch depend on how many are to follow."""
        callbacks = [] if model.callbacks is None else model.callbacks
        routed = any(name.startswith("callbacks__") for name in vars(model))
        harmless = isinstance(callbacks, list) and not routed and all(map(_is_harmless, callbacks))
        return cls.takes(sweep) and harmless and not (model.compile or model.warm_start)

    def grow(self, refitter: Refitter) -> Fitted:
        from skorch.callbacks import Callback

        modules, epochs = {}, set(self.sizes)

        class Copying(Callback):
            def on_epoch_end(self, net: Any, **_: Any) -> None:
                if len(net.history) in epochs:
                    modules[len(net.history)] = copy.deepcopy(net.module_)

        whole = refitter.fit(self.sizes[-1], lambda net: net.set_params(callbacks=[Copying(), *(net.callbacks or [])]))
        stages: dict[int, Fitted] = {size: _AtEpoch(whole, module) for size, module in modules.items()}
        last = _AtEpoch(whole, whole.model.module_)
        return Snapshots(stages | ended(last, len(whole.model.history), self.sizes), self.sweep.values)


def _is_harmless(entry: Any) -> bool:
    callback = entry[1] if isinstance(entry, tuple) else entry
    kind = type(callback)
    known = kind.__module__.startswith("skorch.") and kind.__name__ in _CALLBACKS_BLIND_TO_THE_LAST_EPOCH
    return known and not getattr(callback, "load_best", False)


@dataclass(eq=False)
class _AtEpoch(Fitted):
    """The network, with its module as it was after some epoch."""

    whole: Refitted
    module: Any

    def respond(self, method: str, X: Any) -> Array:
        self.whole.model.module_ = self.module
        return self.whole.respond(method, X)
