#!/usr/bin/env python3
"""Times plain ops in heed and in PyTorch, and prints each case's ratio and their geometric mean.

    python3 bench/pytorch/compare_ops.py [ops | other_ops] [--python PATH] [--rounds 3]

The programs take turns, and each case's best round counts.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent


def keep_best(best: dict[str, float], command: Sequence[object]) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    for case in map(json.loads, done.stdout.splitlines()):
        best[case["name"]] = min(case["ms"], best.get(case["name"], math.inf))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", nargs="?", choices=["ops", "other_ops"], default="ops")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose names contain this")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has PyTorch; by default this one")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    options = [args.set, "--threads", args.threads, *(["--only", args.only] if args.only else [])]

    ours: dict[str, float] = {}
    theirs: dict[str, float] = {}
    for _ in range(args.rounds):
        keep_best(ours, [args.build / "heed-bench", *options])
        keep_best(theirs, [args.python, HERE / "ops.py", *options])
    if ours.keys() != theirs.keys():
        sys.exit(f"Only one of the programs has the cases {sorted(ours.keys() ^ theirs.keys())}")
    if not ours:
        sys.exit("No case was run")

    ratios = {name: theirs[name] / ours[name] for name in ours}
    print("| Case | heed, ms | PyTorch, ms | Speed-up |\n|---|---:|---:|---:|")
    for name, ratio in ratios.items():
        print(f"| {name} | {ours[name]:.3f} | {theirs[name]:.3f} | {ratio:.2f} |")
    worst = min(ratios, key=lambda name: ratios[name])
    print(f"\nThe geometric mean of {len(ratios)} cases is {statistics.geometric_mean(ratios.values()):.2f}.")
    print(f"The lowest is {ratios[worst]:.2f}, for {worst}.")


if __name__ == "__main__":
    main()
