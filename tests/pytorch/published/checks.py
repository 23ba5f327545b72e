"""Running heed's programs, and the result of a comparison."""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer

TOLERANCE = 1e-4


@dataclass
class Check:
    text: str
    passes: bool


def close(what, ours, theirs, tolerance=TOLERANCE):
    """Of two lists of tensors, or of what converts to them. The error is relative to the largest of theirs."""
    ours, theirs = ([torch.as_tensor(x, dtype=torch.float64) for x in side] for side in (ours, theirs))
    if [x.shape for x in ours] != [x.shape for x in theirs]:
        return Check(f"{what} have other shapes", False)
    ours, theirs = (torch.cat([x.flatten() for x in side]) for side in (ours, theirs))
    error = float((ours - theirs).abs().nan_to_num(math.inf).max() / theirs.abs().max())
    return Check(f"{what} within {error:.1e}", error <= tolerance)


def same(what, differences):
    return Check("\n    ".join([what, *(line[:200] for line in differences[:3])]), not differences)


def their_tokenizer(model):
    """As in heed, no text can spell a special token."""
    return AutoTokenizer.from_pretrained(model, split_special_tokens=True)


def json_lines(**columns):
    return "".join(
        json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in zip(*columns.values(), strict=True)
    )


@dataclass
class Build:
    folder: Path

    def run(self, program, *arguments, stdin=""):
        command = [str(word) for word in (self.folder / program, *arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)[:500]} failed:\n{done.stderr}")
        return done.stdout

    def heed(self, *arguments, stdin=""):
        """Each line of its JSON."""
        return [json.loads(line) for line in self.run("heed", *arguments, "--json", stdin=stdin).split("\n") if line]

    def dump(self, program, model, *arguments):
        """The tensors that a program in this folder writes, and what it prints."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "dump.safetensors"
            printed = self.run(f"tests/{program}", model, file, *arguments)
            return load_file(file), printed
