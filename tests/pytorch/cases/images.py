import torch
import torch.nn.functional as F
from common import call, channels_first, each
from torch import nn


def image(function):
    """Runs a function of channels-first images on channels-last ones."""
    return lambda x, *others: function(x.permute(0, 3, 1, 2), *others).permute(0, 2, 3, 1)


def on_image(layer, x):
    return image(layer)(x)


def resized(mode):
    sizes = [((3, 8), False), ((4, 8), True), ((1, 8), True)]
    return image(lambda x: torch.cat([F.interpolate(x, size, None, mode, corners) for size, corners in sizes], 2))


OPS = {
    "conv2d": image(lambda x, w: F.conv2d(x, w, padding=1)),
    "conv2d, strided and dilated": image(lambda x, w: F.conv2d(x, w, None, (2, 3), (0, 2), (3, 2))),
    "conv2d, wide": image(lambda x, w: F.conv2d(x, w, stride=2, padding=1)),
    "conv2d, depthwise": image(lambda x, w: F.conv2d(x, w, padding="same", groups=19)),
    "conv2d, two filters a channel": image(lambda x, w: F.conv2d(x, w, stride=2, groups=3)),
    "conv_transpose2d": image(lambda x, w: F.conv_transpose2d(x, w, None, (2, 3), (1, 0), 1, 2, (1, 2))),
    "conv1d, depthwise": lambda a, w: each(
        channels_first(lambda x: F.conv1d(F.pad(x, (2, 0)), w, stride=2, groups=3)), a
    ),
    "conv1d, depthwise and padded": lambda a, w: each(channels_first(lambda x: F.conv1d(x, w, None, 2, 3, 1, 3)), a),
    "conv_transpose1d": lambda a, w: each(channels_first(lambda x: F.conv_transpose1d(x, w, None, 3, 2, 1, 2, 2)), a),
    "max_pool2d": image(lambda x: F.max_pool2d(x, 2)),
    "max_pool2d, overlapping": image(lambda x: F.max_pool2d(x, (3, 2), 2, 1, (1, 2), ceil_mode=True)),
    "avg_pool2d": image(lambda x: F.avg_pool2d(x, (3, 2), 2, 1, ceil_mode=True)),
    "avg_pool2d, not counting the padding": image(lambda x: F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)),
    "adaptive_max_pool2d": image(lambda x: F.adaptive_max_pool2d(x, (3, 4))),
    "adaptive_avg_pool2d": image(lambda x: F.adaptive_avg_pool2d(x, (3, 4))),
    "global_max_pool2d": lambda x: x.amax((1, 2)),
    "global_avg_pool2d": lambda x: x.mean((1, 2)),
    "upsample_nearest2d": image(lambda x: F.interpolate(x, scale_factor=(2, 3))),
    "interpolate, nearest": image(lambda x: F.interpolate(x, (3, 8))),
    "interpolate, bilinear": resized("bilinear"),
    "interpolate, bicubic": resized("bicubic"),
    "batch_norm": image(lambda x: F.batch_norm(x, None, None, training=True)),
    "batch_norm, by running statistics": lambda x, p: F.batch_norm(x, torch.arange(3.0), torch.arange(1.0, 4), *p),
    "group_norm": channels_first(lambda x: F.group_norm(x, 3)),
}

LAYERS = {
    "Conv2D": (nn.Conv2d(4, 6, (3, 2), padding="same", groups=2), on_image),
    "ConvTranspose2D": (nn.ConvTranspose2d(3, 2, 4, stride=2, padding=1), on_image),
    "ConvTranspose1D": (nn.ConvTranspose1d(3, 2, 4, stride=2, padding=1), lambda layer, x: channels_first(layer)(x)),
    "Conv1D, groups": (nn.Conv1d(4, 6, 3, stride=2, dilation=2, groups=2), lambda layer, x: channels_first(layer)(x)),
    "BatchNorm": (nn.BatchNorm2d(9, eps=0.01, track_running_stats=False), on_image),
    "BatchNorm of sequences": (nn.BatchNorm1d(3, track_running_stats=False), call),
    "GroupNorm": (nn.GroupNorm(3, 12, eps=0.01), on_image),
    "GroupNorm of sequences": (nn.GroupNorm(2, 6), lambda layer, x: each(lambda part: layer(part.T[None])[0].T, x)),
}
