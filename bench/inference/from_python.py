"""Compares the Python package's throughput with the heed program's, on one file of texts.

    python bench/inference/from_python.py build/heed MODEL TEXTS.txt

The program's time is that of answering the file, less that of answering only its first line.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import heed


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("model")
    parser.add_argument("texts", type=Path, help="one a line")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    warnings.simplefilter("ignore", heed.DataWarning)
    texts = arguments.texts.read_text("utf-8").removesuffix("\n").split("\n")
    model = heed.load(arguments.model, verbose=False)
    embeds = isinstance(model, heed.Embedder)
    answer = model.transform if embeds else model.predict
    answer(texts[:1])

    with tempfile.TemporaryDirectory() as folder:
        first = Path(folder, "first.txt")
        first.write_text(texts[0] + "\n", "utf-8")

        def run(path: Path) -> None:
            command = [arguments.program, "embed" if embeds else "predict", arguments.model, "--lines", "--input", path]
            output = ["--output", f"{folder}/vectors.npy", "--overwrite"] if embeds else []
            subprocess.run(command + output, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)

        rounds = [
            (seconds(lambda: run(arguments.texts)) - seconds(lambda: run(first)), seconds(lambda: answer(texts)))
            for _ in range(arguments.rounds)
        ]
    program, python = (len(texts) / statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"texts a second: the program {program:,.0f}, Python {python:,.0f} ({python / program:.0%})")


if __name__ == "__main__":
    main()
