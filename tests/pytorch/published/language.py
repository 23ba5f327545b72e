"""Compares heed's language models with transformers: ids, logits, greedy tokens and their text.

Each function takes heed's build folder, which needs the targets heed_cli and language_dump. It prints a line for each
model, and returns whether all agree.

    python3 tests/pytorch/published/language.py [BUILD FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

PUBLISHED = ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPTS = ["The history of the printing press begins", "def mean(values):\n    # Größe, 大小 🙂\n"]
CHAT = "chat:Name three colours, and say why you like each."
TOLERANCE = 1e-4
GREEDY_TOKENS = 50


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def their_ids(tokenizer, prompt):
    if not prompt.startswith("chat:"):
        return tokenizer(prompt)["input_ids"]
    message = [{"role": "user", "content": prompt.removeprefix("chat:")}]
    return tokenizer.apply_chat_template(message, add_generation_prompt=True, return_dict=True)["input_ids"]


def compare(build, name, ours, theirs, prompts=PROMPTS):
    """heed opens `ours` and transformers `theirs`, each a folder or a published name."""
    tokenizer = AutoTokenizer.from_pretrained(theirs)
    model, loading = AutoModelForCausalLM.from_pretrained(theirs, dtype=torch.float32, output_loading_info=True)
    ends = model.generation_config.eos_token_id
    ends = ends if isinstance(ends, list) else [ends]
    model.generation_config = GenerationConfig(max_new_tokens=GREEDY_TOKENS, eos_token_id=ends, pad_token_id=ends[0])
    prompts = [*prompts, CHAT] if tokenizer.chat_template else prompts
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "dump.safetensors"
        lines = run(Path(build) / "tests/language_dump", ours, file, GREEDY_TOKENS, *prompts).split("\n")
        dump = load_file(file)

    worst, tokens, faults = 0.0, 0, ["weights"] if loading["missing_keys"] else []
    for i, prompt in enumerate(prompts):
        ids = torch.tensor([their_ids(tokenizer, prompt)])
        if not torch.equal(ids[0], dump[f"ids {i}"]):
            faults.append(f"ids of prompt {i}")
            continue
        with torch.no_grad():
            logits = model(ids).logits[0]
            written = model.generate(ids, attention_mask=torch.ones_like(ids))[0, ids.shape[1] :].tolist()
        worst = max(worst, float((logits - dump[f"logits {i}"]).abs().max() / logits.abs().max()))
        written = [token for token in written if token not in ends]
        tokens += len(written)
        text = tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        if written != dump[f"greedy {i}"].tolist():
            faults.append(f"greedy tokens of prompt {i}")
        elif "\ufffd" not in text and text != json.loads(lines[i])["text"]:
            faults.append(f"text of prompt {i}")
    if not worst <= TOLERANCE:
        faults.append("logits")
    verdict = "DIFFERENT: " + ", ".join(faults) if faults else f"the same ids and {tokens} greedy tokens"
    print(f"{name}: logits within {worst:.1e}; {verdict}", flush=True)
    return not faults


def compare_published(build, names=PUBLISHED):
    return all([compare(build, name, name, name) for name in names])


def save_tiny(folder, kind, **options):
    """A generated model with SmolLM2's tokeniser."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 128}
    if kind != "gpt2":
        sizes |= {"intermediate_size": 48, "num_key_value_heads": 2}
    tokenizer = AutoTokenizer.from_pretrained(PUBLISHED[1])
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), bos_token_id=1, eos_token_id=2, **sizes, **options
    )
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def compare_families(build):
    """Each family and option, as transformers saves it and as heed exports it after fine-tuning."""
    llama3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 32}
    cases = [
        ("gpt2", "0", {"tie_word_embeddings": False, "activation_function": "gelu"}),
        ("gpt2", "4", {}),
        ("llama", "4", {"rope_parameters": llama3 | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}}),
        ("llama", "0", {"attention_bias": True, "rope_parameters": {"rope_type": "linear", "factor": 2.0}}),
        ("mistral", "0", {"sliding_window": 6}),
        ("qwen2", "4", {"tie_word_embeddings": True}),
        ("qwen3", "4", {"head_dim": 16}),
    ]
    results = []
    for kind, lora, options in cases:
        with tempfile.TemporaryDirectory() as scratch:
            folder = save_tiny(Path(scratch) / "tiny", kind, **options)
            results.append(compare(build, f"a tiny {kind}", folder, folder))
            results.append(compare_export(build, f"a tiny {kind}, lora={lora}", f"from={folder}", f"lora={lora}"))
    return all(results)


def compare_export(build, name, *settings, as_documents=False):
    """Trains briefly on this very file, and compares heed's folder with what transformers makes of its export."""
    text = Path(__file__).read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        data, trained, exported = Path(scratch) / "text.txt", Path(scratch) / "run", Path(scratch) / "exported"
        if as_documents:
            data = data.with_suffix(".jsonl")
            text = "".join(json.dumps({"text": line}) + "\n" for line in text.split("\n"))
        data.write_text(text, encoding="utf-8")
        heed = Path(build) / "heed"
        run(heed, "train", "gpt", "--data", data, "--out", trained, "--limit", 30, "--epochs", 3, "--set", *settings)
        run(heed, "export", trained, "--out", exported)
        return compare(build, f"{name}, exported", trained, exported)


def compare_from_scratch(build):
    return all(
        [
            compare_export(build, "characters from scratch", "tokens=characters"),
            compare_export(build, "subwords from documents", "tokens=subwords", "kv_heads=1", as_documents=True),
        ]
    )


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).resolve().parents[3] / "build"
    sys.exit(not all([check(folder) for check in (compare_published, compare_families, compare_from_scratch)]))
