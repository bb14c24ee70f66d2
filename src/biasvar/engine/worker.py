"""One task, run the same way in this process or in another."""

import os
import random
import sys
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import parent_process
from typing import Any, Protocol

import numpy as np
from sklearn import config_context, get_config

from biasvar.engine.cache import Code, loaded_code
from biasvar.engine.failure import OUT_OF_RESOURCES
from biasvar.learners.learner import ONE_THREAD


class Task(Protocol):
    """A picklable piece of work, whose result depends only on itself and the shared data."""

    @property
    def cost(self) -> float:
        """About how long it takes, in training rows."""

    def __call__(self, shared: Any, /) -> Any: ...


@dataclass(frozen=True)
class Done:
    value: Any
    warnings: Counter[tuple[type[Warning], str]]
    code: Code | None
    """What it ran on, if it may be cached."""


@dataclass(frozen=True)
class Worker:
    cached_call: str | None
    """The `Cache.call`, if there is a cache."""
    side_by_side: bool = False
    config: dict[str, Any] = field(default_factory=get_config)
    caller: int = field(default_factory=os.getpid)

    def __call__(self, number: int, task: Task, shared: Any) -> tuple[int, Done]:
        if (parent := parent_process()) and parent.pid == self.caller:
            _end_with(self.caller)
        token = ONE_THREAD.set(self.side_by_side)
        OUT_OF_RESOURCES.set(False)
        try:
            with warnings.catch_warnings(record=True) as caught, config_context(**self.config), own_randomness():
                warnings.simplefilter("always")
                value = task(shared)
        finally:
            ONE_THREAD.reset(token)
        counts = Counter((warning.category, str(warning.message)) for warning in caught)
        code = loaded_code(self.cached_call) if self.cached_call and not OUT_OF_RESOURCES.get() else None
        return number, Done(value, counts, code)


@cache
def _end_with(parent: int) -> None:
    """Stop this process once its parent is gone. A parent that is killed cannot stop its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def own_randomness() -> Iterator[None]:
    """Leave the global generators as they were, however the fits inside seed them."""
    generators: list[tuple[Callable[[Any], Any], Any]] = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state()),  # noqa: NPY002
    ]
    if torch := sys.modules.get("torch"):
        generators.append((torch.set_rng_state, torch.get_rng_state()))
    try:
        yield
    finally:
        for restore, state in generators:
            restore(state)
