"""The whole job on each library: `python -m benchmarks.peers.in_memory NAME PRESET FILE`.

Each reads JSON Lines, judges every row against the earlier ones on lower-cased word shingles, and
writes JSON Lines, through the quickest calls that it has for that. None keeps anything on disk.
"""

import sys
from collections.abc import Callable, Iterable
from itertools import chain, count
from typing import NamedTuple

import msgspec

Judge = Callable[[list[str]], Iterable[bool]]


class Shape(NamedTuple):
    words: int
    bands: int
    rows: int
    threshold: float


SHAPES = {"social": Shape(2, 16, 3, 0.5), "article": Shape(3, 16, 3, 0.5)}


def shingles(text: str, size: int) -> list[str]:
    words = text.lower().split()
    return list(map(" ".join, zip(*(words[at:] for at in range(size)), strict=False))) or [text]


def gaoya(shape: Shape) -> Judge:
    """Its calls for batches use both cores and sketch each text twice, which pays on long texts."""
    from gaoya.minhash import MinHashStringIndex

    grams, ids = (shape.words, shape.words), count()
    index = MinHashStringIndex(
        32, shape.threshold, shape.bands, shape.rows, None, "word", True, grams, "smallvec"
    ).minhash_index

    def is_duplicate(text: str) -> bool:
        return bool(index.query(text) or index.insert_document(next(ids), text))

    def in_bulk(texts: list[str]) -> Iterable[bool]:
        own = [next(ids) for _ in texts]
        index.par_bulk_insert_docs(own, texts)
        found = zip(own, index.par_bulk_query(texts), strict=True)
        return [min(others, default=id) < id for id, others in found]

    return in_bulk if shape is SHAPES["article"] else lambda texts: map(is_duplicate, texts)


def rensa(shape: Shape) -> Judge:
    from rensa import RMinHashDeduplicator

    index = RMinHashDeduplicator(shape.threshold, shape.bands * shape.rows, True, shape.bands)
    ids = map(str, count())

    def judge(texts: list[str]) -> Iterable[bool]:
        added = index.add_pairs([(next(ids), shingles(text, shape.words)) for text in texts])
        return [not is_new for is_new in added]

    return judge


def fastsketchlsh(shape: Shape) -> Judge:
    """Shingles are hashed with NumPy. It checks no candidate, so its bands have a row more."""
    import numpy as np
    from FastSketchLSH import LSH, FastSimilaritySketch

    size, padding = shape.bands * (shape.rows + 1), [""] * shape.words
    sketcher, index, stored = FastSimilaritySketch(size), LSH(size, shape.bands), 0

    def judge(texts: list[str]) -> Iterable[bool]:
        nonlocal stored
        split = (text.lower().split() for text in texts)
        words = [each if len(each) >= shape.words else each + padding for each in split]
        ends = np.cumsum(list(map(len, words)))
        hashes = np.fromiter(map(hash, chain.from_iterable(words)), np.int64).view(np.uint64)
        runs = hashes
        for at in range(1, shape.words):
            runs = runs * np.uint64(0x9E3779B97F4A7C15) + np.roll(hashes, -at)
        runs = np.delete(runs, (ends[:, None] - np.arange(1, shape.words)).ravel())
        bounds = np.append(0, ends - (shape.words - 1) * np.arange(1, len(ends) + 1))

        sketches = sketcher.batch_csr(runs, bounds.astype(np.uint64), prehashed=True)
        index.insert(sketches)
        found, starts = index.query(sketches, format="csr")
        earliest = np.minimum.reduceat(found, starts[:-1].astype(np.intp))
        stored += len(texts)
        return (earliest < np.arange(stored - len(texts), stored)).tolist()

    return judge


def datasketch(shape: Shape) -> Judge:
    from datasketch import MinHash, MinHashLSH

    size, ids = shape.bands * (shape.rows + 1), count()
    index = MinHashLSH(num_perm=size, params=(shape.bands, shape.rows + 1))

    def judge(texts: list[str]) -> Iterable[bool]:
        sets = [list(map(str.encode, shingles(text, shape.words))) for text in texts]
        for signature in MinHash.generator(sets, num_perm=size):
            if not (found := index.query(signature)):
                index.insert(next(ids), signature, check_duplication=False)
            yield bool(found)

    return judge


PEERS = {"gaoya": gaoya, "rensa": rensa, "FastSketchLSH": fastsketchlsh, "datasketch": datasketch}


class Row(msgspec.Struct):
    text: str


def main(name: str, preset: str, path: str) -> None:
    judge, decode = PEERS[name](SHAPES[preset]), msgspec.json.Decoder(Row).decode
    endings = [b',"dedup":{"status":"%s"}}\n' % status for status in (b"unique", b"duplicate")]
    with open(path, "rb") as file:
        while lines := file.readlines(2**20):
            flags = judge([decode(line).text for line in lines])
            tagged = zip(lines, flags, strict=True)
            sys.stdout.buffer.write(b"".join(row.rstrip()[:-1] + endings[f] for row, f in tagged))


if __name__ == "__main__":
    main(*sys.argv[1:])
