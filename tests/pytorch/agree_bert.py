#!/usr/bin/env python3
"""Checks heed's token ids, states, logits and sentence vectors against transformers and sentence-transformers.

python3 tests/pytorch/agree_bert.py                               tiny models, one for each field that matters
python3 tests/pytorch/agree_bert.py MODEL TEXTS [BUILD FOLDER]    a published model

TEXTS has a text on each line. The ids of all are compared, and the outputs for the first 20.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from tiny_berts import random_texts, save_tiny_models
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

OUTPUTS_COMPARED = 20
TOLERANCE = 1e-4
BUILD = Path(sys.argv[3]) if len(sys.argv) > 3 else Path(__file__).resolve().parents[2] / "build"


@torch.no_grad()
def agrees(name: str, path: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        dump = f"{folder}/dump.safetensors"
        subprocess.run([str(BUILD / "tests/bert_dump"), name, str(path), str(OUTPUTS_COMPARED), dump], check=True)
        ours = load_file(dump)

    texts = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    embedder = None
    if "sentence 0" in ours:  # Its modules may change the tokeniser's case.
        embedder = SentenceTransformer(name, processor_kwargs={"split_special_tokens": True})
    tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
    if embedder is not None:
        tokenizer.backend_tokenizer.normalizer = embedder.tokenizer.backend_tokenizer.normalizer
    all_ids = tokenizer(texts, truncation=False, verbose=False)["input_ids"]
    differing = [i + 1 for i, ids in enumerate(all_ids) if ids != ours[f"ids {i}"].tolist()]

    texts = texts[:OUTPUTS_COMPARED]
    encoder = AutoModel.from_pretrained(name, dtype=torch.float32)
    limit = min(tokenizer.model_max_length, encoder.config.max_position_embeddings)
    inputs = [torch.tensor([ids]) for ids in tokenizer(texts, truncation=True, max_length=limit)["input_ids"]]
    theirs = {"states": [encoder(ids).last_hidden_state[0] for ids in inputs]}
    if "logits 0" in ours:
        classifier = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
        theirs["logits"] = [classifier(ids).logits for ids in inputs]
    if embedder is not None:
        theirs["sentence"] = list(embedder.encode(texts, convert_to_tensor=True))
    largest = {
        kind: max((x - ours[f"{kind} {i}"]).abs().nan_to_num(torch.inf).max().item() for i, x in enumerate(outputs))
        for kind, outputs in theirs.items()
    }

    differences = ", ".join(f"{kind} {value:.1e}" for kind, value in largest.items())
    print(f"{Path(name).name}: {len(differing)} of {len(all_ids)} lines have other ids {differing[:10]}; {differences}")
    return not differing and max(largest.values()) <= TOLERANCE


if len(sys.argv) > 1:
    sys.exit(0 if agrees(sys.argv[1], Path(sys.argv[2])) else 1)
with tempfile.TemporaryDirectory() as scratch:
    lines = Path(scratch) / "texts.txt"
    lines.write_text("\n".join(random_texts(2000)) + "\n", encoding="utf-8")
    results = [agrees(str(model), lines) for model in save_tiny_models(Path(scratch))]
sys.exit(0 if all(results) else 1)
