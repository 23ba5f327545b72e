"""Compares heed's answers to pairs of texts with those of transformers.

    python3 tests/pytorch/agree_pairs.py MODEL... [--heed build/heed]

A MODEL is a published classifier or cross-encoder, or a model that heed trained on pairs, which is exported first.
The pairs are generated. Some have an empty text, and some are too long on one side or on both.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

TOLERANCE = 1e-4
WORDS = "how many people live in Berlin? A man isn't playing the flute, café 3.5 million 很好 🙂 unbelievably".split()
LENGTHS = [(7, 12), (12, 3), (1, 1), (6, 0), (0, 6), (9, 600), (600, 9), (400, 450), (450, 400)]


def generated_pairs() -> list[tuple[str, str]]:
    draw = random.Random(0)
    pairs = [(" ".join(draw.choices(WORDS, k=a)), " ".join(draw.choices(WORDS, k=b))) for a, b in LENGTHS]
    return [*pairs, (pairs[-1][0], pairs[-1][0])]  # Equally long, so the rule for an odd token shows.


def heeds_answers(heed: str, model: str, pairs: list[tuple[str, str]]) -> list[dict]:
    rows = "".join(json.dumps({"text": text, "text_pair": pair}) + "\n" for text, pair in pairs)
    command = [heed, "predict", model, "--json", "--text-column", "text", "--pair-column", "text_pair"]
    output = subprocess.run(command, input=rows, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def largest_difference(heed: str, model: str, scratch: Path) -> float:
    """Of a value, relative to the largest, or of the likeliest label's probability."""
    published = model
    config = Path(model) / "config.json"
    if config.exists() and json.loads(config.read_text()).get("format") == "heed-model":
        published = str(scratch / "exported")
        subprocess.run([heed, "export", model, "--out", published, "--overwrite"], check=True)
    tokenizer = AutoTokenizer.from_pretrained(published)
    network = AutoModelForSequenceClassification.from_pretrained(published).eval()
    pairs = generated_pairs()
    differences, scale = [], 1.0
    for (text, pair), answer in zip(pairs, heeds_answers(heed, model, pairs), strict=True):
        with torch.no_grad():
            logits = network(**tokenizer([text], [pair], truncation=True, return_tensors="pt")).logits[0]
        if "value" in answer:
            differences.append(abs(logits.item() - answer["value"]))
            scale = max(scale, abs(logits.item()))
        else:
            label = network.config.label2id[answer["label"]]
            differences.append(abs(logits.softmax(0)[label].item() - answer["probability"]))
    return max(differences) / scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--heed", default="build/heed")
    arguments = parser.parse_args()
    agree = True
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models:
            difference = largest_difference(arguments.heed, model, Path(scratch))
            print(f"{model}: the largest difference is {difference:.1e}")
            agree &= difference <= TOLERANCE
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
