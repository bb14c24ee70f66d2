"""Time the reader beside pandas.read_csv, on clean files, by CPU time. Run alone, it also times a wide job."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from biasvar.io import read_table

ROWS = 1_000_000
RUNS = 5


def cpu_seconds(*jobs: Callable[[], object], runs: int = RUNS) -> list[float]:
    """The least CPU time of each job, over runs in which they take turns."""
    times = np.empty((runs, len(jobs)))
    for run, number in np.ndindex(times.shape):
        started = time.process_time()
        jobs[number]()
        times[run, number] = time.process_time() - started
    return times.min(axis=0).tolist()


def wide_table() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 5000)).round(4)).add_prefix("x")
    return X.assign(y=X["x0"] + rng.normal(size=60))


def tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(100, 30, (ROWS, 6)).round(4)).add_prefix("x")
    numbers["count"] = rng.poisson(5, ROWS)
    numbers["price"] = rng.integers(10_000, 900_000, ROWS)
    mixed = numbers.assign(
        city=rng.choice([f"City {i}" for i in range(200)], ROWS),
        day=rng.choice(pd.date_range("2020-01-01", periods=1500).strftime("%Y-%m-%d"), ROWS),
        sold=rng.choice(["yes", "no"], ROWS),
        score=np.where(rng.random(ROWS) < 0.05, np.nan, rng.random(ROWS).round(3)),
    )
    unique = numbers.assign(
        order=[f"A{i:07}" for i in range(ROWS)], at=pd.date_range("2020-01-01", periods=ROWS, freq="37s")
    )
    return {
        "read 1,000,000 × 8 numbers": numbers,
        "read 1,000,000 × 12, with labels, dates and gaps": mixed,
        "read 1,000,000 × 10, with unique IDs and timestamps": unique,
        "read 2,000 × 2,000 numbers": pd.DataFrame(rng.normal(size=(2000, 2000)).round(4)).add_prefix("x"),
        "read 60 × 5,000 numbers": wide_table(),
    }


def measure() -> list[tuple[str, float, float, float]]:
    """Each job's name, pandas' seconds, ours, and the target for their ratio."""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for job, table in tables().items():
            table.to_csv(path, index=False)
            results.append((job, *cpu_seconds(lambda: pd.read_csv(path), lambda: read_table(path)), 0.5))
    return results


if __name__ == "__main__":
    for job, peer, ours, _ in measure():
        print(f"{job:<55}{peer:>7.3f} s{ours:>7.3f} s{ours / peer:>6.2f}×", flush=True)
