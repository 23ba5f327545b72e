import math

import torch
import torch.nn.functional as F
from common import call, each
from torch import nn
from torch import tensor as t

sdpa = F.scaled_dot_product_attention


def split_heads(x, heads):
    return x.unflatten(-1, (heads, -1)).transpose(-2, -3)


def join_heads(x):
    return x.transpose(-2, -3).flatten(-2)


def distances(queries, keys):
    return torch.arange(keys) - torch.arange(keys - queries, keys)[:, None]


def hidden_unless(seen):
    return torch.zeros(seen.shape).masked_fill(~seen, -math.inf)


def holes(queries, keys):
    rows = torch.arange(queries)[:, None]
    return hidden_unless((rows != 1) & (rows + 1 != torch.arange(keys)))


def grouped(part):
    q, k, v = part.split([8, 4, 6], -1)
    return join_heads(sdpa(split_heads(q, 4), split_heads(k, 2), split_heads(v, 2), is_causal=True, enable_gqa=True))


def alibi(slopes, queries, keys):
    return -slopes[:, None, None] * distances(queries, keys).abs()


def clipped(table, length):
    return table[distances(length, length).clamp(-2, 2) + 2].permute(2, 0, 1)


def bucketed(table):
    """Four buckets a side: for 0, for 1, and two that divide 2 to 10 at their geometric mean."""
    d = distances(14, 14)
    return table[torch.bucketize(d.abs(), t([1, 2, 20**0.5]), right=True) + 4 * (d > 0)].permute(2, 0, 1)


def turned(x, angles):
    pairs = torch.complex(*x.chunk(2, -1)) * torch.polar(torch.ones_like(angles), angles)
    return torch.cat([pairs.real, pairs.imag], -1)


def rotary(x, base=10_000, offset=0):
    length, width = x.shape[-2:]
    return turned(x, torch.outer(torch.arange(length) + offset, base ** -(torch.arange(0, width, 2) / width)))


def interleaved_in_part(part):
    x, order = split_heads(part, 2), [0, 2, 1, 3]
    return join_heads(torch.cat([rotary(x[..., order], 100, 3)[..., order], x[..., 4:]], -1))


def gelu_tanh(x):
    return F.gelu(x, approximate="tanh")


OPS = {
    "attention, grouped": lambda q, k, v: each(grouped, torch.cat([q, k, v], -1)),
    "attention, mask and bias": lambda q, k, v, b: join_heads(
        sdpa(split_heads(q, 2), split_heads(k, 2), split_heads(v, 2), b * 2 + holes(3, 5))
    ),
    "attention, ALiBi": lambda q, k, v, s: sdpa(q, k, v, alibi(s / 4 + t([2**-4, 2**-8, 2**-2]), 4, 5)),
    "attention, clipped distances": lambda q, k, table: sdpa(q, k, k, clipped(table * 2, 6)),
    "attention, T5's buckets": lambda q, k, table: sdpa(q, k, k, bucketed(table * 2), scale=1),
    "scaled_dot_product_attention": lambda q, k, v: sdpa(q, k, v, is_causal=True, enable_gqa=True),
    "scaled_dot_product_attention, broadcast": lambda q, k, v, b: sdpa(q, k, v, b + holes(3, 4), scale=0.3),
    "rotary": rotary,
    "rotary, interleaved in part": lambda x: each(interleaved_in_part, x),
    "rotary_at": lambda x: turned(x, t([[7, 0, 7], [2, 9, 1]])[..., None] * t([0.5, 0.125])),
    "rms_norm": lambda x: F.rms_norm(x, [37]),
    "swiglu": lambda gate, value: F.silu(gate) * value,
    "linear_cross_entropy": lambda x, w: F.cross_entropy(F.linear(x, w).flatten(0, 1), t([7, 0, -100, 2, 18, 1])),
    "linear_cross_entropy, smoothed and summed": lambda x, w, b: F.cross_entropy(
        F.linear(x, w, b), t([7, 0, 3, 18]), label_smoothing=0.2, ignore_index=3, reduction="sum"
    ),
    "linear_cross_entropy, of each row": lambda x, w, b: F.cross_entropy(
        F.linear(x, w, b).mT, t([[7, -100], [3, 18]]), reduction="none"
    ),
    "swiglu, of halves": lambda x: F.silu(x[..., :5]) * x[..., 5:],
}


class GroupedRotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.in_proj_weight = nn.Parameter(torch.zeros(16, 8))
        self.out_proj = nn.Linear(8, 8, False)

    def forward(self, x):
        q, k, v = split_heads(F.linear(x, self.in_proj_weight), 4).split([2, 1, 1], 1)
        bias = alibi(t([2**-4, 2**-8]), 4, 4) + hidden_unless(distances(4, 4) <= 0)
        return self.out_proj(join_heads(sdpa(rotary(q), rotary(k), v, bias, enable_gqa=True)))


def relative_encoder():
    layer = nn.TransformerEncoderLayer(6, 2, 5, 0, gelu_tanh, batch_first=True, bias=False)
    encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    encoder.layers[0].self_attn.relative_attention_bias = nn.Embedding(5, 2)
    return encoder


def encode_relative(encoder, x):
    bias = clipped(encoder.layers[0].self_attn.relative_attention_bias.weight, 4) + hidden_unless(torch.arange(4) != 2)
    return encoder(x, bias.repeat(2, 1, 1), is_causal=False)


def decode_masked(layer, x, memory, bias):
    return layer(x, memory, bias + hidden_unless(distances(4, 4) <= 0), (torch.arange(3) == 1).expand(4, 3))


class CausalLayer(nn.Module):
    """Two heads, and five feed-forward units."""

    def __init__(self, width, head_width, kv_heads=2, window=99, activation=F.silu, qk_norm=False, gpt=False):
        super().__init__()
        self.kv_heads, self.window, self.activation, self.gpt = kv_heads, window, activation, gpt
        sizes = {"q_proj": 2, "k_proj": kv_heads, "v_proj": kv_heads}
        self.self_attn = nn.ModuleDict({name: nn.Linear(width, n * head_width, False) for name, n in sizes.items()})
        self.self_attn["o_proj"] = nn.Linear(2 * head_width, width, gpt)
        for name in ("q_norm", "k_norm"):
            self.self_attn[name] = nn.RMSNorm(head_width, 1e-6) if qk_norm else nn.Identity()
        self.mlp = nn.ModuleDict({"up_proj": nn.Linear(width, 5, gpt), "down_proj": nn.Linear(5, width, gpt)})
        if not gpt:
            self.mlp["gate_proj"] = nn.Linear(width, 5, False)
        norm = nn.LayerNorm if gpt else nn.RMSNorm
        self.input_layernorm, self.post_attention_layernorm = norm(width, 1e-6), norm(width, 1e-6)

    def forward(self, x):
        attention, mlp, y = self.self_attn, self.mlp, self.input_layernorm(x)
        q = attention.q_norm(split_heads(attention.q_proj(y), 2))
        k = attention.k_norm(split_heads(attention.k_proj(y), self.kv_heads))
        v, d = split_heads(attention.v_proj(y), self.kv_heads), distances(x.shape[-2], x.shape[-2])
        q, k = (q, k) if self.gpt else (rotary(q), rotary(k))
        x = x + attention.o_proj(join_heads(sdpa(q, k, v, (d <= 0) & (d >= -self.window), enable_gqa=True)))
        y = self.post_attention_layernorm(x)
        units = self.activation(mlp.up_proj(y)) if self.gpt else self.activation(mlp.gate_proj(y)) * mlp.up_proj(y)
        return x + mlp.down_proj(units)


class CausalStack(nn.Module):
    def __init__(self, depth, width, *sizes, **options):
        super().__init__()
        self.layers = nn.Sequential(*[CausalLayer(width, *sizes, **options) for _ in range(depth)])
        self.norm = type(self.layers[0].input_layernorm)(width, 1e-6)

    def forward(self, x):
        return self.norm(self.layers(x))


LAYERS = {
    "RMSNorm": (nn.RMSNorm(37, eps=0.01), call),
    "MultiheadAttention, grouped and rotary": (GroupedRotary(), call),
    "TransformerEncoder, masked and relative": (relative_encoder(), encode_relative),
    "TransformerDecoderLayer, masked": (
        nn.TransformerDecoderLayer(6, 2, 5, 0, F.silu, batch_first=True),
        decode_masked,
    ),
    "CausalTransformer": (CausalStack(2, 8, 4, kv_heads=1), each),
    "CausalTransformer, cached": (CausalStack(1, 3, 4, window=2, activation=gelu_tanh, qk_norm=True), call),
    "CausalTransformer, as GPT-2": (CausalStack(1, 6, 3, activation=gelu_tanh, gpt=True), call),
}
