#!/usr/bin/env python3
"""Checks heed against PyTorch in f32: every op's and layer's values and gradients, every optimiser, and whole loops.

    ./run test && python3 tests/pytorch/agree.py [BUILD_FOLDER]

Needs torch and safetensors. An error is the largest difference within a tensor, over its largest value.
"""

import itertools
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import torch
import torch.nn.functional as F
from loops import LOOPS
from safetensors.torch import load_file, save_file
from torch import nn, optim
from torch import tensor as t

TOLERANCE = 1e-4
LENGTHS = [2, 0, 3, 4]
# Each pair of a query and a token, when four queries read the sequences 3, 1, 0 and 3.
READERS = [0, 0, 0, 0, 2, 2, 3, 3, 3, 3]
READ = [5, 6, 7, 8, 0, 1, 5, 6, 7, 8]


def positive(x):
    return x * x + 0.5


def each(function, x):
    """Runs on each non-empty sequence, and joins the results along time."""
    return torch.cat([function(part) for part in x.split(LENGTHS) if len(part)])


def pooled(function, x):
    return torch.stack([function(part) if len(part) else x.new_zeros(x.shape[1:]) for part in x.split(LENGTHS)])


def channels_first(function):
    return lambda x: function(x.transpose(-1, -2)).transpose(-1, -2)


def flat(*parts):
    return torch.cat([part.flatten() if torch.is_tensor(part) else flat(*part) for part in parts])


def weighted_cross_entropy(x, w):
    return (F.cross_entropy(x, t([2, 0, 1, 2]), reduction="none") * positive(w)).sum() / positive(w).sum()


