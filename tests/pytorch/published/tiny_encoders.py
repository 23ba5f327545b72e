"""Tiny random models, saved by transformers and sentence-transformers."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

# Each family, and a published model with a tokeniser for it.
TOKENIZERS = {
    "bert": "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert": "sentence-transformers/all-MiniLM-L6-v2",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
}
LETTERS = "abcAéÉ中文ᄒ\u1161\u11ab_1ßσ"
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "ab", "abc", "##bc", "e", "##e", *"[]<>-.$"]
PIECES += [prefix + letter for prefix in ("", "##", "@@") for letter in LETTERS]
IDS = {piece: i for i, piece in enumerate(PIECES)}
ADDED = [
    tokenizers.AddedToken("Cab"),
    tokenizers.AddedToken("cab a"),
    tokenizers.AddedToken("ab"),
    tokenizers.AddedToken("文中"),
    tokenizers.AddedToken("b-É", lstrip=True, rstrip=True),
    tokenizers.AddedToken("AA", normalized=False),
    tokenizers.AddedToken("cc", single_word=True),
    tokenizers.AddedToken("A1", single_word=True, normalized=False),
]


def random_texts(count: int) -> list[str]:
    parts = [*LETTERS, *"   \t\u00a0\u0301\u200b\ufffd-.$한İΣ😀", "[SEP]", "<s>", "<e>", *(t.content for t in ADDED)]
    draw = random.Random(0)
    return ["a " + "".join(draw.choices(parts, k=draw.randrange(40))) for _ in range(count)]


def edit(path: Path, **fields: Any) -> None:
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def save(folder: Path, tokenizer: Any = None, distilled: bool = False, shard: str = "1GB", **config: Any) -> Path:
    tokenizer = tokenizer or transformers.BertTokenizer(IDS)
    config |= {"vocab_size": len(tokenizer), "max_position_embeddings": 24, "initializer_range": 0.5}
    if distilled:
        sizes = transformers.DistilBertConfig(dim=8, n_heads=2, n_layers=2, hidden_dim=12, **config)
    else:
        sizes = transformers.BertConfig(
            hidden_size=8, num_attention_heads=2, num_hidden_layers=2, intermediate_size=12, **config
        )
    transformers.AutoModelForSequenceClassification.from_config(sizes).save_pretrained(folder, max_shard_size=shard)
    tokenizer.save_pretrained(folder)
    return folder


def generic_tokenizer() -> Any:
    model = tokenizers.models.WordPiece(IDS, continuing_subword_prefix="@@", max_input_chars_per_word=5)
    stages = tokenizers.Tokenizer(model)
    stages.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False, strip_accents=True)
    stages.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    stages.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>",
        pair="<s> $A </s> </s> $B </s>",
        special_tokens=[(token, IDS[token]) for token in ("<s>", "</s>")],
    )
    stages.add_tokens(ADDED)
    stages.enable_truncation(7, direction="left")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=stages)


def save_sentence_model(folder: Path, base: Path, mode: str, *later: torch.nn.Module) -> Path:
    SentenceTransformer(modules=[modules.Transformer(str(base)), modules.Pooling(8, mode), *later]).save(str(folder))
    return folder


def save_tiny_encoders(root: Path) -> Iterator[Path]:
    torch.manual_seed(0)
    yield save(root / "plain", layer_norm_eps=0.1)
    yield save(root / "sharded", shard="2KB", num_labels=1)
    yield save(root / "distilled", distilled=True, sinusoidal_pos_embds=True, layer_norm_eps=0.1)
    yield save(root / "generic", generic_tokenizer())
    variants: dict[str, dict[str, Any]] = {
        "added-tokens": {},
        "cased": {"do_lower_case": False},
        "accents": {"strip_accents": False, "tokenize_chinese_chars": False},
        "markers": {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unknown>"},
        "left": {"model_max_length": 9, "truncation_side": "left"},
    }
    for name, options in variants.items():
        vocabulary = IDS | {"<unknown>": len(IDS)}
        tokenizer = transformers.BertTokenizer(vocabulary, **options)
        tokenizer.add_tokens(ADDED[:3])
        tokenizer.add_special_tokens({"additional_special_tokens": ["<e>"]})
        tokenizer.add_tokens(ADDED[3:])
        yield save(root / name, tokenizer)

    older = save(root / "older-files", transformers.BertTokenizer(IDS | {"one": len(IDS), "two": len(IDS) + 1}))
    (older / "tokenizer.json").unlink()
    (older / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    (older / "added_tokens.json").write_text(json.dumps({"Cab": len(IDS), "cc": len(IDS) + 1}))
    (older / "special_tokens_map.json").write_text(json.dumps({"cls_token": "<s>"}))
    yield older
    disagreeing = save(root / "disagreeing-files", generic_tokenizer())
    edit(disagreeing / "tokenizer_config.json", tokenizer_class="BertTokenizer")
    yield disagreeing


def save_tiny_embedders(root: Path) -> Iterator[Path]:
    """From the folders of `save_tiny_encoders`."""
    yield save_sentence_model(root / "cls-dense", root / "left", "cls", modules.Dense(8, 8), modules.Normalize())
    yield save_sentence_model(root / "max-relu", root / "plain", "max", modules.Dense(8, 8, False, torch.nn.ReLU()))
    cased = save(root / "only-cased", transformers.BertTokenizer(IDS, do_lower_case=False))
    shorter = save_sentence_model(root / "mean-shorter", cased, "mean")
    edit(shorter / "sentence_bert_config.json", max_seq_length=6, do_lower_case=True)
    yield shorter
    yield save_sentence_model(root / "narrower", root / "plain", "mean", modules.Dense(8, 5, True, torch.nn.Identity()))
    prompted = save_sentence_model(root / "prompted", root / "plain", "mean", modules.Normalize())
    edit(prompted / "config_sentence_transformers.json", prompts={"q": "abc "}, default_prompt_name="q", truncate_dim=6)
    yield prompted


def save_tiny_family(folder: Path, family: str) -> Path:
    """A bare encoder with a published tokeniser."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZERS[family], model_max_length=64)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "max_position_embeddings": 66}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 24
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), initializer_range=0.2, **sizes)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
