"""Language models: a prompt's ids, its logits, and the greedy tokens and their text."""

import json

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from .checks import close, same

PROMPTS = ["The history of the printing press begins", "def mean(values):\n    # Größe, 大小 🙂\n"]
CHAT = "chat:Name three colours, and say why you like each."
GREEDY_TOKENS = 50
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 32}
TINY_DECODERS = {
    "gpt2-untied": {"tie_word_embeddings": False, "activation_function": "gelu"},
    "gpt2": {},
    "llama-biased": {"attention_bias": True, "rope_parameters": {"rope_type": "linear", "factor": 2.0}},
    "llama-3": {"rope_parameters": LLAMA3_ROPE | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}},
    "mistral": {"sliding_window": 6},
    "qwen2": {"tie_word_embeddings": True},
    "qwen3": {"head_dim": 16},
}


def their_ids(tokenizer, prompt):
    if not prompt.startswith("chat:"):
        return tokenizer(prompt)["input_ids"]
    message = [{"role": "user", "content": prompt.removeprefix("chat:")}]
    return tokenizer.apply_chat_template(message, add_generation_prompt=True, return_dict=True)["input_ids"]


def compare_generation(build, ours, theirs):
    """heed opens `ours` and transformers `theirs`, each a folder or a published name."""
    tokenizer = AutoTokenizer.from_pretrained(theirs)
    model, loading = AutoModelForCausalLM.from_pretrained(theirs, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"], loading
    ends = model.generation_config.eos_token_id
    ends = ends if isinstance(ends, list) else [ends]
    model.generation_config = GenerationConfig(max_new_tokens=GREEDY_TOKENS, eos_token_id=ends, pad_token_id=ends[0])
    prompts = [*PROMPTS, CHAT] if tokenizer.chat_template else PROMPTS
    dump, printed = build.dump("language_dump", ours, GREEDY_TOKENS, *prompts)

    logits, counts, differences = [], [], []
    for i, prompt in enumerate(prompts):
        ids = torch.tensor([their_ids(tokenizer, prompt)])
        logits.append(model(ids).logits[0])
        written = model.generate(ids, attention_mask=torch.ones_like(ids))[0, ids.shape[1] :].tolist()
        written = [token for token in written if token not in ends]
        counts.append(str(len(written)))
        text = tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        if not torch.equal(ids[0], dump[f"ids {i}"]):
            differences.append(f"ids of {prompt!r}")
        elif written != dump[f"greedy {i}"].tolist():
            differences.append(f"tokens after {prompt!r}")
        elif "\ufffd" not in text and text != json.loads(printed.split("\n")[i])["text"]:
            differences.append(f"text after {prompt!r}")
    yield close(f"logits of {len(prompts)} prompts", [dump[f"logits {i}"] for i in range(len(prompts))], logits)
    yield same(f"{' + '.join(counts)} greedy tokens", differences)


def save_tiny_decoders(root):
    """Each family and option, with random weights and SmolLM2's tokeniser."""
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    for name, options in TINY_DECODERS.items():
        family = name.split("-")[0]
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 128}
        if family != "gpt2":
            sizes |= {"intermediate_size": 48, "num_key_value_heads": 2}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(tokenizer), bos_token_id=1, eos_token_id=2, **sizes, **options
        )
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(config)
        for weights in model.parameters():
            torch.nn.init.normal_(weights, std=0.3)
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
        yield root / name
