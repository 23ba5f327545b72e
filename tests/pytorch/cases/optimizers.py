from torch import optim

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
