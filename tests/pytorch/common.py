"""What the families of cases share."""

import torch

LENGTHS = [2, 0, 3, 4]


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


def call(layer, *inputs):
    return layer(*inputs)
