#!/usr/bin/env python3
"""Checks heed's token ids and hidden states against the transformers library.

python3 tests/pytorch/agree_bert.py MODEL TEXTS [BUILD FOLDER]

TEXTS has a text on each line. The ids of all are compared, and the states of the first 20.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

STATES_COMPARED = 20
TOLERANCE = 1e-4

name, path = sys.argv[1:3]
build = Path(sys.argv[3]) if len(sys.argv) > 3 else Path(__file__).resolve().parents[2] / "build"
with tempfile.TemporaryDirectory() as folder:
    dump = f"{folder}/dump.safetensors"
    subprocess.run([build / "tests/bert_dump", name, path, str(STATES_COMPARED), dump], check=True)
    ours = load_file(dump)

texts = Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")
theirs = AutoTokenizer.from_pretrained(name)(texts, truncation=False, verbose=False)["input_ids"]
differing = [i + 1 for i, ids in enumerate(theirs) if ids != ours[f"ids {i}"].tolist()]

model = AutoModel.from_pretrained(name).eval()
largest = 0.0
with torch.no_grad():
    for i, ids in enumerate(theirs[:STATES_COMPARED]):
        states = model(torch.tensor([ids[: model.config.max_position_embeddings]])).last_hidden_state[0]
        largest = max(largest, (states - ours[f"states {i}"]).abs().nan_to_num(torch.inf).max().item())

print(f"{len(differing)} of {len(texts)} lines have other ids {differing[:10]}; states differ by {largest:.1e}")
sys.exit(1 if differing or largest > TOLERANCE else 0)
