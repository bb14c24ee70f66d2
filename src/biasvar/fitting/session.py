"""Running one call's tasks: workers, seeds, the cache, progress and the models' warnings."""

import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from biasvar.errors import InputError
from biasvar.fitting.cache import Cache, fingerprint
from biasvar.fitting.cluster import Cluster, active_client
from biasvar.fitting.progress import Progress
from biasvar.fitting.worker import Done, Task, Worker

_SECONDS_THAT_REPAY_WORKERS = 5.0
_SLOW_TASK = 0.1
_GOLDEN = 0.618034


@dataclass(frozen=True)
class Execution:
    """How to run, as opposed to what. Only `random_state` can change a number."""

    n_jobs: int | str | None = None
    """joblib's meaning, or "auto": all cores, once the job proves long enough to repay starting them."""
    progress: bool | None = None
    cache: str | os.PathLike[str] | None = None
    random_state: int | np.random.Generator | np.random.RandomState | None = 0


def _seed_from(state: Any) -> int:
    if isinstance(state, np.random.RandomState):
        return int(state.randint(2**31))
    if state is None or isinstance(state, np.random.Generator):
        return int(np.random.default_rng(state).integers(2**31))
    if not isinstance(state, Integral) or state < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {state!r}.")
    return int(state)


class Session:
    """Use as a context manager. Every task is called with `shared`, which workers get once where they can."""

    def __init__(self, shared: Any, execution: Execution) -> None:
        jobs = execution.n_jobs
        if jobs not in (None, "auto") and (not isinstance(jobs, Integral) or jobs == 0):
            raise InputError(f"n_jobs must be a number of workers, or -1 for all cores, not {jobs!r}.")
        self.shared = shared
        self.jobs: Any = jobs
        self.seed = _seed_from(execution.random_state)
        self.cache = None if execution.cache is None else Cache(execution.cache)
        self.progress = Progress(execution.progress)
        self._warnings: dict[tuple[type[Warning], str], Counter[str]] = {}

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()

    def rng(self, purpose: str, *numbers: int) -> np.random.Generator:
        """A generator that depends on the seed and its purpose, and not on what else has run."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), *numbers])

    def seeds(self, count: int, purpose: str, *numbers: int) -> list[int]:
        return list(map(int, self.rng(purpose, *numbers).integers(2**31 - 1, size=count)))

    def run(self, tasks: Sequence[Task], stage: str, quiet: bool = False) -> list[Any]:
        """Each task's result. `quiet` drops warnings, for models that the user did not ask for."""
        results: list[Any] = [None] * len(tasks)
        for number, done in self._finished(tasks, stage, quiet):
            results[number] = done.value
            for (category, message), count in () if quiet else done.warnings.items():
                # Messages that differ only in their figures are one warning.
                alike = category, re.sub(r"[-+]?\d[\d.e+-]*", "#", message)
                self._warnings.setdefault(alike, Counter())[message] += count
        return results

    @property
    def warnings(self) -> list[tuple[type[Warning], str, int]]:
        """Each distinct warning so far, with the number of times that it was raised."""
        found = [(category, min(texts), texts.total()) for (category, _), texts in self._warnings.items()]
        return sorted(found, key=lambda warning: warning[1])

    def _finished(self, tasks: Sequence[Task], stage: str, quiet: bool) -> Iterator[tuple[int, Done]]:
        keys = [f"{self._data_key}-{fingerprint(task)}" for task in tasks] if self.cache else []
        waiting = []
        for number, task in enumerate(tasks):
            if self.cache and (stored := self.cache.load(keys[number])) is not None:
                yield number, stored
            else:
                waiting.append((number, task))
        self.progress.queue(stage, sum(task.cost for _, task in waiting), foreseen=not quiet)
        for number, done in self._execute(waiting):
            if self.cache:
                self.cache.store(keys[number], done.code, replace(done, code={}))
            self.progress.advance(tasks[number].cost)
            yield number, done

    def _execute(self, waiting: list[tuple[int, Task]]) -> Iterator[tuple[int, Done]]:
        # An even mix of tasks soon shows how long the job is. While even the cheapest are slow, they go first.
        waiting.sort(key=lambda entry: entry[1].cost)
        worker, share = Worker(cached=self.cache is not None), 0.0
        while waiting and self._cluster is None and (len(waiting) == 1 or self._workers() == 1):
            started = time.perf_counter()
            yield worker(*waiting.pop(int(share * len(waiting))), self.shared)
            slow = time.perf_counter() - started > _SLOW_TASK
            share = 0 if slow and not self.progress.pace else (share + _GOLDEN) % 1
        waiting.sort(key=lambda entry: -entry[1].cost)
        worker = replace(worker, side_by_side=True)
        self.progress.restart_timing()
        if waiting and self._cluster is not None:
            yield from self._cluster.run(worker, waiting)
        elif waiting:
            pool = Parallel(self._workers(), return_as="generator_unordered")
            yield from pool(delayed(worker)(number, task, self.shared) for number, task in waiting)

    def _workers(self) -> int:
        if self.jobs == "auto":
            if self.progress.seconds_left < _SECONDS_THAT_REPAY_WORKERS:
                return 1
            self.jobs = -1
        return int(effective_n_jobs(self.jobs))

    @cached_property
    def _cluster(self) -> Cluster | None:
        client = active_client()
        return None if client is None else Cluster(client, self.shared)

    @cached_property
    def _data_key(self) -> str:
        return fingerprint(self.shared)[:16]
