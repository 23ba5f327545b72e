"""Trains a model of each task briefly, and compares heed's folder with what transformers makes of its export."""

import random
import tempfile
from pathlib import Path

from . import embeddings, encoders, language, tagging
from .checks import json_lines
from .texts import SHORT_TEXTS
from .tiny_encoders import TOKENIZERS, save_tiny_family

EXAMPLES = 60
# Whether a text has these words decides its labels.
KEY_WORDS = ["Berlin?", "flute,", "million"]


def generate_rows():
    """The data of each kind of task, with the options that say which it is."""
    draw = random.Random(0)
    texts, pairs = ([" ".join(draw.sample(encoders.WORDS, 6)) for _ in range(EXAMPLES)] for _ in range(2))
    sets = [[word.strip("?,") for word in KEY_WORDS if word in text] for text in texts]
    labels, values = [[*found, "other"][0] for found in sets], [10 + 2.5 * len(found) + draw.random() for found in sets]
    words = [text.split() for text in texts]
    tags = [["B-KEY" if word in KEY_WORDS else "B-NAME" if len(word) < 4 else "O" for word in row] for row in words]
    paired = ["--pair-column", "text_pair"]
    return {
        "classifier": (json_lines(text=texts, label=labels), []),
        "multi-label classifier": (json_lines(text=texts, labels=sets), ["--multi-label"]),
        "regressor": (json_lines(text=texts, label=values), ["--task", "regress"]),
        "classifier of pairs": (json_lines(text=texts, text_pair=pairs, label=labels), paired),
        "regressor of pairs": (json_lines(text=texts, text_pair=pairs, label=values), [*paired, "--task", "regress"]),
        "tagger": (json_lines(tokens=words, tags=tags), ["--task", "tag", "--set", "decoding=argmax"]),
        "embedder": (json_lines(text=texts, text_pair=pairs), [*paired, "--task", "embed"]),
    }


def train_and_export(build, scratch, model, data, *options):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    file = folder / ("data.jsonl" if data.startswith("{") else "data.txt")
    file.write_text(data, encoding="utf-8")
    build.heed("train", model, "--data", file, "--out", folder / "run", *options)
    build.heed("export", folder / "run", "--out", folder / "exported")
    return folder / "run", folder / "exported"


def compare_encoder(build, scratch, kind, *settings):
    data, options = generate_rows()[kind]
    folders = train_and_export(build, scratch, "pretrained", data, *options, "--epochs", 2, "--set", *settings)
    if kind == "tagger":
        yield tagging.compare_spans(build, *folders)
    elif kind == "embedder":
        yield embeddings.compare_vectors(build, *folders, SHORT_TEXTS)
    elif kind.endswith("pairs"):
        yield encoders.compare_answers(build, *folders, *encoders.generate_pairs())
    else:
        yield encoders.compare_answers(build, *folders, SHORT_TEXTS)


def compare_decoder(build, scratch, *settings, as_documents=False):
    text = Path(__file__).read_text(encoding="utf-8")
    data = json_lines(text=text.split("\n")) if as_documents else text
    folders = train_and_export(build, scratch, "gpt", data, "--limit", 30, "--epochs", 3, "--set", *settings)
    yield from language.compare_generation(build, *folders)


def compare_exports(build, scratch):
    for kind in generate_rows():
        yield f"MiniLM as {kind}", compare_encoder(build, scratch, kind, f"from={TOKENIZERS['bert']}")
    for family in TOKENIZERS:
        start = [f"from={save_tiny_family(scratch / family, family)}", "lr=0.003"]
        cases = [
            ("classifier", "pool=first", "dense=tanh", "keep=start"),
            ("regressor of pairs", "pool=first"),
            ("tagger",),
        ]
        cases += [("embedder",)] if family == "mpnet" else [("embedder",), ("classifier of pairs", "pool=mean")]
        for kind, *settings in cases:
            name = " ".join([f"A tiny {family} as {kind}", *settings])
            yield name, compare_encoder(build, scratch, kind, *start, *settings)

    yield "gpt on characters", compare_decoder(build, scratch, "tokens=characters")
    yield "gpt on subwords", compare_decoder(build, scratch, "tokens=subwords", "kv_heads=1", as_documents=True)
    for number, folder in enumerate(language.save_tiny_decoders(scratch)):
        lora = f"lora={number % 2 * 4}"
        yield f"A tiny {folder.name}, fine-tuned with {lora}", compare_decoder(build, scratch, f"from={folder}", lora)
