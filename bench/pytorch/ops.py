#!/usr/bin/env python3
"""PyTorch's side of `heed-bench ops` and `heed-bench other_ops`. It prints one JSON line a case.

    python3 bench/pytorch/ops.py [ops | other_ops] [--only TEXT] [--threads 2]

`ms` is the median of forward and backward together, with a ready gradient for the result and the
inputs' gradients made contiguous. A result that is not floating, or has no inputs, is forward only.
Each function's inputs are fresh leaves of the shapes beside it, uniform in [0.1, 1.1).
"""

import argparse
import json
from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor
from workloads import median_ms

X = (64, 128, 512)
Case = tuple[str, Callable[..., Tensor], list[tuple[int, ...]]]


def along(axis: int) -> Iterator[Case]:
    each, some = torch.randint(X[axis], X), torch.randint(X[axis], (X[axis],))
    for name in "sum mean var amax argmax logsumexp softmax log_softmax cumsum flip".split():
        yield f"{name} {axis}", lambda x, name=name: getattr(x, name)(axis), [X]
    yield f"topk8 {axis}", lambda x: x.topk(8, axis).values, [X]
    yield f"cat {axis}", lambda x, y: torch.cat([x, y], axis), [X, X]
    yield f"gather {axis}", lambda x: x.gather(axis, each), [X]
    yield f"scatter_add {axis}", lambda x, y: x.scatter_add(axis, each, y), [X, X]
    yield f"index_select {axis}", lambda x: x.index_select(axis, some), [X]


def cases() -> Iterator[Case]:
    for axis in range(3):
        yield from along(axis)
    for shape in (X, (512,), (64, 128, 1), (64, 1, 512), ()):
        yield f"mul {list(shape)}", torch.mul, [X, shape]
    yield "mul narrow", torch.mul, [(1 << 21, 2), (2,)]
    for exponent in (2, 3, 0.5, -0.5, -1, 1.7):
        yield f"pow {exponent}", lambda x, exponent=exponent: x**exponent, [X]
    for function in (torch.exp, torch.log, torch.sin, torch.tanh, F.gelu, F.silu):
        yield function.__name__, function, [X]
    mask, part, rows = torch.rand(X) < 0.5, torch.rand(X[1:]) < 0.5, torch.arange(16)
    yield "clamp", lambda x: x.clamp(0.3, 0.9), [X]
    yield "where", lambda x, y: torch.where(part, x, y), [X, X]
    yield "logical_and", lambda: mask & part, []
    yield "randn", lambda: torch.randn(X), []
    yield "sum 0,2", lambda x: x.sum((0, 2)), [X]
    yield "sum of fours", lambda x: x.sum(1), [(1 << 20, 4)]
    yield "amax all", torch.amax, [X]
    yield "amax 2,4", lambda x: x.amax((2, 4)), [(64, 14, 2, 14, 2, 32)]
    for order in ((0, 2, 1), (1, 0, 2), (2, 1, 0)):
        yield f"permute {list(order)}", lambda x, order=order: x.permute(order).contiguous(), [X]
    table = torch.rand(30_000, 512)
    yield "rows of a view", lambda: F.embedding(rows, table[:, :256]), []
    for b, m, k, n in ((256, 128, 64, 128), (4096, 16, 16, 16), (65536, 4, 4, 4), (65536, 3, 3, 1), (8192, 1, 64, 1)):
        yield f"matmul {b}x{m}x{k}x{n}", torch.matmul, [(b, m, k), (b, k, n)]


