#!/usr/bin/env python3
"""Times greedy generation in heed and in the transformers library, both in f32, and prints the ratio.

    python3 bench/pytorch/generate.py [MODEL ...] [--build FOLDER]

The build needs the target language_dump. The programs take turns, and the best round of each counts. A time covers
reading the prompt and writing every token, but not loading the model. Both must write the same tokens.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

PROMPT = "The history of the printing press begins"


def compare(name: str, build: Path, tokens: int, rounds: int) -> None:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ours, theirs = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "dump.safetensors"
            command = [str(build / "tests/language_dump"), name, str(file), str(tokens), PROMPT]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            dump = load_file(file)
        ours.append(float(dump["seconds 0"]))
        ids, written = dump["ids 0"].unsqueeze(0), dump["greedy 0"]
        with torch.inference_mode():
            model(ids)  # heed has read the prompt once before, too.
            start = time.perf_counter()
            out = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=len(written), do_sample=False)
            theirs.append(time.perf_counter() - start)
        if not torch.equal(out[0, ids.shape[1] :], written):
            sys.exit(f"{name}: heed and transformers wrote different tokens")
    print(
        f"{name}: {len(written) / min(ours):.1f} tokens a second in heed, {len(written) / min(theirs):.1f} in "
        f"transformers: {min(theirs) / min(ours):.2f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--tokens", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))  # As many as heed takes.
    for name in args.models:
        compare(name, args.build, args.tokens, args.rounds)


if __name__ == "__main__":
    main()
