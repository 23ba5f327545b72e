#!/usr/bin/env python3
"""Checks ResNet-18, written in heed with the weights of timm/resnet18.a1_in1k, against PyTorch.

    cmake --build build --target resnet_dump && python3 tests/pytorch/agree_resnet.py [BUILD_FOLDER]

Needs torch, safetensors and huggingface_hub, and downloads 47 MB. An error is the largest difference.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import nn

TOLERANCE = 1e-3
BUILD = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2] / "build"


def conv(inputs, outputs, size, stride):
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


class BasicBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1, self.bn1 = conv(inputs, outputs, 3, outputs // inputs), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs, 3, 1), nn.BatchNorm2d(outputs)
        shortcut = [conv(inputs, outputs, 1, 2), nn.BatchNorm2d(outputs)] if outputs > inputs else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x):
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1, self.fc = conv(3, 64, 7, 2), nn.BatchNorm2d(64), nn.Linear(512, 1000)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(BasicBlock(max(64, width // 2), width), BasicBlock(width, width))
            for width in (64, 128, 256, 512)
        )

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.bn1(self.conv1(x))), 3, 2, 1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


@torch.no_grad()
def main():
    weights = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model = ResNet18()
    model.load_state_dict(load_file(weights))
    torch.manual_seed(0)  # Noise with structure at several scales.
    images = sum(F.interpolate(torch.randn(4, 3, size, size), 224, mode="bilinear") for size in (4, 16, 224)) * 0.7
    with tempfile.TemporaryDirectory() as scratch:
        save_file({"images": images}, f"{scratch}/input")
        subprocess.run([BUILD / "tests/resnet_dump", weights, f"{scratch}/input", f"{scratch}/output"], check=True)
        ours = load_file(f"{scratch}/output")

    def error(name, theirs):
        return (ours[name] - theirs).abs().nan_to_num(torch.inf).max().item()

    errors = {
        "logits": error("logits", model.eval()(images)),
        "training logits": error("training logits", model.train()(images)),
        "running statistics": max(error(name, value) for name, value in model.named_buffers()),
    }
    print(", ".join(f"{name} {value:.1e}" for name, value in errors.items()))
    sys.exit(max(errors.values()) > TOLERANCE)


if __name__ == "__main__":
    main()
