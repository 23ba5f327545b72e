import torch.nn.functional as F

OPS = {
    "gelu, tanh": lambda a: F.gelu(a * 2, approximate="tanh"),
}
