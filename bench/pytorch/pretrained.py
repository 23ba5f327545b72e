#!/usr/bin/env python3
"""Fine-tunes a pretrained encoder with the transformers library for one epoch, as heed's `pretrained` does.

Batches are random, and padded to their longest text. It prints one JSON line with the tokens and seconds trained.
"""

import argparse
import json
import random
import time
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

BATCH_SIZE = 32
MARKERS = 2  # heed does not count [CLS] and [SEP] among its training tokens.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a header, and then lines of a text, a tab and 0 or 1")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--limit", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)

    lines = args.table.read_text(encoding="utf-8").splitlines()[1:]
    rows = [line.split("\t") for line in random.Random(0).sample(lines, args.limit)]
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    # heed has no dropout on the attention weights either.
    encoder = AutoModel.from_pretrained(args.model, attention_probs_dropout_prob=0.0).train()
    head = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(encoder.config.hidden_size, 2))
    parameters = [*encoder.parameters(), *head.parameters()]
    optimizer = torch.optim.AdamW(parameters, lr=1e-4, fused=True)

    tokens, seconds = 0, 0.0
    for first in range(0, len(rows), BATCH_SIZE):
        texts, labels = zip(*rows[first : first + BATCH_SIZE], strict=True)
        batch = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        mask = batch["attention_mask"].unsqueeze(-1)
        start = time.perf_counter()
        means = (encoder(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
        torch.nn.functional.cross_entropy(head(means), torch.tensor([int(label) for label in labels])).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seconds += time.perf_counter() - start
        tokens += int(mask.sum()) - MARKERS * len(texts)
    print(json.dumps({"train_tokens": tokens, "train_seconds": seconds}))


if __name__ == "__main__":
    main()