PICKS = t([[4, 4, 0], [1, 2, 3]])
OPS = {
    "add": lambda a, b: a + b,
    "add a number": lambda a: 2 + a + 0.5,
    "sub": lambda a, b: a - b - (1 - a),
    "negate": lambda a: -a,
    "mul": lambda a, b: a * b,
    "mul by a scalar tensor": lambda a, b: a * b * a,
    "div": lambda a, b: a / positive(b),
    "pow": lambda a, b: positive(a) ** b,
    "pow with numbers": lambda a: a**3 + a**2 + 2**a,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "clamp": lambda a: a.clamp(-0.5, 0.75),
    "where": lambda a, b: torch.where(a > b, a, b * 2),
    "where by logic": lambda a: torch.where((a >= 0) & (a < 1) | ~(a > -1), a, 3),
    "masked_fill": lambda a: a.masked_fill(a[0] <= 0, -2),
    "exp": torch.exp,
    "log": lambda a: positive(a).log(),
    "sqrt": lambda a: positive(a).sqrt(),
    "abs": torch.abs,
    "sin": lambda a: (a * 3).sin(),
    "cos": lambda a: (a * 3).cos(),
    "tanh": lambda a: (a * 2).tanh(),
    "sigmoid": lambda a: (a * 3).sigmoid(),
    "relu": F.relu,
    "gelu": lambda a: F.gelu(a * 2),
    "silu": lambda a: F.silu(a * 3),
    "softplus": lambda a: F.softplus(a * 3),
    "cast": lambda a: a.double().exp().float(),
    "sum": torch.sum,
    "sum of axes apart": lambda a: a.sum((0, -1), keepdim=True),
    "mean": lambda a: a.mean(1) + a.mean(),
    "var": lambda a: a.var((1, 2)) + a.var(),
    "var uncorrected": lambda a: a.var(1, correction=0, keepdim=True),
    "max": lambda a: a.amax(1) + a.max(),
    "min": lambda a: a.amin((0, 2)) + a.min(),
    "argmax": lambda a: a.gather(1, a.argmax(1, keepdim=True)) * a.gather(0, a.argmin(0, keepdim=True)),
    "logsumexp": lambda a: a.logsumexp(1) + a.logsumexp((0, 1, 2)),
    "cumsum": lambda a: a.cumsum(1) + a.cumsum(-1),
    "topk": lambda a: a.topk(4, 1).values,
    "softmax": lambda a: a.softmax(-1) + a.softmax(1),
    "log_softmax": lambda a: a.log_softmax(-1) + a.log_softmax(0),
    "layer_norm": lambda a: F.layer_norm(a, [37]),
    "reshape": lambda a: a.reshape(4, -1),
    "permute": lambda a: a.permute(2, 0, 1),
    "transpose": lambda a: a.mT.transpose(0, 1),
    "slice": lambda a: a[:, 1:-1:2] * a[:, -3:],
    "select": lambda a: a[:, -1] * a[1].sum(),
    "squeeze and unsqueeze": lambda a: a.squeeze(1).unsqueeze(-1),
    "expand": lambda a: a.expand(2, -1, 4),
    "flip": lambda a: a.flip(0, 2),
    "cat": lambda a, b, c: torch.cat([a, b, c, a], 1),
    "stack": lambda a, b: torch.stack([a, b, a], -1),
    "split": lambda a: a.split(3, 1)[2] * a.split([2, 5], 1)[1],
    "pad": lambda a: F.pad(a, (2, 1), value=7),
    "unfold": lambda a: a.unfold(1, 3, 2),
    "index_select": lambda a: a.index_select(1, t([4, 0, 4, 2])),
    "gather": lambda a: a.gather(1, PICKS),
    "scatter_add": lambda a, b: a.scatter_add(1, PICKS, b),
    "one_hot": lambda a: a * F.one_hot(t([3, 0, 1]), 4),
    "embedding": lambda a: F.embedding(t([[4, 0, 4], [2, 2, 4]]), a),
    "matmul": torch.matmul,
    "matmul by itself": lambda a: a @ a,
    "matmul of vectors": lambda a, b, c: (a @ b @ c) * (b @ c),
    "matmul of batches": lambda a, b, c: a @ b + (c @ b).unsqueeze(1),
    "matmul, large": lambda a, b: a @ b / 8,
    "linear": F.linear,
    "linear by itself": lambda a: F.linear(a, a),
    "linear of an embedding": lambda a, b: F.linear(a[t([4, 0, 4, 2, 2, 4])], a, b),
    "max_pool1d": channels_first(lambda a: F.max_pool1d(a, 3, 2)),
    "max_pool1d of sequences": lambda a: each(channels_first(lambda x: F.max_pool1d(x, 2, ceil_mode=True)), a),
    "avg_pool1d": channels_first(lambda a: F.avg_pool1d(a, 3, 2, ceil_mode=True)),
    "avg_pool1d of sequences": lambda a: each(channels_first(lambda x: F.avg_pool1d(x, 2)), a),
    "sequences: one": lambda a: a[2:5] * a[5],
    "sequences: padded": lambda a: nn.utils.rnn.pad_sequence(list(a.split(LENGTHS)), True, -1),
    "sequences: from_padded": lambda a: torch.cat([row[:n] for row, n in zip(a, LENGTHS, strict=True)]),
    "sequences: pack": lambda a, b: torch.stack([a.sum(0), b.sum(0)]),
    "sequences: elementwise": lambda a, b, c: a.tanh() * b + c,
    "sequences: sum": lambda a: pooled(lambda x: x.sum(0), a),
    "sequences: mean": lambda a: pooled(lambda x: x.mean(0), a),
    "sequences: max": lambda a: pooled(lambda x: x.amax(0), a),
    "sequences: first and last": lambda a: pooled(lambda x: x[0] - 2 * x[-1], a),
    "sequences: softmax": lambda a: each(lambda x: x.softmax(0), a),
    "sequences: log_softmax": lambda a: each(lambda x: x.log_softmax(0), a),
    "sequences: within tokens": lambda a: a.softmax(-1) + a.log_softmax(1),
    "sequences: broadcast": lambda a, b: a.repeat_interleave(t(LENGTHS), 0) * b,
    "sequences: weighted_sum": lambda a, b: pooled(lambda x: x.sum(0), a * b[:, None]),
    "sequences: cat and flip": lambda a, b: torch.cat([a, each(lambda x: x.flip(0), b)], -1),
    "sequences: matmul": torch.matmul,
    "cross_entropy": lambda a: F.cross_entropy(a.flatten(0, 1), t([4, 0, -100, 2, 2, 1])),
    "cross_entropy, weighted and smoothed": lambda a: F.cross_entropy(
        a, t([2, 0, 1, 2]), t([1.0, 2, 3]), ignore_index=1, label_smoothing=0.2
    ),
    "cross_entropy with example weights": weighted_cross_entropy,
    "cross_entropy, unreduced": lambda a: F.cross_entropy(a, t([2, -100, 1, 2]), reduction="none"),
    "binary_cross_entropy_with_logits": lambda a, b: F.binary_cross_entropy_with_logits(a * 3, b.sigmoid()),
    "binary_cross_entropy_with_logits, weighted": lambda a: F.binary_cross_entropy_with_logits(
        a, t([[1.0, 0, 1], [0, 0, 1]]), t([1.0, 2, 3]), pos_weight=t([4.0, 3, 2]), reduction="sum"
    ),
    "cross_entropy, evenly smoothed": lambda a: F.cross_entropy(a, t([36, -100, 1]), label_smoothing=0.2),
    "dot_scores": lambda q, k: (q[READERS] * k[READ]).sum(1, keepdim=True),
    "additive_scores": lambda q, k, v: (q[READERS] + k[READ]).tanh() @ v.T,
    "weighted_sum by source": lambda v, w: torch.zeros(4, 37).index_add(0, t(READERS), w * v[READ]),
    "index_select of sequences": lambda a: a[READ],
    "mse_loss": F.mse_loss,
    "huber_loss": lambda a, b: F.huber_loss(a, b, delta=0.8),
}


