#!/usr/bin/env python3
"""Prints a table of generated short texts in many classes, for measuring time and memory.

    python3 bench/classify/many_classes.py CLASSES [--rows 50000] > FILE.csv

Each text has three of its class's six words, among seven others that follow Zipf's law.
"""

import argparse
import itertools
import random
import string


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("classes", type=int)
    parser.add_argument("--rows", type=int, default=50_000)
    args = parser.parse_args()
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(3, 8))) for _ in range(20_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    own = [draw.sample(words, 6) for _ in range(args.classes)]
    print("text,label")
    for row in range(args.rows):
        label = row % args.classes
        text = draw.sample(own[label], 3) + draw.choices(words, cum_weights=zipf, k=7)
        draw.shuffle(text)
        print(f"{' '.join(text)},class{label}")


if __name__ == "__main__":
    main()
