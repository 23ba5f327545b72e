from math import inf

import torch
import torch.nn.functional as F
from common import positive
from torch import tensor as t

ZEROS = t([[0, 1, 0, 0, 1], [1, 1, 0, 1, 1], [1, 1, 1, 1, 1]])


def other_norms(a):
    norms = [(positive(a) if p == -1.5 else a).norm(p, 1) for p in (1, 3, 0, -1.5, inf, -inf)]
    return torch.stack(norms) + a.norm(1)


def einsum(equation):
    return lambda *operands: torch.einsum(equation, *operands)


def aggregated(reduction):
    indices = t([[3], [0], [3], [1], [3]]).expand(5, 3)
    return lambda a, b: torch.stack([a.scatter_reduce(0, indices, b, reduction, include_self=i) for i in (True, False)])


OPS = {
    "gelu, tanh": lambda a: F.gelu(a * 2, approximate="tanh"),
    "leaky_relu": lambda a: F.leaky_relu(a) + F.leaky_relu(a - 1, 0.2),
    "elu": lambda a: F.elu(a * 2) + F.elu(a - 1, 0.5),
    "log_sigmoid": lambda a: F.logsigmoid(a * 3),
    "expm1": torch.expm1,
    "log1p": lambda a: (positive(a) - 1).log1p(),
    "rsqrt": lambda a: positive(a).rsqrt(),
    "erf": torch.erf,
    "lgamma": lambda a: torch.lgamma(torch.exp(a * 3)) + torch.lgamma(torch.tanh(a) * 0.3 - 2.5),
    "digamma": lambda a: torch.digamma(torch.exp(a)) + torch.digamma(torch.tanh(a) * 0.3 - 2.5),
    "square": torch.square,
    "sign": lambda a: a.sign() * a,
    "roundings": lambda a: torch.stack([f(a * 4) for f in (torch.floor, torch.ceil, torch.trunc, torch.round)]) * a,
    "isfinite": lambda a: torch.where((1 / a.relu()).isfinite(), a, a * a),
    "clamp_min and clamp_max": lambda a, b: a.clamp_min(0.25) * a.clamp_max(b),
    "clamp between tensors": lambda a, b, c: a.clamp(b - 0.5, c + 0.5).square(),
    "floor_divide": lambda a, b: torch.div(a * 4, b, rounding_mode="floor") * a,
    "remainder": lambda a, b: (a * 4 % b).square() + a % 0.75,
    "fmod": lambda a, b: (a * 4).fmod(b).square(),
    "prod": lambda a: a.prod(2).prod(0) + a[0, 0].prod() + a.prod(1)[1, 0],
    "prod with zeros": lambda a: (a * ZEROS).prod(1, keepdim=True) + (a * ZEROS).prod(0),
    "cumprod": lambda a: (a * ZEROS).cumprod(0) + a.cumprod(-1),
    "any and all": lambda a: torch.where((a > 1).any(1, keepdim=True), a, 0) + torch.where((a > -1.5).all(0), a, 0),
    "stddev": lambda a: a.std(1, correction=0) + a.std(),
    "norm": lambda a: a.norm(2, (0, 2), keepdim=True) + a.norm(),
    "norm of other orders": other_norms,
    "normalize": lambda a: F.normalize(a) + F.normalize(a, 1, 0, eps=2.5),
    "cosine_similarity": lambda a, b: F.cosine_similarity(a, b, -1),
    "cosine_similarity along a broadcast axis": lambda a, b: F.cosine_similarity(a, b, 1) * a[:, 0],
    "sort": lambda a: a.sort(1).values * a.sort(-1, descending=True).values,
    "argsort": lambda a: a.gather(0, a.round().argsort(dim=0, descending=True, stable=True)),
    "nonzero": lambda a: a[(torch.arange(9) % 3).nonzero().flatten()],
    "masked_select": lambda a: a.masked_select(torch.ones(5, 4).tril() > 0),
    "indexing by positions": lambda a: a[t([[3, 0, 3], [1, 1, 2]])],
    "indexing by a mask": lambda a: torch.cat([a[t([True, False, True])][1], a[torch.ones(3, 4).tril() > 0]]),
    "scatter": lambda a, b: a.scatter(1, t([[4, 0, 2], [1, 2, 3]]), b),
    "scatter of a number": lambda a: a.scatter(-2, t([[2, 0], [2, 1]]), -1.5),
    "scatter_reduce, sum": aggregated("sum"),
    "scatter_reduce, mean": aggregated("mean"),
    "scatter_reduce, max": aggregated("amax"),
    "scatter_reduce, min": aggregated("amin"),
    "flatten": lambda a: a.flatten(1, 2) * a.flatten()[5],
    "chunk and unbind": lambda a: a.chunk(3, 1)[1] * a.chunk(3, 1)[2] * a.unbind()[1][0],
    "repeat": lambda a: a.repeat(2, 1, 3),
    "repeat_interleave": lambda a: torch.cat(
        [a.repeat_interleave(2, 0).flatten(), a.repeat_interleave(3), a.repeat_interleave(t([2, 0, 3]), -1).flatten()]
    ),
    "roll": lambda a: a.roll((-1, 7), (0, 1)) * a.roll(4) + a.roll(5, -1),
    "pad, reflect": lambda a: F.pad(a, (0, 0, 3, 2), "reflect"),
    "pad, replicate": lambda a: F.pad(a, (1, 4), "replicate"),
    "pad, circular": lambda a: F.pad(a, (2, 3), "circular"),
    "tril and triu": lambda a: a.tril() + 2 * a.triu(2) + 4 * a.tril(-1),
    "diagonal": lambda a: torch.cat([a.diagonal(2, 0, 2), a.diagonal(-1, 0, -1), a.diagonal(1, 2, 0)], 1),
    "diag": lambda a, b: a.diag(1) + a.diag(-1) * b.diag(),
    "outer": torch.outer,
    "einsum of batches": einsum("bhqd,bkhd->bqkh"),
    "einsum, implicit": einsum("ka, aZb"),
    "einsum with ellipses": einsum("...ij,j...k->i...k"),
    "einsum of diagonals": einsum("ijii,kk->ji"),
    "einsum of several": einsum("bi,oij,bj,->bo"),
    "einsum of rows": einsum("bi,bi,bk->kb"),
    "cross_entropy, soft": lambda a, b: F.cross_entropy(a.flatten(0, 1), b.flatten(0, 1).softmax(-1)),
    "cross_entropy, soft, weighted and smoothed": lambda a, b: F.cross_entropy(
        a, b.softmax(-1), t([1.0, 2, 3]), label_smoothing=0.2
    ),
    "nll_loss": lambda a: F.nll_loss(a.log_softmax(-1), t([2, 0, 1, 2]), t([1.0, 2, 3]), ignore_index=1),
    "kl_div": lambda a, b: F.kl_div(a.log_softmax(-1), b.softmax(-1), reduction="batchmean"),
    "kl_div of logarithms": lambda a, b: F.kl_div(a, b, reduction="none", log_target=True).mean(),
    "l1_loss": F.l1_loss,
    "smooth_l1_loss": lambda a, b: F.smooth_l1_loss(a, b, beta=0.7),
    "binary_cross_entropy": lambda a: F.binary_cross_entropy(a.sigmoid(), t([[0, 0.5, 1]] * 4), t([1.0, 2, 3])),
    "sequences: along the last axis": lambda a: F.normalize(a) * a.sum(-1, keepdim=True)
    + (a.roll(1, -1) * a).sort()[0],
}