def attention_pool(layer, x):
    weights = each(lambda part: layer["context"](layer["project"](part).tanh()).softmax(0), x)
    return pooled(lambda part: part.sum(0), x * weights), weights


def gated_pool(layer, x):
    scores = layer["context"](layer["project"](x).tanh() * layer["gate"](x).sigmoid())
    weights = each(lambda part: part.softmax(0), scores)
    return pooled(lambda part: part.sum(0), x * weights), weights


def multi_hop_pool(layer, x):
    weights = each(lambda part: layer["context"](layer["project"](part).tanh()).softmax(0), x)
    penalty = sum(((a.T @ a - torch.eye(2)) ** 2).sum() for a in weights.split(LENGTHS) if len(a)) / len(LENGTHS)
    return pooled(lambda part: part.sum(0), weights[:, :, None] * x[:, None]), weights, penalty


class ChainPool(nn.Module):
    """By enumerating the paths."""

    def __init__(self, width):
        super().__init__()
        self.context = nn.Linear(width, 1, False)
        self.transitions = nn.Parameter(torch.zeros(2, 2))

    def weights(self, part):
        paths = t(list(itertools.product([0, 1], repeat=len(part))))
        totals = paths.float() @ self.context(part)[:, 0] + self.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        marginals = totals.softmax(0) @ paths.float()
        return (2 * marginals / marginals.sum())[:, None]

    def forward(self, x):
        weights = each(self.weights, x)
        return pooled(lambda part: part.sum(0), x * weights), weights


def cross_attend(layer, x, memory):
    outputs, weights = layer(x, memory, memory, average_attn_weights=False)
    return outputs, weights.permute(0, 2, 3, 1)


def attend_back_two(layer, x):
    return each(lambda p: layer(p, p, p, attn_mask=torch.ones(len(p), len(p)).tril().triu(-2) == 0)[0], x)


def decode(layer, x, memory):
    return layer(x, memory, tgt_mask=nn.Transformer.generate_square_subsequent_mask(5))


def add_sinusoids(_, x):
    angles = torch.arange(5)[:, None] / 10_000 ** t([0, 0.5])
    return x + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


def recur(layer, x, *state):
    """One sequence at a time, because PyTorch cannot pack an empty one."""
    outputs, states = [], []
    for i, part in enumerate(x.split(LENGTHS)):
        own = [s[:, i] for s in state]
        if len(part):
            output, last = layer(part, tuple(own) if len(own) == 2 else own[0])
            outputs.append(output)
            own = last if len(own) == 2 else [last]
        states.append(own)
    return torch.cat(outputs), [torch.stack(rows, 1) for rows in zip(*states, strict=True)]


def call(layer, *inputs):
    return layer(*inputs)


