"""An encoder's hidden states, and the answers of a classifier or a regressor."""

import random

import torch
from transformers import AutoModel, AutoModelForSequenceClassification

from .checks import close, json_lines, their_tokenizer

WORDS = "how many people live in Berlin? A man isn't playing the flute, café 3.5 million 很好 🙂 unbelievably".split()
PAIR_LENGTHS = [(7, 12), (12, 3), (1, 1), (6, 0), (0, 6), (9, 600), (600, 9), (400, 450), (450, 400)]


def generate_pairs():
    """The first texts and the second. Some are empty, and some are too long on one side or on both."""
    draw = random.Random(0)
    texts, pairs = ([" ".join(draw.choices(WORDS, k=k)) for k in side] for side in zip(*PAIR_LENGTHS, strict=True))
    return [*texts, texts[-1]], [*pairs, texts[-1]]  # Equally long, so the rule for an odd token shows.


def their_outputs(auto_class, model, *columns):
    """For each row alone, without padding."""
    tokenizer = their_tokenizer(model)
    network, loading = auto_class.from_pretrained(model, dtype=torch.float32, output_loading_info=True)
    assert not [key for key in loading["missing_keys"] if not key.startswith("pooler.")], loading
    limit = min(tokenizer.model_max_length, network.config.max_position_embeddings)
    options = {"truncation": True, "max_length": limit, "return_tensors": "pt"}
    rows = zip(*columns, strict=True)
    return network.config, [network(**tokenizer(*([text] for text in row), **options)) for row in rows]


def is_cross_encoder(config):
    """Whether sentence-transformers has marked it so. heed then takes only pairs."""
    marks = getattr(config, "sentence_transformers", {})
    return hasattr(config, "sbert_ce_default_activation_function") or "activation_fn" in marks


def compare_states(build, model, texts):
    ours, _ = build.dump("bert_dump", model, *texts)
    _, theirs = their_outputs(AutoModel, model, texts)
    ours = [ours[f"states {i}"] for i in range(len(texts))]
    return close(f"states of {len(texts)} texts", ours, [output.last_hidden_state[0] for output in theirs])


def compare_answers(build, ours, theirs, texts, pairs=None):
    """heed opens `ours` and transformers `theirs`, each a folder or a published name."""
    columns = {"text": texts, "text_pair": pairs} if pairs else {"text": texts}
    options = ["--text-column", "text", *(["--pair-column", "text_pair"] if pairs else [])]
    inputs = f"{len(texts)} {'pairs' if pairs else 'texts'}"
    config, outputs = their_outputs(AutoModelForSequenceClassification, theirs, *columns.values())
    logits = [output.logits[0] for output in outputs]
    if config.num_labels == 1:
        answers = build.heed("predict", ours, *options, stdin=json_lines(**columns))
        return close(f"values of {inputs}", [[answer["value"]] for answer in answers], logits)
    answers = build.heed("predict", ours, *options, "--top", config.num_labels, stdin=json_lines(**columns))
    by_label = [{one["label"]: one["probability"] for one in answer["top"]} for answer in answers]
    # Where the config has no names, heed has numbers.
    probabilities = [[row.get(config.id2label[i], row.get(str(i))) for i in range(len(row))] for row in by_label]
    are_sets = config.problem_type == "multi_label_classification"
    return close(
        f"probabilities of {inputs}", probabilities, [x.sigmoid() if are_sets else x.softmax(0) for x in logits]
    )
