"""Tagging: span scores against seqeval, and a tagger's spans and F1 against transformers."""

import random
import tempfile
from pathlib import Path

import torch
from seqeval import metrics
from seqeval.metrics.sequence_labeling import get_entities
from transformers import AutoModelForTokenClassification, BertConfig, BertForTokenClassification

from .checks import Check, close, their_tokenizer

SCHEMES = {"IOB1 and IOB2": "BI", "IOE": "IE", "IO": "I", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES", "plain": ""}
SCORES = {
    "f1": metrics.f1_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
}
# Their words are those between spaces, for heed and for transformers.
TEXTS = [
    "My name is Wolfgang and I live in Berlin .",
    "Angela Merkel met Zoë Nakamura of Siemens AG in São Paulo , and spoke French",
    "Nothing happened",
    "The Kilimanjaro Expedition reached Tanzania before the Olympic Games",
]

Tags = list[list[str]]


def save_echo_tagger(folder: Path, tags: list[str]) -> None:
    """A BERT that gives the word wN the tag N, whatever its context."""
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = specials + [f"w{number}" for number in range(len(tags))]
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=len(words),
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=1,
        id2label=dict(enumerate(tags)),
    )
    model = BertForTokenClassification(config)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_(1 if name.endswith("LayerNorm.weight") else 0)
        model.bert.embeddings.word_embeddings.weight.copy_(torch.eye(len(words)))
        model.classifier.weight.copy_(torch.eye(len(words))[len(specials) :])
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words) + "\n")


def as_seqeval_reads(sentences: Tags) -> Tags:
    """Its default mode knows B, I, O, E and S. A plain tag is a span of one token."""
    usual = {"L": "E", "U": "S", "M": "I"}
    return [
        [tag if tag == "O" else usual.get(tag[0], tag[0]) + tag[1:] if "-" in tag else "S-" + tag for tag in tags]
        for tags in sentences
    ]


def as_iob2(tags: list[str]) -> list[str]:
    written = ["O"] * len(tags)
    for label, first, last in get_entities(tags):
        written[first : last + 1] = [f"B-{label}"] + [f"I-{label}"] * (last - first)
    return written


def compare_span_scores(build, sentences=1000):
    """In each scheme, on tags that are mostly invalid."""
    draw = random.Random(0)
    for scheme, prefixes in SCHEMES.items():
        labels = ["PER", "LOC", "creative-work"] if prefixes else ["NOUN", "VERB", "ADJ"]
        tags = ["O"] + [f"{prefix}-{label}" for label in labels for prefix in prefixes] if prefixes else labels
        right = [draw.choices(tags, k=draw.randint(1, 20)) for _ in range(sentences)]
        given = [[tag if draw.random() < 0.7 else draw.choice(tags) for tag in row] for row in right]
        with tempfile.TemporaryDirectory() as name:
            folder, file = Path(name) / "model", Path(name) / "test.conll"
            save_echo_tagger(folder, tags)
            rows = (zip(*pair, strict=True) for pair in zip(given, right, strict=True))
            file.write_text("\n".join("".join(f"w{tags.index(word)} {tag}\n" for word, tag in row) for row in rows))
            ours = build.heed("eval", folder, "--test", file)[0]["test"]
        right, given = as_seqeval_reads(right), as_seqeval_reads(given)
        gaps = [abs(ours[key] - score(right, given)) for key, score in SCORES.items()]
        gaps.append(abs(ours["accuracy"] - metrics.accuracy_score([*map(as_iob2, right)], [*map(as_iob2, given)])))
        by_label = metrics.classification_report(right, given, output_dict=True)
        gaps += [abs(one["f1"] - by_label[one["label"]]["f1-score"]) for one in ours["labels"]]
        yield Check(f"{scheme} within {max(gaps):.1e}", max(gaps) < 1e-12)


def their_tags(model: str, sentences: Tags) -> list[list[tuple[str, float]]]:
    """Each word's likeliest tag, from its first subword, with its probability."""
    tokenizer = their_tokenizer(model)
    network = AutoModelForTokenClassification.from_pretrained(model).eval()
    order = sorted(range(len(sentences)), key=lambda row: len(" ".join(sentences[row])))
    answers: list[list[tuple[str, float]]] = [[] for _ in sentences]
    for start in range(0, len(order), 32):
        rows = order[start : start + 32]
        batch = tokenizer(
            [" ".join(sentences[row]) for row in rows], padding=True, return_offsets_mapping=True, return_tensors="pt"
        )
        ends = batch.pop("offset_mapping")[:, :, 1].tolist()
        probabilities, best = network(**batch).logits.softmax(-1).max(-1)
        for index, row in enumerate(rows):
            token, begin = 1, 0
            for word in sentences[row]:
                while ends[index][token] < begin:
                    token += 1
                answers[row].append(
                    (network.config.id2label[int(best[index, token])], float(probabilities[index, token]))
                )
                begin += len(word) + 1
    return answers


def compare_spans(build, ours, theirs):
    """heed opens `ours` and transformers `theirs`, each a folder or a published name."""
    sentences = [text.split() for text in TEXTS]
    spans = [span for answer in build.heed("predict", ours, *TEXTS) for span in answer["spans"]]
    expected, probabilities = [], []
    for words, tagged in zip(sentences, their_tags(theirs, sentences), strict=True):
        for label, first, last in get_entities(as_seqeval_reads([[tag for tag, _ in tagged]])[0]):
            expected.append((label, " ".join(words[first : last + 1])))
            probabilities.append(min(sure for _, sure in tagged[first : last + 1]))
    found = [(span["label"], span["text"]) for span in spans]
    if found != expected or not found:
        return Check(f"spans: {found} in heed, {expected} in transformers", False)
    return close(f"{len(spans)} spans, with probabilities", [span["probability"] for span in spans], probabilities)


def compare_f1(build, model, conll):
    blocks = [block for block in conll.read_text().split("\n\n") if block.strip() and "-DOCSTART-" not in block]
    rows = [[line.split() for line in block.strip().splitlines()] for block in blocks]
    given = [[tag for tag, _ in row] for row in their_tags(model, [[cells[0] for cells in row] for row in rows])]
    theirs = metrics.f1_score([[cells[-1] for cells in row] for row in rows], given)
    ours = build.heed("eval", model, "--test", conll)[0]["test"]["f1"]
    return Check(f"F1 {100 * ours:.2f} in heed, {100 * theirs:.2f} in transformers", abs(ours - theirs) < 0.005)