LAYERS = {
    "Linear": (nn.Linear(4, 5), call),
    "Embedding": (nn.Embedding(5, 3), lambda layer: layer(t([[4, 0], [4, 2]]))),
    "LayerNorm": (nn.LayerNorm(37, eps=0.01), call),
    "AttentionPool": (nn.ModuleDict({"project": nn.Linear(5, 3), "context": nn.Linear(3, 1, False)}), attention_pool),
    "GatedAttentionPool": (
        nn.ModuleDict({"project": nn.Linear(5, 3), "gate": nn.Linear(5, 3), "context": nn.Linear(3, 1, False)}),
        gated_pool,
    ),
    "MultiHopAttentionPool": (
        nn.ModuleDict({"project": nn.Linear(5, 3, False), "context": nn.Linear(3, 2, False)}),
        multi_hop_pool,
    ),
    "ChainAttentionPool": (ChainPool(5), call),
    "MultiheadAttention": (nn.MultiheadAttention(6, 3, batch_first=True), cross_attend),
    "MultiheadAttention, causal window": (nn.MultiheadAttention(6, 2, bias=False), attend_back_two),
    "TransformerEncoderLayer": (nn.TransformerEncoderLayer(6, 2, 7, 0, batch_first=True), call),
    "TransformerEncoder, pre-norm": (
        nn.TransformerEncoder(
            nn.TransformerEncoderLayer(6, 3, 7, 0, "gelu", norm_first=True), 2, nn.LayerNorm(6), False
        ),
        each,
    ),
    "TransformerDecoderLayer": (nn.TransformerDecoderLayer(6, 2, 7, 0, batch_first=True), decode),
    "TransformerDecoder, pre-norm": (
        nn.TransformerDecoder(
            nn.TransformerDecoderLayer(6, 3, 7, 0, batch_first=True, norm_first=True), 2, nn.LayerNorm(6)
        ),
        decode,
    ),
    "LearnedPositions": (nn.Embedding(6, 3), lambda layer, x: each(lambda p: p + layer.weight[1 : len(p) + 1], x)),
    "SinusoidalPositions": (nn.Identity(), add_sinusoids),
    "Conv1D": (nn.Conv1d(3, 5, 4, stride=2, dilation=2), lambda layer, x: channels_first(layer)(x)),
    "Conv1D, same": (nn.Conv1d(3, 5, 4, padding="same"), lambda layer, x: each(channels_first(layer), x)),
    "Conv1D, causal": (
        nn.Conv1d(3, 5, 2, stride=2, dilation=3, bias=False),
        lambda layer, x: each(channels_first(lambda part: layer(F.pad(part, (3, 0)))), x),
    ),
    "GRU": (nn.GRU(3, 2, 2, bidirectional=True), recur),
    "GRU, time-major": (nn.GRU(3, 4, bias=False), call),
    "LSTM": (nn.LSTM(3, 2, 2, bidirectional=True), recur),
    "LSTM, plain": (nn.LSTM(3, 4, batch_first=True), call),
    "GRUCell": (nn.GRUCell(3, 4), call),
    "LSTMCell": (nn.LSTMCell(3, 4), lambda layer, x, h, c: layer(x, (h, c))),
}

OPTIMIZERS = {
    "SGD": lambda p: optim.SGD(p, 0.5),
    "SGD, momentum": lambda p: optim.SGD(p, 0.2, 0.9, weight_decay=0.01),
    "SGD, Nesterov and clipped": lambda p: optim.SGD(p, 0.2, 0.9, nesterov=True),
    "Adam": lambda p: optim.Adam(p, 0.05),
    "Adam, decayed": lambda p: optim.Adam(p, 0.05, (0.8, 0.9), 1e-4, 0.1),
    "Adam, groups and cosine": lambda p: optim.Adam(
        [{"params": p[0]}, {"params": p[1], "lr": 0.01, "weight_decay": 0.1}], 0.05
    ),
    "AdamW": lambda p: optim.AdamW(p, 0.05, weight_decay=0.1),
    "RMSprop": optim.RMSprop,
    "RMSprop, momentum": lambda p: optim.RMSprop(p, alpha=0.9, momentum=0.5, weight_decay=0.1),
    "Adadelta": lambda p: optim.Adadelta(p, 5, weight_decay=0.01),
}


def error(ours, theirs):
    if ours.shape != theirs.shape or not ours.isfinite().all():
        return float("inf")
    return 0.0 if ours.equal(theirs) else ((ours - theirs).abs().max() / theirs.abs().max()).item()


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
    (result * case["weights"]).sum().backward()
    return max(error(case["result"], result), *(error(case[f"gradient|{key}"], x.grad) for key, x in leaves.items()))


def check_optimizer(name, case):
    table, vector = case["value|table"].requires_grad_(), case["value|vector"].requires_grad_()
    optimizer = OPTIMIZERS[name]([table, vector])
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, 20) if "cosine" in name else None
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
