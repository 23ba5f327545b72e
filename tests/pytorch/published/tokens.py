"""Published tokenisers: ids, offsets, decoding and templates."""

import json
import tempfile
import time
import unicodedata
from itertools import accumulate
from pathlib import Path

from tokenizers import Encoding, Tokenizer

from .checks import same, their_tokenizer
from .texts import SPECIAL


def with_hidden_specials(tokenizer) -> Tokenizer:
    """Its own, but that no text can spell a special token, which a Unigram has as a piece too."""
    backend = tokenizer.backend_tokenizer
    if type(backend.model).__name__ == "Unigram":
        file = json.loads(backend.to_str())
        for token in file["added_tokens"]:
            if token["special"] and token["id"] < len(file["model"]["vocab"]):
                token["content"] = file["model"]["vocab"][token["id"]][0] = f"<hidden {token['id']}>"
        backend = Tokenizer.from_str(json.dumps(file))
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    return backend


def offsets_agree(text: str, ours: list[list[int]], theirs: Encoding, added: set[int]) -> bool:
    """heed's lie in order, between characters. Where the library gives a token characters of its own,
    heed's are the same, apart from what docs/reference/tokenisers.md lists."""
    starts = [0, *accumulate(len(character.encode()) for character in text)]
    position = {start: index for index, start in enumerate(starts)}
    flat = [position.get(offset, -1) for span in ours for offset in span]
    if flat != sorted(flat) or -1 in flat:
        return False
    # The library's own offsets drift where normalising changes the number of characters.
    is_plain = all(character.isprintable() or character in "\t\r\n" for character in text)
    if not is_plain or unicodedata.normalize("NFKC", text) != text:
        return True
    text = text.replace("▁", " ")  # As Nmt does.
    spans = [(0, 0), *theirs.offsets, (len(text), len(text))]
    for index, (id_, before, (begin, end), after) in enumerate(
        zip(theirs.ids, spans[:-2], spans[1:-1], spans[2:], strict=True)
    ):
        if before[1] > begin or after[0] < end:
            continue
        both = [text[begin:end], text[flat[2 * index] : flat[2 * index + 1]]]
        both = ["".join(c for c in span if unicodedata.category(c)[0] != "M") for span in both]
        near = text[max(flat[2 * index] - 1, 0) : flat[2 * index] + 2]
        merges_spaces = both[1].isspace() or sum(map(str.isspace, near)) > 1
        if id_ in added:  # BERT drops U+FFFD, so the white space that is stripped may lie beyond one.
            both = [span.replace("\ufffd", " ") for span in both]
        if id_ in added or index == 0 or (merges_spaces and len(both[0]) < len(both[1])):
            both = [span.strip() for span in both]
        if both[0] != both[1]:
            return False
    return True


def template_differences(tokenizer, ours: dict) -> list[str]:
    a, b = (tokenizer.encode(text, add_special_tokens=False) for text in ("one text", "and another"))
    first, second = ours["prefix"] + a + ours["separator"], b + ours["suffix"]
    pair = tokenizer("one text", "and another")
    types = [0] * len(first) + [ours["second_type"]] * len(second)
    checks = {
        "template": tokenizer("one text")["input_ids"] == ours["prefix"] + a + ours["suffix"],
        "pair": pair["input_ids"] == first + second,
        "token types": pair.get("token_type_ids", [0] * len(types)) == types,
        "padding": tokenizer.pad_token_id in (None, ours["padding"]),
        "end": tokenizer.eos_token_id in (None, ours["end"]),
        "max_length": ours["max_length"] == tokenizer.model_max_length * (tokenizer.model_max_length < 2**31),
    }
    return [name for name, agrees in checks.items() if not agrees]


def compare_tokens(build, model, texts):
    """Of a name or a folder, and of heed's export of it. The speed is against the tokenizers library, on one thread."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "texts.json").write_text(json.dumps(texts))
        ours = json.loads(build.run("tests/tokens_dump", model, Path(folder) / "texts.json", folder))
        tokenizer, exported = their_tokenizer(model), their_tokenizer(folder)
    differences = template_differences(tokenizer, ours)
    differences += [f"exported {name}" for name in template_differences(exported, ours)]
    theirs = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    again = exported(texts, add_special_tokens=False, verbose=False)["input_ids"]
    differences += [f"exported ids of {t!r}" for t, a, b in zip(texts, theirs, again, strict=True) if a != b]

    backend = tokenizer.backend_tokenizer
    if type(backend.decoder).__name__ == "WordPiece":
        backend.decoder.cleanup = False
    start = time.process_time()
    encodings = [backend.encode(text, add_special_tokens=False) for text in texts]
    speedup = (time.process_time() - start) / ours["seconds_to_encode"]
    hidden, added = with_hidden_specials(tokenizer), set(tokenizer.added_tokens_decoder)
    for text, mine, ids, encoding in zip(texts, ours["texts"], theirs, encodings, strict=True):
        if any(token in text for token in SPECIAL):
            encoding = hidden.encode(text, add_special_tokens=False)
            ids = encoding.ids
        if mine["ids"] != ids:
            differences.append(f"ids of {text!r}")
        elif not offsets_agree(text, mine["offsets"], encoding, added):
            differences.append(f"offsets of {text!r}")
        elif mine["text"] != backend.decode(ids, skip_special_tokens=False):
            differences.append(f"decoding of {text!r}")
    return same(f"tokens of {len(texts)} texts, {speedup:.1f} times as fast", sorted(differences))
