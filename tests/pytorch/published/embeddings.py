"""`heed embed` against sentence-transformers."""

import random
import tempfile

from sentence_transformers import SentenceTransformer

from .checks import Check, close, json_lines


def our_vectors(build, model, texts, threads=1):
    answers = build.heed("embed", model, "--text-column", "text", "--threads", threads, stdin=json_lines(text=texts))
    return [answer["vector"] for answer in answers]


def compare_vectors(build, ours, theirs, texts):
    """heed opens `ours` and sentence-transformers `theirs`, each a folder or a published name."""
    embedder = SentenceTransformer(str(theirs), processor_kwargs={"split_special_tokens": True})
    vectors = embedder.encode(texts, batch_size=4, normalize_embeddings=True)
    what = f"vectors of {len(texts)} texts{'' if ours == theirs else ', exported,'}"
    return close(what, our_vectors(build, ours, texts), vectors)


def compare_batches(build, model, texts):
    vectors = our_vectors(build, model, texts)
    order = random.Random(0).choices(range(len(texts)), k=len(texts))
    batches = [order, *([row] for row in order[:3])]
    agree = [our_vectors(build, model, [texts[i] for i in rows], 2) == [vectors[i] for i in rows] for rows in batches]
    return Check("the same bits alone, in another batch and on two threads", all(agree))


def compare_embedder(build, model, texts):
    yield compare_vectors(build, model, model, texts)
    yield compare_batches(build, model, texts)
    with tempfile.TemporaryDirectory() as exported:
        build.heed("export", model, "--out", exported)
        yield compare_vectors(build, model, exported, texts)
