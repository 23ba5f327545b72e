"""Compares heed's tagging with seqeval and transformers.

    python3 tests/pytorch/published/tagging.py BUILD [MODEL [CONLL_FILE]]

It compares the scores of random tags in every scheme; then a published tagger's spans and their
probabilities; and then that tagger's F1 on a CoNLL file.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from seqeval import metrics
from seqeval.metrics.sequence_labeling import get_entities
from transformers import AutoModelForTokenClassification, AutoTokenizer, BertConfig, BertForTokenClassification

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


def heed_json(build: Path, *arguments: object) -> list[dict]:
    command = [str(build / "heed"), *map(str, arguments), "--json"]
    return [json.loads(line) for line in subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()]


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


def compare_span_scores(build: Path, sentences: int = 1000) -> dict[str, float]:
    """For each scheme, the largest difference from seqeval's scores, on tags that are mostly invalid."""
    draw = random.Random(0)
    differences = {}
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
            ours = heed_json(build, "eval", folder, "--test", file)[0]["test"]
        right, given = as_seqeval_reads(right), as_seqeval_reads(given)
        gaps = [abs(ours[key] - score(right, given)) for key, score in SCORES.items()]
        gaps.append(abs(ours["accuracy"] - metrics.accuracy_score([*map(as_iob2, right)], [*map(as_iob2, given)])))
        by_label = metrics.classification_report(right, given, output_dict=True)
        gaps += [abs(one["f1"] - by_label[one["label"]]["f1-score"]) for one in ours["labels"]]
        differences[scheme] = float(max(gaps))
    return differences


def their_tags(model: str, sentences: Tags) -> list[list[tuple[str, float]]]:
    """Each word's likeliest tag, from its first subword, with its probability."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForTokenClassification.from_pretrained(model).eval()
    order = sorted(range(len(sentences)), key=lambda row: len(" ".join(sentences[row])))
    answers: list[list[tuple[str, float]]] = [[] for _ in sentences]
    for start in range(0, len(order), 32):
        rows = order[start : start + 32]
        batch = tokenizer(
            [" ".join(sentences[row]) for row in rows], padding=True, return_offsets_mapping=True, return_tensors="pt"
        )
        ends = batch.pop("offset_mapping")[:, :, 1].tolist()
        with torch.no_grad():
            probabilities, best = network(**batch).logits.softmax(-1).max(-1)
        for index, row in enumerate(rows):
            token, begin = 1, 0
            for word in sentences[row]:
                while ends[index][token] < begin:
                    token += 1
                answers[row].append((network.config.id2label[int(best[index, token])], float(probabilities[index, token])))
                begin += len(word) + 1
    return answers


def compare_spans(build: Path, model: str) -> float:
    """The largest difference in a span's probability; infinite if the spans differ. `model` may be an export."""
    sentences = [text.split() for text in TEXTS]
    gaps = [0.0]
    answers = heed_json(build, "predict", model, *TEXTS)
    for words, tagged, ours in zip(sentences, their_tags(model, sentences), answers, strict=True):
        theirs = get_entities(as_seqeval_reads([[tag for tag, _ in tagged]])[0])
        if [(label, " ".join(words[first : last + 1])) for label, first, last in theirs] != [
            (span["label"], span["text"]) for span in ours["spans"]
        ]:
            return float("inf")
        for (_, first, last), span in zip(theirs, ours["spans"], strict=True):
            gaps.append(abs(span["probability"] - min(sure for _, sure in tagged[first : last + 1])))
    return max(gaps)


def compare_f1(build: Path, model: str, conll: Path) -> tuple[float, float]:
    """The span F1 of heed, and that of transformers with seqeval."""
    blocks = [block for block in conll.read_text().split("\n\n") if block.strip() and "-DOCSTART-" not in block]
    rows = [[line.split() for line in block.strip().splitlines()] for block in blocks]
    given = [[tag for tag, _ in row] for row in their_tags(model, [[cells[0] for cells in row] for row in rows])]
    theirs = metrics.f1_score([[cells[-1] for cells in row] for row in rows], given)
    return heed_json(build, "eval", model, "--test", conll)[0]["test"]["f1"], float(theirs)


def main() -> int:
    build = Path(sys.argv[1])
    differences = compare_span_scores(build)
    print("Largest differences from seqeval:", differences)
    agrees = max(differences.values()) < 1e-12
    if len(sys.argv) > 2:
        gap = compare_spans(build, sys.argv[2])
        print(f"Largest difference in a span's probability: {gap:.1e}")
        agrees = agrees and gap < 1e-4
    if len(sys.argv) > 3:
        ours, theirs = compare_f1(build, sys.argv[2], Path(sys.argv[3]))
        print(f"F1: {100 * ours:.2f} in heed, {100 * theirs:.2f} in transformers")
        agrees = agrees and abs(ours - theirs) < 0.005
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
