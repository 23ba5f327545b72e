"""Small tokenisers, trained by the tokenizers library, with every component that heed reads."""

import json
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

MARKERS = ["<s>", "<pad>", "</s>", "<unk>"]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
ADDED = [
    AddedToken("ferry", single_word=True),
    AddedToken("the", lstrip=True, normalized=False),
    AddedToken("Brücke", rstrip=True),
    AddedToken("mask"),
    AddedToken("火车", normalized=False),
]


def trained(kind, texts, normalizers=(), splitters=(), decoder=None, processor=None, **options):
    """`options` are fields of the model in tokenizer.json."""
    tokenizer = Tokenizer(getattr(models, kind)())
    tokenizer.normalizer = norm.Sequence(list(normalizers))
    tokenizer.pre_tokenizer = pre.Sequence([*splitters] or [pre.Split("▁", "merged_with_next")])
    shared = {"vocab_size": 1200, "special_tokens": MARKERS, "show_progress": False}
    affixes = {key: value for key, value in options.items() if key.endswith(("prefix", "suffix"))}
    if kind == "Unigram":
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **shared)
    elif kind == "WordPiece":
        trainer = trainers.WordPieceTrainer(limit_alphabet=300, **shared)
    else:
        is_byte_level = isinstance(decoder, decoders.ByteLevel)
        alphabet = pre.ByteLevel.alphabet() if is_byte_level else []
        trainer = trainers.BpeTrainer(limit_alphabet=300, initial_alphabet=alphabet, **shared, **affixes)
    tokenizer.train_from_iterator([text[:300] for text in texts], trainer)
    tokenizer.pre_tokenizer = pre.Sequence(list(splitters))
    tokenizer.decoder, tokenizer.post_processor = decoder, processor

    file = json.loads(tokenizer.to_str())
    file["model"].update(options)
    vocab = file["model"]["vocab"]
    for token in [f"<0x{byte:02X}>" for byte in range(256)] if options.get("byte_fallback") else []:
        vocab.append([token, -30.0]) if kind == "Unigram" else vocab.setdefault(token, len(vocab))
    return Tokenizer.from_str(json.dumps(file))


def template(single, pair):
    return processors.TemplateProcessing(single, pair, [("<s>", 0), ("</s>", 2)])


def tiny_tokenizers(texts):
    """Each with its name and its tokenizer_config.json."""
    starts = template("<s> $A", "<s> $A <s>:1 $B:1")
    unspell = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    llama2 = trained(
        "BPE", texts, [norm.Prepend("▁"), norm.Replace(" ", "▁")], [],
        decoders.Sequence([*unspell, decoders.Strip(" ", 1, 0)]), starts,
        unk_token="<unk>", fuse_unk=True, byte_fallback=True,
    )  # fmt: skip
    llama2.add_tokens(ADDED)
    yield "llama2", llama2, {}
    for options in [{}, {"legacy": True}, {"add_prefix_space": False}]:
        yield "-".join(["llama2-class", *options]), llama2, {"tokenizer_class": "LlamaTokenizer", **options}

    words = [pre.Split(Regex(LLAMA3_WORDS), "isolated"), pre.ByteLevel(False, use_regex=False)]
    processor = processors.Sequence([processors.ByteLevel(trim_offsets=False), starts])
    llama3 = trained("BPE", texts, [], words, decoders.ByteLevel(), processor, ignore_merges=True)
    yield "llama3", llama3, {"tokenizer_class": "LlamaTokenizerFast", "eos_token": "</s>"}
    named = {"unk_token": "<unk>", "eos_token": "</s>", "pad_token": "<pad>", "bos_token": "<s>"}
    yield "qwen2", llama3, {"tokenizer_class": "Qwen2Tokenizer", **named}
    yield "roberta-spaced", llama3, {"tokenizer_class": "RobertaTokenizer", "add_prefix_space": True}
    yield "gpt2-merges", llama3, {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": True, **named}

    yield "bpe-suffix", trained(
        "BPE", texts, [norm.NFC(), norm.Lowercase()], [pre.Whitespace()], decoders.BPEDecoder(),
        unk_token="<unk>", end_of_word_suffix="</w>",
    ), {}  # fmt: skip
    yield "bpe-prefix", trained(
        "BPE", texts, [norm.NFKD(), norm.StripAccents()], [pre.WhitespaceSplit(), pre.Digits()],
        decoders.WordPiece(), unk_token="<unk>", fuse_unk=True, continuing_subword_prefix="##",
    ), {}  # fmt: skip
    yield "unigram-bytes", trained(
        "Unigram", texts, [norm.Nmt(), norm.NFKC(), norm.Replace(Regex(" {2,}"), " "), norm.Strip()],
        [pre.Digits(True), pre.Metaspace(prepend_scheme="first")], decoders.Sequence(unspell),
        template("$A </s> <s>", "$A </s> $B </s> <s>"), byte_fallback=True,
    ), {}  # fmt: skip
    pieces = trained(
        "WordPiece", texts, [norm.NFD(), norm.BertNormalizer(False, False, False, True)],
        [pre.BertPreTokenizer()], decoders.WordPiece(), processors.BertProcessing(("</s>", 2), ("<s>", 0)),
        unk_token="<unk>", max_input_chars_per_word=12,
    )  # fmt: skip
    pieces.add_special_tokens(["<mask>"])
    pieces.add_tokens(ADDED)
    yield "word-pieces", pieces, {}
    yield "word-pieces-typed", pieces, {"model_input_names": ["input_ids", "token_type_ids"]}

    for behavior in ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]:
        for invert in (False, True):
            splitters = [pre.Split(Regex(r"[\se]|\d*"), behavior, invert), pre.Punctuation(behavior)]
            tokenizer = Tokenizer.from_str(pieces.to_str())
            tokenizer.normalizer, tokenizer.pre_tokenizer = None, pre.Sequence(splitters)
            yield f"split-{behavior}{'-inverted' * invert}", tokenizer, {}


def save_tiny_tokenizers(root: Path, texts: list[str]) -> list[Path]:
    for name, tokenizer, config in tiny_tokenizers(texts):
        folder = root / name
        folder.mkdir()
        if name.endswith("-merges"):
            tokenizer.model.save(str(folder))
        else:
            tokenizer.save(str(folder / "tokenizer.json"))
        config = {"tokenizer_class": "PreTrainedTokenizerFast", **config}
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return sorted(root.iterdir())
