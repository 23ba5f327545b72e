#!/usr/bin/env python3
"""Times heed and PyTorch side by side, and prints a table.

    python3 bench/pytorch/compare.py [WORKLOAD ...] [--python PATH ...] [--imdb ARCHIVE]

The programs take turns, and the best round of each counts, because timings on a shared machine swing widely.
With several --python, each a PyTorch build, the fastest is the one to beat.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORKLOADS = [
    "bigru_attention",
    "bilstm_attention",
    "han",
    "conv_attention",
    "transformer",
    "bahdanau",
    "luong",
    "predict_one",
    "small_ops",
]
Command = Sequence[object]


def run(command: Command) -> dict[str, Any]:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def print_row(
    name: str, ours: Command, theirs: list[Command], cost: Callable[[dict[str, Any]], float], rounds: int
) -> None:
    costs = [[cost(run(command)) for command in [ours, *theirs]] for _ in range(rounds)]
    heed, pytorch = min(row[0] for row in costs), min(min(row[1:]) for row in costs)
    print(f"| {name} | {heed:.1f} | {pytorch:.1f} | {pytorch / heed:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"by default {', '.join(WORKLOADS)}")
    parser.add_argument("--python", action="append", help="an interpreter that has PyTorch; by default this one")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--imdb", metavar="ARCHIVE", help="time training on real reviews, and only the named workloads")
    parser.add_argument("--limit", type=int, default=1000, help="reviews for --imdb")
    args = parser.parse_args()
    pythons = args.python or [sys.executable]
    threads = ["--threads", args.threads]

    print("| Workload | heed, ms | PyTorch, ms | Times PyTorch's speed |\n|---|---:|---:|---:|")
    for name in args.names or ([] if args.imdb else WORKLOADS):
        theirs: list[Command] = [[python, HERE / "workloads.py", name, *threads] for python in pythons]
        print_row(name, [args.build / "heed-bench", name, *threads], theirs, lambda result: result["ms"], args.rounds)
    if args.imdb:
        options = ["--limit", args.limit, "--epochs", 1, *threads]
        with tempfile.TemporaryDirectory() as out:
            train = ["train", "bigru-attention", "--data", args.imdb, "--out", out, "--overwrite", "--json"]
            print_row(
                "IMDB, per 1,000 training tokens",
                [args.build / "heed", *train, *options],
                [[python, HERE / "imdb.py", args.imdb, *options] for python in pythons],
                lambda result: 1e6 * result["train_seconds"] / result["train_tokens"],
                args.rounds,
            )


if __name__ == "__main__":
    main()
