"""Timing a job."""

import os
import subprocess
import sys
import time
import tracemalloc
import warnings

_SECONDS_TO_REPEAT_FOR = 1.5


def timed(job, runs=5, clock=time.process_time):
    """The least CPU seconds of as many runs as fit in a moment, and so of one run of a long job; and the result."""
    times = []
    with warnings.catch_warnings(action="ignore"):
        while sum(times) < _SECONDS_TO_REPEAT_FOR and len(times) < runs:
            started = clock()
            result = job()
            times.append(clock() - started)
    return min(times), result


def seconds(job, runs=5):
    """By the wall clock, for a job that has workers."""
    return timed(job, runs, time.perf_counter)[0]


def cpu_seconds(job, runs=5):
    return timed(job, runs)[0]


def command_seconds(*arguments, runs=5):
    """CPU seconds of a whole process, with its start-up."""
    command = [sys.executable, "-m", "biasvar", *arguments]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), runs, _childrens_seconds)[0]


def _childrens_seconds():
    times = os.times()
    return times.children_user + times.children_system


def peak_bytes(job):
    """The most memory that Python and NumPy held for the job at one time."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
