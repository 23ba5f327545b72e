"""Small data, tiny models, and other processes."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import heed

SAMPLES = Path(__file__).parent.parent / "samples"
WORDS = ["awful", "great", "middling"]
THINGS = ["film", "plot", "cast", "music", "script", "ending", "acting", "story", "pace", "camera"]
FORMS = ["the {1} was {0}", "{0} {1}", "what a {0} {1} it has", "I found its {1} {0}"]

CNN = {"embedding": 8, "filters": 6, "epochs": 6, "lr": 0.03, "dropout": 0}
ENCODER = {"from_": "none", "embedding": 16, "layers": 1, "heads": 2, "feed_forward": 16, "lr": 0.01}


def reviews(classes=2):
    """Texts, and for each the position of its word in WORDS."""
    rows = list(itertools.product(THINGS, FORMS, range(classes)))
    return [form.format(WORDS[label], thing) for thing, form, label in rows], [label for _, _, label in rows]


def cnn(**parameters):
    return heed.TextClassifier("cnn", **(CNN | parameters))


def command(*arguments, **options):
    """The JSON objects that `python -m heed` prints."""
    line = [sys.executable, "-m", "heed", *map(str, arguments), "--json"]
    done = subprocess.run(line, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
