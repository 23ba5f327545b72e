import json
import os
import signal
import string
import tempfile
from pathlib import Path

import numpy as np
import pytest

from support import THINGS, WORDS, cnn, reviews

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
os.environ["HEED_OFFLINE"] = "1"
os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.getenv("PYTHONPATH")])])


@pytest.fixture(autouse=True)
def leaves_nothing_behind(tmp_path_factory, monkeypatch):
    here, temporary = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("temporary")
    monkeypatch.chdir(here)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    yield
    assert list(here.iterdir()) == []
    assert list(temporary.glob("heed*")) == []


@pytest.fixture(scope="session")
def classifier():
    """Its labels are 0 for awful and 1 for great."""
    return cnn().fit(*reviews())


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The folder of a tiny BERT with random weights, as transformers would save it."""
    folder, width = tmp_path_factory.mktemp("bert"), 16
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *THINGS, *string.ascii_lowercase]
    tokens += "the was what it has found its my our one some".split()
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    sizes = {"vocab_size": len(tokens), "max_position_embeddings": 32, "type_vocab_size": 2}
    config = {"model_type": "bert", "hidden_size": width, "intermediate_size": width, "hidden_act": "gelu"}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, **sizes}
    (folder / "config.json").write_text(json.dumps(config))

    random, layer = np.random.default_rng(0), "encoder.layer.0."
    tables = zip(("word", "position", "token_type"), sizes.values(), strict=True)
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(0, 0.1, (rows, width)) for name, rows in tables}
    parts = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in [*parts, "attention.output.dense", "intermediate.dense", "output.dense"]:
        weights |= {
            f"{layer}{name}.weight": random.normal(0, 0.1, (width, width)),
            f"{layer}{name}.bias": np.zeros(width),
        }
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(width), f"{name}.LayerNorm.bias": np.zeros(width)}
    header, data = {}, b""
    for name, values in weights.items():
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": [len(data), len(data) + 4 * values.size]}
        data += values.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    return folder
