"""Stores every kind of model and checkpoint with an earlier heed, and opens each with this one.

stored_models.py OLD_PROGRAM NEW_PROGRAM, in an empty folder. All data is generated.
"""

import csv
import json
import math
import random
import shutil
import signal
import struct
import subprocess
import sys
import time
import wave
from pathlib import Path

OLD, NEW = sys.argv[1:]
SMALL = "--set embedding=16 "
ENCODER = SMALL + "heads=2 layers=1 feed_forward=16 "
DECODER = SMALL + "hidden=16 "
# Attention's dropout is off, since releases may draw it differently.
RUNS = {
    "bigru-attention": "bigru-attention --data reviews.csv " + SMALL + "hidden=8",
    "han": "han --data reviews.csv " + SMALL + "hidden=8",
    "structured-attention": "structured-attention --data reviews.csv " + SMALL + "filters1=8 filters2=8 filters3=8",
    "cnn": "cnn --data reviews.csv " + SMALL + "filters=8 augment=swap,noise",
    "cnn-attention": "cnn-attention --data reviews.csv " + SMALL + "filters=8",
    "transformer": "transformer --data reviews.csv " + ENCODER,
    "ngram-attention": "ngram-attention --data reviews.csv " + SMALL + "hidden=8",
    "pretrained": "pretrained --data reviews.csv " + ENCODER + "from=none layer_dropout=0",
    "multi-label": "cnn --data sets.csv --multi-label --balance " + SMALL + "filters=8",
    "messy": "cnn --data messy.csv " + SMALL + "filters=8",
    "stars": "cnn --data stars.csv " + SMALL + "filters=8",
    "bahdanau": "bahdanau --data dates --limit 300 " + DECODER,
    "luong": "luong --data words.tsv " + DECODER,
    "aligned": "bahdanau --data aligned " + DECODER,
    "transformer-seq2seq": "transformer-seq2seq --data words.tsv " + ENCODER + "encoder_layers=1 dropout=0",
    "las": "las --data tones --limit 60 " + DECODER,
}
UPGRADE_STEPS = {"aligned": "--source de"}  # From the changelog.
TRANSLATORS = ("bahdanau", "luong", "aligned", "transformer-seq2seq", "las")


def write_data():
    rng = random.Random(0)
    filler = "the film plot was I'd say.It d'or café Straße 12,5 电影 ＡＢＣ well-made <br /> and of".split()
    moods = {"pos": ["great", "Lovely"], "neg": ["awful", "DULL"]}

    def review(label):
        words = rng.choices(filler, k=rng.randint(4, 25)) + rng.choices(moods[label], k=2)
        rng.shuffle(words)
        return " ".join(words) + "."

    def table(name, rows):
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *rows])

    rows = [(review(label), label) for label in rng.choices(list(moods), k=1200)]
    table("reviews.csv", rows)
    table("sets.csv", [(text, label + "|long" * (len(text) > 70)) for text, label in rows])
    respelt = [(text, rng.choice([label, label.title()])) for text, label in rows]
    table("messy.csv", respelt + rows[:40] + [("Total", "1240")])
    table("stars.csv", [(text, rng.choice(["4.0", "4.5"] if label == "pos" else ["1", "1.0"])) for text, label in rows])
    Path("texts.txt").write_text("".join(review("pos") + "\n" for _ in range(20)), encoding="utf-8")

    sources = [" ".join(rng.choices(["Ada", "eins", "zwei", "drei", "Haus", "7", "für"], k=5)) for _ in range(400)]
    targets = [" ".join(reversed(source.upper().split())) for source in sources]
    Path("words.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in zip(sources, targets, strict=True)), "utf-8")
    Path("aligned").mkdir()
    Path("aligned/train.de").write_text("\n".join(sources) + "\n", "utf-8")
    Path("aligned/train.en").write_text("\n".join(targets) + "\n", "utf-8")
    Path("sources.txt").write_text("\n".join(sources[:8]) + "\n3 May 1999\n", "utf-8")

    with wave.open("tone.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"".join(struct.pack("<h", int(9000 * math.sin(t * 0.4))) for t in range(3000)))
    Path("sounds.txt").write_text("tone.wav\n")


def command(program, arguments):
    return [program, *arguments.split(), "--json", "--threads", "1"]


def run(program, arguments):
    done = subprocess.run(command(program, arguments), capture_output=True, text=True)
    assert done.returncode == 0, f"{program} {arguments}\n{done.stderr}"
    return done


def largest_difference(old, new):
    """Over the numbers. All else that is in `old` must be the same in `new`."""
    if isinstance(old, dict):
        return max(largest_difference(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return max((largest_difference(a, b) for a, b in zip(old, new, strict=True)), default=0)
    if isinstance(old, float):
        return abs(old - new)
    assert old == new, f"{old!r} became {new!r}"
    return 0


def check_answers(name, old_folder, new_folder, tolerance):
    inputs = "sounds.txt" if name == "las" else "sources.txt" if name in TRANSLATORS else "texts.txt"
    old, new = (
        [json.loads(line) for line in run(program, f"predict {folder} --input {inputs}").stdout.splitlines()]
        for program, folder in ((OLD, old_folder), (NEW, new_folder))
    )
    difference = largest_difference(old, new)
    assert old and difference < tolerance, f"{new_folder} differs by {difference}"
    print(f"{new_folder}: the same answers, within {difference:.1e}", flush=True)


def kill_at_first_checkpoint(train, folder):
    arguments = command(OLD, f"{train} --out {folder} --checkpoint-seconds 0")
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path(folder, "checkpoint/state.safetensors").exists():
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not Path(folder, "config.json").exists()


def check(name, arguments):
    train = f"train {arguments} --epochs 3"
    data = "--data " + arguments.split()[2]
    run(OLD, f"{train} --out {name}")
    check_answers(name, name, name, 1e-5)

    copies = {"int8": "--int8", "pruned": f"--prune 0.5 {data}", "pruned-int8": f"--prune 0.5 --int8 {data}"}
    for copy, flags in ({} if name in TRANSLATORS else copies).items():  # Release 1.0 compresses only classifiers.
        run(OLD, f"compress {name} {flags} --out {name}-{copy}")
        check_answers(name, f"{name}-{copy}", f"{name}-{copy}", 1e-5)

    kill_at_first_checkpoint(train, f"{name}-resumed")
    step = UPGRADE_STEPS.get(name, "")
    assert "Resuming after step" in run(NEW, f"{train} {step} --out {name}-resumed --resume").stderr
    check_answers(name, name, f"{name}-resumed", 1e-3)

    # Users also go on from a model of which they kept only what `predict` needs.
    shutil.rmtree(f"{name}/checkpoint")
    run(NEW, f"compress {name} --int8 --out {name}-new-int8")
    run(NEW, f"train {arguments.split(' --set')[0]} {step} --init {name} --epochs 1 --out {name}-updated")


write_data()
failed = []
for name, arguments in RUNS.items():
    try:
        check(name, arguments)
    except AssertionError as error:
        print(f"{name} FAILED: {error}", flush=True)
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
