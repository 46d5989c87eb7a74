"""Stories from sentence embeddings: each text joins the story with the nearest mean vector."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
THRESHOLD = 0.4  # of 0.3 to 0.6, the best F1 at a precision of 0.85, on the stories for tuning
_BATCH, _WIDTH = 32, 384


def embedded(texts: list[str]) -> Iterator[NDArray[np.float32]]:
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(128)
    for first in range(0, len(texts), _BATCH):
        encoded = tokenizer.encode_batch(texts[first : first + _BATCH])
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        sums = (model.run(None, inputs)[0] * mask[..., None]).sum(axis=1, dtype=np.float32)
        yield from sums / np.linalg.norm(sums, axis=1, keepdims=True)


def openers(vectors: Iterable[NDArray[np.float32]], count: int, threshold: float) -> Iterator[int]:
    """For each vector, the place of the first in its story."""
    sums, means = np.zeros((2, count, _WIDTH), np.float32)
    firsts: list[int] = []
    for place, vector in enumerate(vectors):
        closeness = np.append(means[: len(firsts)] @ vector, threshold)
        if (story := int(closeness.argmax())) == len(firsts):
            firsts.append(place)
        sums[story] += vector
        means[story] = sums[story] / np.linalg.norm(sums[story])
        yield firsts[story]


if __name__ == "__main__":
    rows = list(map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()))
    firsts = openers(embedded([row["text"] for row in rows]), len(rows), THRESHOLD)
    for row, first in zip(rows, firsts, strict=True):
        print(json.dumps(row | {"dedup": {"story": rows[first]["id"]}}))
