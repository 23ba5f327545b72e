import itertools

import torch
import torch.nn.functional as F
from common import LENGTHS, call, channels_first, each, pooled
from torch import nn
from torch import tensor as t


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
    "Conv1D, padded": (nn.Conv1d(3, 5, 4, stride=2, padding=2), lambda layer, x: each(channels_first(layer), x)),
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
