#!/usr/bin/env python3
"""Times heed and PyTorch side by side, and prints a table.

    python3 bench/pytorch/compare.py [WORKLOAD ...] [--python PATH ...] [--imdb ARCHIVE] [--sst2 TABLE] [--chart SVG]

The programs take turns, and the best round of each counts, because timings on a shared machine swing widely.
With several --python, each a PyTorch build, the fastest is the one to beat.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
    "llama",
    "convnet",
    "pinn",
    "predict_one",
    "small_ops",
]
Command = Sequence[object]
Result = dict[str, Any]


def run(command: Command) -> Result:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return json.loads(done.stdout)


@dataclass
class Comparison:
    name: str
    ours: Result
    theirs: Result

    @property
    def speed_up(self) -> float:
        return float(self.theirs["ms"] / self.ours["ms"])


def compare(
    name: str, ours: Command, theirs: list[Command], cost: Callable[[Result], float], rounds: int
) -> Comparison:
    def timed(command: Command) -> Result:
        result = run(command)
        return result | {"ms": cost(result)}

    def best(results: list[Result]) -> Result:
        return min(results, key=lambda result: result["ms"])

    turns = [[timed(command) for command in [ours, *theirs]] for _ in range(rounds)]
    return Comparison(name, best([turn[0] for turn in turns]), best([best(turn[1:]) for turn in turns]))


def table_row(row: Comparison, peak_gflops: float) -> str:
    gflops = 1e3 * row.ours.get("gflop", 0) / row.ours["ms"]
    cells = [
        row.name,
        f"{row.ours['ms']:.1f}",
        f"{row.theirs['ms']:.1f}",
        f"{row.speed_up:.2f}",
        f"{gflops / peak_gflops:.0%}" if gflops else "",
        *(str(side["peak_mb"]) if "peak_mb" in row.ours else "" for side in (row.ours, row.theirs)),
    ]
    return f"| {' | '.join(cells)} |"


def chart(rows: list[Comparison]) -> str:
    """Bars on a logarithmic scale, which start at PyTorch's speed."""
    origin, per_doubling, pitch = 260, 90, 24
    bottom = 36 + pitch * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {bottom + 26}" style="font: 13px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{origin}" y="20" font-weight="bold">Times PyTorch\'s speed</text>',
    ]
    for doublings in range(6):
        x = origin + per_doubling * doublings
        parts.append(f'<path d="M{x} 30V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle" fill="#555">{2**doublings}</text>')
    for place, row in enumerate(rows):
        y, length = 36 + pitch * place, per_doubling * math.log2(row.speed_up)
        parts.append(f'<text x="{origin - 40}" y="{y + 13}" text-anchor="end">{row.name}</text>')
        parts.append(f'<path d="M{origin} {y + 8}h{length:.0f}" stroke="#d9730d" stroke-width="16"/>')
        parts.append(f'<text x="{origin + max(length, 0) + 6:.0f}" y="{y + 13}">{row.speed_up:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"by default {', '.join(WORKLOADS)}")
    parser.add_argument("--python", action="append", help="an interpreter that has PyTorch; by default this one")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--imdb", metavar="ARCHIVE", help="also time training on real reviews")
    parser.add_argument("--sst2", metavar="TABLE", help="also time fine-tuning MiniLM; it needs transformers")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the ratios")
    parser.add_argument("--limit", type=int, default=1000, help="texts for --imdb and --sst2")
    args = parser.parse_args()
    pythons = args.python or [sys.executable]
    threads = ["--threads", args.threads]

    bench = args.build / "heed-bench"
    peak = max(1e3 * top["gflop"] / top["ms"] for top in (run([bench, "peak", *threads]) for _ in range(args.rounds)))
    print(f"The machine's peak is {peak:.0f} GFLOP/s.\n")
    print("| Workload | heed, ms | PyTorch, ms | Times PyTorch's speed | Share of peak | heed, MB | PyTorch, MB |")
    print("|---|" + "---:|" * 6)
    rows: list[Comparison] = []

    def add(name: str, ours: Command, theirs: Command, cost: Callable[[Result], float]) -> None:
        rows.append(compare(name, ours, [[python, *theirs] for python in pythons], cost, args.rounds))
        print(table_row(rows[-1], peak), flush=True)

    def add_training(name: str, model: list[str], script: list[object], data: str) -> None:
        options = ["--limit", args.limit, *threads]
        with tempfile.TemporaryDirectory() as out:
            train = ["train", *model, "--data", data, "--epochs", 1, "--out", out, "--overwrite", "--json"]
            add(
                f"{name}, per 1,000 training tokens",
                [args.build / "heed", *train, *options],
                [*script, data, *options],
                lambda result: 1e6 * result["train_seconds"] / result["train_tokens"],
            )

    for name in args.names or WORKLOADS:
        add(name, [bench, name, *threads], [HERE / "workloads.py", name, *threads], lambda result: result["ms"])
    if args.imdb:
        add_training("IMDB", ["bigru-attention"], [HERE / "imdb.py", "--epochs", 1], args.imdb)
    if args.sst2:
        add_training("MiniLM", ["pretrained", "--set", "batch_size=32"], [HERE / "pretrained.py"], args.sst2)
    if args.chart:
        args.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
