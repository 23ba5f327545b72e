"""By enumerating every path and alignment."""

from itertools import groupby, pairwise, product

import torch
import torch.nn.functional as F
from common import LENGTHS, each
from torch import nn
from torch import tensor as t

TAGS = [[0, 1], [], [1, 2, 2], [0, 0, 1, 2]]
NONE = torch.zeros(3)


def path_scores(emissions, paths, transitions, start=NONE, end=NONE):
    own = emissions.gather(1, paths.T).sum(0)
    return start[paths[:, 0]] + own + transitions[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]


def all_paths(length, spans_only):
    paths = product(range(3), repeat=length)
    return t([path for path in paths if not (spans_only and (0, 2) in pairwise((0, *path)))])


def log_partitions(x, *scores, spans_only=False):
    parts = x.split(LENGTHS)
    return torch.stack(
        [path_scores(p, all_paths(len(p), spans_only), *scores).logsumexp(0) if len(p) else p.sum() for p in parts]
    )


def log_likelihoods(x, *scores, spans_only=False):
    pairs = zip(x.split(LENGTHS), TAGS, strict=True)
    own = [path_scores(part, t([tags]), *scores)[0] if tags else part.sum() for part, tags in pairs]
    return torch.stack(own) - log_partitions(x, *scores, spans_only=spans_only)


def marginals(x, *scores, spans_only=False):
    def of(part):
        paths = all_paths(len(part), spans_only)
        return torch.einsum("p,ptk->tk", path_scores(part, paths, *scores).softmax(0), F.one_hot(paths, 3).float())

    return each(of, x)


class CRF(nn.Module):
    """With pytorch-crf's parameters."""

    def __init__(self):
        super().__init__()
        self.start_transitions = nn.Parameter(torch.zeros(3))
        self.end_transitions = nn.Parameter(torch.zeros(3))
        self.transitions = nn.Parameter(torch.zeros(3, 3))

    def scores(self):
        return self.transitions, self.start_transitions, self.end_transitions


def constrained(layer, x):
    loss = -log_likelihoods(x, *layer.scores(), spans_only=True).sum() / len(x)
    return loss, marginals(x, *layer.scores(), spans_only=True)


def ctc(targets, blank=0, reduction="mean"):
    """PyTorch's own loss has no second derivative, so it only checks the enumeration's value and gradient."""

    def enumerated(frames, target):
        paths = product(range(frames.shape[1]), repeat=len(frames))
        paths = [path for path in paths if [c for c, _ in groupby(path) if c != blank] == target]
        return -frames.gather(1, t(paths).T).sum(0).logsumexp(0) if paths and len(frames) else frames.sum() * 0

    def run(x):
        parts, lengths = x.log_softmax(-1).split(LENGTHS), t([len(target) for target in targets])
        losses = torch.stack([enumerated(part, target) for part, target in zip(parts, targets, strict=True)])
        loss = {"none": losses, "sum": losses.sum(), "mean": (losses / lengths.clamp(min=1)).mean()}[reduction]
        labels = t([label for target in targets for label in target])
        own = F.ctc_loss(nn.utils.rnn.pad_sequence(parts), labels, t(LENGTHS), lengths, blank, reduction, True)
        torch.testing.assert_close(loss, own)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x, retain_graph=True) for y in (loss, own)))
        return loss

    return run


OPS = {
    "crf_log_partition": log_partitions,
    "crf_log_likelihood": lambda x, transitions, edges: log_likelihoods(x, transitions, *edges),
    "crf_loss": lambda x, transitions: -log_likelihoods(x, transitions).sum() / len(x),
    "crf_marginals": lambda x, transitions, edges: marginals(x, transitions, *edges),
    "ctc_loss": ctc([[1], [], [2, 2], [3, 1]]),
    "ctc_loss, unreduced, with the blank last": ctc([[0, 1], [], [], [3, 0, 3]], 4, "none"),
    "ctc_loss, summed, with impossible targets": ctc([[1, 1], [2], [2, 3], [3]], reduction="sum"),
}

LAYERS = {
    "CRF": (CRF(), lambda layer, x: log_likelihoods(x, *layer.scores())),
    "CRF, constrained": (CRF(), constrained),
}
