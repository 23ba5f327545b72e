#!/usr/bin/env python3
"""Checks that heed gives the answers of transformers, for published models and for those that it exports.

    cmake --build build --target published_dumps
    python3 tests/pytorch/agree_published.py                 everything; it downloads nine models, 3.6 GB
    python3 tests/pytorch/agree_published.py MODEL ...       only these published models, by name or folder
    python3 tests/pytorch/agree_published.py --only exports

It needs the packages torch, transformers, sentence-transformers and seqeval. An error is max(abs(difference)) over
max(abs(value)), and must be at most 1e-4. Token ids, spans and greedy tokens must be the same.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import torch
import transformers
from published import embeddings, encoders, exports, language, tagging, tokens
from published.checks import Build
from published.texts import SHORT_TEXTS, generate_texts
from published.tiny_encoders import random_texts, save_tiny_embedders, save_tiny_encoders
from published.tiny_tokenizers import save_tiny_tokenizers

MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "dslim/bert-base-NER",
    "distilbert/distilgpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]


def compare_model(build, model, token_texts, texts, conll=None):
    """Its tokeniser and then, as its head says, what it computes."""
    yield tokens.compare_tokens(build, model, token_texts)
    config = transformers.AutoConfig.from_pretrained(model)
    head = (config.architectures or [""])[0]
    if head.endswith(("ForCausalLM", "LMHeadModel")):
        yield from language.compare_generation(build, model, model)
        return
    yield encoders.compare_states(build, model, texts)
    if head.endswith("ForSequenceClassification"):
        if not encoders.is_cross_encoder(config):
            yield encoders.compare_answers(build, model, model, texts)
        yield encoders.compare_answers(build, model, model, *encoders.generate_pairs())
    elif head.endswith("ForTokenClassification"):
        yield tagging.compare_spans(build, model, model)
        if conll:
            yield tagging.compare_f1(build, model, conll)
    else:
        yield embeddings.compare_vectors(build, model, model, texts)


# Each part yields the name of a model with its checks.
def published(build, scratch, arguments):
    for model in arguments.models or MODELS:
        yield model, compare_model(build, model, generate_texts(2000), SHORT_TEXTS, arguments.conll)


def tokenizers(build, scratch, arguments):
    for folder in save_tiny_tokenizers(scratch, generate_texts(300, seed=1)):
        yield f"The tokeniser {folder.name}", [tokens.compare_tokens(build, folder, generate_texts(400))]


def tiny(build, scratch, arguments):
    texts = random_texts(2000)
    for folder in save_tiny_encoders(scratch):
        yield f"The encoder {folder.name}", compare_model(build, folder, texts, texts[:20])
    for folder in save_tiny_embedders(scratch):
        yield f"The embedder {folder.name}", embeddings.compare_embedder(build, folder, texts[:200])
    for folder in language.save_tiny_decoders(scratch):
        yield f"The language model {folder.name}", language.compare_generation(build, folder, folder)


def exported(build, scratch, arguments):
    yield from exports.compare_exports(build, scratch)


def scores(build, scratch, arguments):
    yield "Span scores against seqeval", tagging.compare_span_scores(build)


PARTS = {"published": published, "tokenizers": tokenizers, "tiny": tiny, "exports": exported, "scores": scores}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--conll", type=Path, metavar="FILE", help="also compare a published tagger's F1 on this file")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    results = []
    for part in arguments.only or (["published"] if arguments.models else PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            for name, checks in PARTS[part](Build(arguments.build), Path(scratch), arguments):
                print(name)
                for check in checks:
                    print(f"  {'ok' if check.passes else 'DIFFERENT'}  {check.text}", flush=True)
                    results.append(check.passes)
    print(f"{sum(results)} of {len(results)} checks pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
