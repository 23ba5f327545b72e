from unittest import mock

import torch
from torch import optim
from torch.optim import lr_scheduler


class WithMuon:
    """Muon for the table, and another optimiser for the vector.

    PyTorch's Muon orthogonalises in bf16, which alone makes errors of up to 5e-3. That cast is turned off here.
    """

    def __init__(self, p, other, **options):
        self.both = [optim.Muon(p[:1], 0.05, **options), other(p[1:])]

    def zero_grad(self):
        for optimizer in self.both:
            optimizer.zero_grad()

    def step(self):
        with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
            for optimizer in self.both:
                optimizer.step()


SCHEDULES = {
    "Adam, groups and cosine": lambda o: lr_scheduler.CosineAnnealingLR(o, 20),
    "SGD, step_lr": lambda o: lr_scheduler.StepLR(o, 6, 0.5),
    "SGD, multi_step_lr": lambda o: lr_scheduler.MultiStepLR(o, [5, 12]),
    "SGD, exponential_lr": lambda o: lr_scheduler.ExponentialLR(o, 0.9),
    "SGD, one_cycle_lr": lambda o: lr_scheduler.OneCycleLR(o, 0.5, 20, cycle_momentum=False),
}

OPTIMIZERS = {
    **{name: lambda p: optim.SGD(p, 0.5) for name in SCHEDULES if name.startswith("SGD")},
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
    "Muon and AdamW, clipped": lambda p: WithMuon(p, lambda rest: optim.AdamW(rest, 0.05)),
    "Muon, tall": lambda p: WithMuon(p, lambda rest: optim.SGD(rest, 0.1), momentum=0.8, nesterov=False),
    "Muon, matching AdamW": lambda p: WithMuon(
        p,
        lambda rest: optim.SGD(rest, 0.1),
        weight_decay=0,
        ns_coefficients=(2, -1.5, 0.5),
        ns_steps=8,
        adjust_lr_fn="match_rms_adamw",
    ),
}
