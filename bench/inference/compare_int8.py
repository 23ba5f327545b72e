#!/usr/bin/env python3
"""Compares heed's int8 inference with ONNX Runtime, CTranslate2 and llama.cpp.

    compare_int8.py embed TEXTS [--batch 32] [--max-length 256] [--model NAME]
    compare_int8.py generate [--llama-bench PROGRAM] [--model NAME]

The programs take turns, and the best round of each counts. `embed` needs what encoders.py does, and `generate` needs
the package gguf.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from transformers import AutoModelForCausalLM

HERE = Path(__file__).resolve().parent
THREADS = str(len(os.sched_getaffinity(0)))  # As many as heed takes.


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def heed_rate(args: argparse.Namespace, precision: str, *rest: object) -> float:
    program = args.build / "heed-bench-inference"
    return float(json.loads(output_of(program, args.task, args.model, precision, *rest))["per_second"])


def compare_embedding(args: argparse.Namespace, scratch: Path) -> dict[str, float]:
    best: dict[str, float] = {}
    cosines = {}
    # The peers sort all the texts by length before they make batches. heed has no padding to avoid.
    options = ["--batch", args.batch, "--max-length", args.max_length, "--threads", THREADS]
    for _ in range(args.rounds):
        for precision in ("int8", "f32"):
            rate = heed_rate(args, precision, args.texts, args.batch, scratch / f"{precision}.npy")
            best[f"heed-{precision}"] = max(rate, best.get(f"heed-{precision}", 0))
        for engine in ("onnx-int8", "ct2-int8"):
            output = output_of(sys.executable, HERE / "encoders.py", engine, args.model, args.texts, *options)
            result = json.loads(output.splitlines()[-1])
            best[engine] = max(result["texts_per_second"], best.get(engine, 0))
            cosines[engine] = result["worst_cosine"]
    products = np.load(scratch / "int8.npy") * np.load(scratch / "f32.npy")
    cosines["heed-int8"] = round(float(products[:200].sum(1).min()), 5)
    print("Worst cosine to f32 on the first 200 texts:", cosines)
    return best


def write_q8_0(name: str, path: Path) -> None:
    """A Llama model for llama-bench, which needs no tokeniser, and reads no logit."""
    model = AutoModelForCausalLM.from_pretrained(name)
    config = model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, parameter in model.named_parameters():
        values = parameter.detach().float().numpy()
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(key, [".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def compare_generation(args: argparse.Namespace, scratch: Path) -> dict[str, float]:
    write_q8_0(args.model, scratch / "model.gguf")
    command = [args.llama_bench, "-m", scratch / "model.gguf", "-t", THREADS, "-n", args.tokens]
    ours, theirs = [], []
    for _ in range(args.rounds):
        ours.append(heed_rate(args, "int8", args.tokens))
        theirs.append(json.loads(output_of(*command, "-p", 0, "-r", 1, "-o", "json"))[0]["avg_ts"])
    return {"heed-int8": max(ours), "llama.cpp": max(theirs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--rounds", type=int, default=3)
    tasks = parser.add_subparsers(dest="task", required=True)
    embed = tasks.add_parser("embed")
    embed.add_argument("texts", type=Path, help="one a line")
    embed.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    embed.add_argument("--batch", type=int, default=32)
    embed.add_argument("--max-length", type=int, default=256, help="the model's own, at which heed cuts")
    embed.set_defaults(compare=compare_embedding)
    generate = tasks.add_parser("generate")
    generate.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    generate.add_argument("--llama-bench", default="llama-bench")
    generate.add_argument("--tokens", type=int, default=128)
    generate.set_defaults(compare=compare_generation)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        best = args.compare(args, Path(scratch))
    for name, rate in best.items():
        print(f"{name:<10} {rate:8.1f} a second; heed-int8 is {best['heed-int8'] / rate:.2f} times as fast")


if __name__ == "__main__":
    main()
