"""Every speed target, each measured beside its peer in this one run.

python benchmarks/run.py [simulation] [selection] [solvers] [reader] [whole_jobs]
"""

import importlib
import sys

PARTS = ("simulation", "selection", "solvers", "reader", "whole_jobs")


def main(parts):
    print(f"{'Job':<78}{'Peer, s':>9}{'Ours, s':>9}{'Ratio':>9}{'Target':>8}")
    for part in (part for part in parts if part != "whole_jobs"):
        for job, peer, ours, target in importlib.import_module(part).measure():
            missed = "  missed" * (peer / ours < target)
            print(f"{job:<78}{peer:>9.3f}{ours:>9.3f}{peer / ours:>8.2f}×{target:>7g}×{missed}", flush=True)
    if "whole_jobs" in parts:
        print()
        importlib.import_module("whole_jobs").main()


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
