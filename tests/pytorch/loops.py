"""The PyTorch originals of the training loops in tests/support/ported_loops.h."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn, optim

Tensors = dict[str, Tensor]


def two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 5), nn.Tanh(), nn.Linear(5, outputs))


def judged(logits: Tensor, label: float) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, torch.full_like(logits, label))


def gan(weights: Tensors, data: Tensors) -> Tensors:
    model = nn.ModuleDict({"g": two_layers(2, 3), "d": two_layers(3, 1)})
    model.load_state_dict(weights)
    g, d = model["g"], model["d"]
    g_optimizer, d_optimizer = optim.SGD(g.parameters(), 0.5), optim.SGD(d.parameters(), 0.5)
    for real, noise in zip(data["real"], data["noise"], strict=True):
        fake = g(noise)
        d_optimizer.zero_grad()
        (judged(d(real), 1) + judged(d(fake.detach()), 0)).backward()
        d_optimizer.step()
        g_optimizer.zero_grad()
        judged(d(fake), 1).backward()
        g_optimizer.step()
    return model.state_dict()


def distillation(weights: Tensors, data: Tensors) -> Tensors:
    model = nn.ModuleDict({"student": two_layers(3, 4), "teacher": two_layers(3, 4)})
    model.load_state_dict(weights)
    student, teacher = model["student"], model["teacher"]
    optimizer = optim.SGD(student.parameters(), 0.5)
    for x in data["x"]:
        with torch.no_grad():
            p = (teacher(x) / 2).masked_fill(torch.arange(4) == 3, -torch.inf).softmax(-1)
        optimizer.zero_grad()
        (F.kl_div((student(x) / 2).log_softmax(-1), p, reduction="batchmean") * 4).backward()
        optimizer.step()
        with torch.no_grad():
            for average, weight in zip(teacher.parameters(), student.parameters(), strict=True):
                average.lerp_(weight, 0.25)
    return model.state_dict()


def tied_language_model(weights: Tensors, data: Tensors) -> Tensors:
    model = nn.ModuleDict({"embed": nn.Embedding(7, 4), "gru": nn.GRU(4, 4, batch_first=True)})
    model.h0 = nn.Parameter(torch.empty(4))
    model.load_state_dict(weights)
    decoder, start = model["embed"].weight.t(), model.h0.expand(1, 3, 4)
    optimizer = optim.SGD(model.parameters(), 0.5)
    for tokens in data["tokens"]:
        optimizer.zero_grad()
        states, _ = model["gru"](model["embed"](tokens[:, :-1]), start)
        F.cross_entropy((states @ decoder).transpose(1, 2), tokens[:, 1:]).backward()
        optimizer.step()
    return model.state_dict()


def lora(weights: Tensors, data: Tensors) -> Tensors:
    """Each step runs PyTorch's own layer on the merged weights."""
    layer = nn.TransformerEncoderLayer(6, 2, 7, 0.0, batch_first=True)
    adapters = {name: value.clone().requires_grad_() for name, value in weights.items() if ".lora_" in name}

    def change(name: str) -> Tensor:
        return 3 / 2 * adapters[f"{name}.lora_B.weight"] @ adapters[f"{name}.lora_A.weight"]

    optimizer = optim.SGD(adapters.values(), 1)
    for x, y in zip(data["x"], data["y"], strict=True):
        changes = {f"{name}.weight": change(name) for name in ("self_attn.out_proj", "linear1", "linear2")}
        changes["self_attn.in_proj_weight"] = torch.cat([change(f"self_attn.{part}_proj") for part in "qkv"])
        merged = {name: weights[name] + changes.get(name, 0) for name in layer.state_dict()}
        optimizer.zero_grad()
        F.mse_loss(torch.func.functional_call(layer, merged, x), y).backward()
        optimizer.step()
    return weights | adapters


LOOPS: dict[str, Callable[[Tensors, Tensors], Tensors]] = {
    "a GAN": gan,
    "a GAN, with freezing": gan,
    "distillation": distillation,
    "a tied language model": tied_language_model,
    "LoRA": lora,
}
