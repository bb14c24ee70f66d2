"""Running one call's tasks: workers, the cache, progress and the models' warnings."""

import os
import re
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache as memoised
from numbers import Integral
from typing import Any, Literal, Self, TypeAlias

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import MultiprocessingBackend, ThreadingBackend, get_active_backend
from sklearn import get_config

from biasvar.core.finding import Finding
from biasvar.engine.cache import Cache
from biasvar.engine.cluster import Cluster, active_client
from biasvar.engine.fingerprint import fingerprint, task_fingerprints
from biasvar.engine.progress import Progress
from biasvar.engine.worker import Done, Task, Worker
from biasvar.errors import InputError

Jobs: TypeAlias = int | Literal["auto"] | None
"""joblib's meaning, or "auto": all cores, once the job proves long enough to repay starting them."""
Folder: TypeAlias = str | os.PathLike[str]

_SECONDS_THAT_REPAY_WORKERS = 5.0
_SLOW_TASK = 0.1
_GOLDEN_RATIO = 0.618034


class Executor:
    """How to run, as opposed to what: none of its options can change a number. Use it as a context manager."""

    def __init__(self, n_jobs: Jobs = None, progress: bool | None = None, cache: Folder | None = None) -> None:
        if n_jobs not in (None, "auto") and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}.")
        self.progress = Progress(progress)
        self._jobs: Jobs = n_jobs
        self._cache = None if cache is None else Cache(cache)
        self._client = active_client()
        self._warnings: dict[tuple[type[Warning], str], Counter[str]] = {}
        # Shared data is hashed once, and sent to a cluster once.
        self._key_of = memoised(fingerprint)
        self._cluster_with = memoised(Cluster)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()

    def run(self, tasks: Sequence[Task], shared: Any, stage: str, quiet: bool = False) -> list[Any]:
        """Call each task with `shared`. `quiet` drops warnings, for models that the user did not ask for."""
        results: list[Any] = [None] * len(tasks)
        for number, done in self._finished(tasks, shared, stage, quiet):
            results[number] = done.value
            for (category, message), count in () if quiet else done.warnings.items():
                # Messages that differ only in their figures are one warning.
                alike = category, re.sub(r"[-+]?\d[\d.e+-]*", "#", message)
                self._warnings.setdefault(alike, Counter())[message] += count
        return results

    def findings(self) -> list[Finding]:
        """What there is to say about the run. Raises each of the models' warnings with its count, so call it once."""
        distinct = [(min(texts), category, texts.total()) for (category, _), texts in self._warnings.items()]
        findings = self._cache.findings() if self._cache else []
        for message, category, count in sorted(distinct, key=lambda warning: warning[0]):
            counted = f"(raised {count:,} time{'s' * (count > 1)})"
            warnings.warn(f"{message} {counted}", category, stacklevel=4)
            gist = message.strip().partition("\n")[0]
            findings.append(
                Finding("model_warning", f"{category.__name__}: {gist} {counted}", details={"count": count})
            )
        return findings

    def _finished(self, tasks: Sequence[Task], shared: Any, stage: str, quiet: bool) -> Iterator[tuple[int, Done]]:
        keys = self._keys(tasks, shared) if self._cache else []
        waiting = []
        for number, task in enumerate(tasks):
            if self._cache and (stored := self._cache.load(keys[number])) is not None:
                yield number, stored
            else:
                waiting.append((number, task))
        self.progress.queue(stage, sum(task.cost for _, task in waiting), foreseen=not quiet)
        for number, done in self._execute(waiting, shared):
            if self._cache and done.code is not None:
                self._cache.store(keys[number], done.code, replace(done, code=None))
            self.progress.advance(tasks[number].cost)
            yield number, done

    def _keys(self, tasks: Sequence[Task], shared: Any) -> list[str]:
        return [f"{self._key_of(shared)[:16]}-{key}" for key in task_fingerprints(tasks, get_config())]

    def _execute(self, waiting: list[tuple[int, Task]], shared: Any) -> Iterator[tuple[int, Done]]:
        # An even mix of tasks soon shows how long the job is. While even the cheapest are slow, they go first.
        waiting.sort(key=lambda entry: entry[1].cost)
        worker, share = Worker(self._cache.call if self._cache else None), 0.0
        while waiting and self._client is None and (len(waiting) == 1 or self._workers() == 1):
            started = time.perf_counter()
            yield worker(*waiting.pop(int(share * len(waiting))), shared)
            slow = time.perf_counter() - started > _SLOW_TASK
            share = 0 if slow and not self.progress.pace else (share + _GOLDEN_RATIO) % 1
        waiting.sort(key=lambda entry: -entry[1].cost)
        worker = replace(worker, side_by_side=True)
        self.progress.restart_timing()
        if waiting and self._client is not None:
            yield from self._cluster_with(self._client, shared).run(worker, waiting)
        elif waiting:
            yield from _pool(self._workers())(delayed(worker)(number, task, shared) for number, task in waiting)

    def _workers(self) -> int:
        if self._jobs == "auto":
            if self.progress.seconds_left < _SECONDS_THAT_REPAY_WORKERS:
                return 1
            self._jobs = -1
        return int(effective_n_jobs(self._jobs))


def _pool(workers: int) -> Parallel:
    """On joblib's active backend, if that keeps fits apart and can send them.

    Threads would share the global generators that each fit seeds, and multiprocessing cannot send a lambda.
    """
    backend = get_active_backend()[0]
    if isinstance(backend, ThreadingBackend | MultiprocessingBackend):
        return Parallel(workers, backend="loky", return_as="generator_unordered")
    return Parallel(workers, return_as="generator_unordered" if backend.supports_return_generator else "list")