def other_cases() -> Iterator[Case]:
    """Odd, narrow and strided shapes, tensors that fit in the cache, and further ops."""
    for shape, axis in (((100_000, 10), 1), ((3000, 77), 1), ((16, 50_257), 1), ((5000, 40, 3), 1), ((20_000, 50), 0)):
        for name in "sum var amax logsumexp softmax cumsum".split():
            yield f"{name} {list(shape)} {axis}", lambda x, name=name, axis=axis: getattr(x, name)(axis), [shape]
    for pair in (((100_000, 3, 3), (100_000, 1, 3)), ((300_000, 3), (300_000, 1)), ((1000, 1), (1000,))):
        yield f"add {list(pair[0])} {list(pair[1])}", torch.add, list(pair)
    small, image, square = (200, 300), (32, 3, 100, 100), (1001, 1001)
    for function in (torch.relu, torch.sigmoid, torch.cos, torch.erf, torch.rsqrt, torch.abs, F.softplus, F.elu):
        yield f"small {function.__name__}", function, [small]
    for binary in (torch.mul, torch.div, torch.maximum, torch.pow):
        yield f"small {binary.__name__}", binary, [small, small]
    yield "small mse", lambda x, y: ((x - y) ** 2).mean(), [small, small]
    yield "small masked_fill", lambda x: x.masked_fill(x > 0.5, 0), [small]
    yield "add transposed", lambda x, y: x + y.T, [square, square]
    yield "sum transposed", lambda x: x.T.sum(1), [square]
    yield "channels last", lambda x: x.permute(0, 2, 3, 1).contiguous(), [image]
    yield "channel means", lambda x: x.mean((0, 2, 3)), [image]
    yield "every other", lambda x: x[:, ::2] * 2, [square]
    yield "stack last", lambda x, y: torch.stack([x, y], -1), [square, square]
    yield "repeat_interleave", lambda x: x.repeat_interleave(3, 1), [square]
    yield "tril", torch.tril, [square]
    yield "normalize", F.normalize, [square]
    yield "std", lambda x: x.std(1), [square]
    yield "prod", lambda x: x.prod(1), [(100_000, 10)]
    yield "sort", lambda x: x.sort(1).values, [(500, 1001)]
    yield "topk50", lambda x: x.topk(50, 1).values, [(16, 50_257)]
    mask, labels, edges = torch.rand(square) < 0.5, torch.randint(1001, (1001, 1)), torch.randint(5000, (50_000,))
    text, starts = torch.randint(100, (1_000_000,)), torch.arange(16) * 1000
    yield "any", lambda: (~mask).any(0), []
    yield "count", lambda: mask.sum(1), []
    yield "cast", lambda: mask.float(), []
    yield "rand", lambda: torch.rand(square), []
    yield "masked_select", lambda x: x.masked_select(mask), [square]
    yield "gather labels", lambda x: x.gather(1, labels), [square]
    yield "select rows", lambda x: x.index_select(0, edges), [(5000, 24)]
    yield "add rows", lambda x, y: x.index_add(0, edges, y), [(5000, 24), (50_000, 24)]
    yield "windows of a text", lambda: text.unfold(0, 128, 1).index_select(0, starts), []
    for b, m, k, n in ((20_000, 2, 7, 5), (2000, 9, 33, 9), (512, 1, 64, 200), (512, 200, 64, 1), (96, 50, 32, 50)):
        yield f"matmul {b}x{m}x{k}x{n}", torch.matmul, [(b, m, k), (b, k, n)]
    yield "matrix by vector", torch.matmul, [square, (1001,)]


def milliseconds(function: Callable[..., Tensor], shapes: list[tuple[int, ...]]) -> float:
    inputs = [(torch.rand(shape) + 0.1).requires_grad_() for shape in shapes]
    sample = function(*inputs)
    seed = torch.rand_like(sample) if sample.requires_grad else None

    def step() -> object:
        result = function(*inputs)
        return result if seed is None else [g.contiguous() for g in torch.autograd.grad(result, inputs, seed)]

    return median_ms(step, 0.1)


def main() -> None:
    sets = {"ops": cases, "other_ops": other_cases}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", nargs="?", choices=sets, default="ops")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose names contain this")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    for name, function, shapes in sets[args.set]():
        if args.only in name:
            print(json.dumps({"name": name, "ms": round(milliseconds(function, shapes), 4)}), flush=True)


if __name__ == "__main__":
    main()
