#!/usr/bin/env python3
"""Checks heed against PyTorch in f32: values, first and second derivatives of ops and layers; optimisers; whole loops.

    ./run test && python3 tests/pytorch/agree.py [BUILD_FOLDER]

Needs torch and safetensors. An error is the largest difference within a tensor, over its largest value.
"""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import torch
from common import flat
from loops import LOOPS
from safetensors.torch import load_file, save_file
from torch import nn
from torch import tensor as t
from torch.nn.attention import SDPBackend, sdpa_kernel

TOLERANCE = 1e-4
FAMILIES = [import_module(f"cases.{path.stem}") for path in sorted(Path(__file__).parent.glob("cases/*.py"))]
OPS, LAYERS, OPTIMIZERS, SCHEDULES = (
    {name: case for family in FAMILIES for name, case in getattr(family, table, {}).items()}
    for table in ("OPS", "LAYERS", "OPTIMIZERS", "SCHEDULES")
)


def error(ours, theirs):
    if ours.shape != theirs.shape or not ours.isfinite().all():
        return float("inf")
    return 0.0 if ours.equal(theirs) else ((ours - theirs).abs().max() / theirs.abs().max()).item()


def second_derivatives_error(case, gradients, leaves):
    """Of the gradients' product with a direction. The leaves count as one tensor, since some have only zeros."""
    along = sum((gradient * case[f"direction|{key}"]).sum() for key, gradient in gradients.items())
    if along.requires_grad:
        theirs = torch.autograd.grad(along, list(leaves.values()), materialize_grads=True)
    else:
        theirs = [torch.zeros_like(x) for x in leaves.values()]
    return error(flat(*(case[f"second|{key}"] for key in leaves)), flat(*theirs))


@sdpa_kernel(SDPBackend.MATH)  # The only attention in PyTorch that has second derivatives.
def check_function(name, case):
    values = {key.removeprefix("value|"): value for key, value in case.items() if key.startswith("value|")}
    leaves = {key: values.pop(key).requires_grad_() for key in sorted(values) if key.startswith("input")}
    if name in OPS:
        result = OPS[name](*leaves.values())
    else:
        layer, run = LAYERS[name]
        layer.load_state_dict(values)
        result = flat(run(layer, *leaves.values()))
        leaves.update(layer.named_parameters())
    weights = case["weights"].requires_grad_()
    found = torch.autograd.grad(result, list(leaves.values()), weights, create_graph=True)
    gradients = dict(zip(leaves, found, strict=True))
    return max(
        error(case["result"], result),
        *(error(case[f"gradient|{key}"], gradient) for key, gradient in gradients.items()),
        second_derivatives_error(case, gradients, {**leaves, "weights": weights}),
    )


def check_optimizer(name, case):
    table, vector = case["value|table"].requires_grad_(), case["value|vector"].requires_grad_()
    optimizer = OPTIMIZERS[name]([table, vector])
    schedule = SCHEDULES[name](optimizer) if name in SCHEDULES else None
    start, path = flat(table, vector).detach(), []
    for ids in case["ids"]:
        optimizer.zero_grad()
        ((table[ids] * vector - 1) ** 2).mean().backward()
        if "clipped" in name:
            nn.utils.clip_grad_norm_([table, vector], 0.5)
        optimizer.step()
        if schedule:
            schedule.step()
        path.append(flat(table, vector).detach())
    return error(case["result"] - start, torch.stack(path) - start)  # The moves, which are smaller than the weights.


def check_loop(name: str, case: dict[str, torch.Tensor]) -> float:
    start = {key.removeprefix("value|"): value for key, value in case.items() if key.startswith("value|")}
    end = LOOPS[name](start, case)
    return max(error(case[f"result|{key}"] - value, end[key] - value) for key, value in start.items())


def check_state_dict(program, folder):
    """PyTorch's own saved weights, run by examples/from_pytorch.cpp."""
    model = nn.ModuleDict({"gru": nn.GRU(5, 7, 2, bidirectional=True), "lstm": nn.LSTM(14, 19, 2, bidirectional=True)})
    x, lengths = torch.randn(150, 5, requires_grad=True), [40, 1, 75, 34]
    save_file(model.state_dict(), folder / "weights")
    save_file({"x": x.detach(), "lengths": t(lengths)}, folder / "input")
    subprocess.run([program, folder / "weights", folder / "input", folder / "output"], check=True)
    ours = load_file(folder / "output")
    y = torch.cat([model["lstm"](model["gru"](part)[0])[0] for part in x.split(lengths)])
    (y * y).sum().backward()
    theirs = {"y": y, "x": x.grad, **{name: weight.grad for name, weight in model.named_parameters()}}
    return max(error(ours[name], value) for name, value in theirs.items())


def main():
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2] / "build"
    warnings.filterwarnings("ignore", "Using padding='same'")
    torch.manual_seed(0)
    cases = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([build / "tests/pytorch_dump", f"{scratch}/heed"], check=True)
        for key, value in load_file(f"{scratch}/heed").items():
            name, part = key.split("|", 1)
            cases[name][part] = value.clone()
        errors = {"a saved state_dict": check_state_dict(build / "examples/from_pytorch", Path(scratch))}

    if unmatched := set(cases) ^ {*OPS, *LAYERS, *OPTIMIZERS, *LOOPS}:
        sys.exit(f"These cases are on one side only: {sorted(unmatched)}")
    for name, case in cases.items():
        check = check_loop if name in LOOPS else check_optimizer if name in OPTIMIZERS else check_function
        errors[name] = check(name, case)
    failed = [name for name, value in errors.items() if not value <= TOLERANCE]
    for name, value in sorted(errors.items()):
        print(f"{'FAILED' if name in failed else 'ok':6} {value:.1e}  {name}")
    print(f"PyTorch {torch.__version__}; the largest error is {max(errors.values()):.1e}")
    print(f"{len(errors) - len(failed)} passed, {len(failed)} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
