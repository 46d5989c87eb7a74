"""Writes what fuzz.c starts from into the working directory."""

import random
from pathlib import Path

import numpy as np

from stream_dedup.engine import glossary
from stream_dedup.engine.index.records import HAS_NOTES, HAS_TEXT, HEADER, LENGTHS
from stream_dedup.kafka.headers import pack
from stream_dedup.sketch import unicode
from stream_dedup.sketch.columns import utf8
from stream_dedup.sketch.features.entities import entity_table
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.masks.logs import cue_table
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.sketch.terms import rarity_table
from tests.native.documents import mutated_documents
from tests.sketch.texts import PHRASES, PIECES, awkward_line, awkward_text

if __name__ == "__main__":
    Path("unicode.bin").write_bytes(unicode.table(RECIPE_VERSION).tobytes())
    Path("recipe1-unicode.bin").write_bytes(unicode.table(1).tobytes())
    Path("lexicon.bin").write_bytes(lexicon_table(RECIPE_VERSION, seed=1))
    Path("rarity.bin").write_bytes(rarity_table().tobytes())
    Path("cues.bin").write_bytes(cue_table().tobytes())
    Path("entities.bin").write_bytes(entity_table())
    Path("glossary.bin").write_bytes(glossary.glossary_table(seed=1))
    Path("common.bin").write_bytes(glossary.common_words())
    escaped = ("".join(f"\\x{byte:02x}" for byte in utf8(piece)) for piece in PIECES + PHRASES)
    Path("pieces.dict").write_text("".join(f'"{piece}"\n' for piece in escaped))
    Path("corpus").mkdir()
    rng = random.Random(1)
    for number in range(200):
        first = utf8(awkward_text(rng, rng.choice([20, 40, 300])))
        second = utf8(awkward_text(rng, 5) if number % 4 else awkward_line(rng))
        texts = b"\xff".join([first, first + second, second, first])
        Path("corpus", str(number)).write_bytes(rng.randbytes(3) + texts)
    for number, document in enumerate(mutated_documents(rng, 60)):
        Path("corpus", f"json{number}").write_bytes(document)
    Path("corpus", "headers").write_bytes(pack([("a", b"1"), ("", None), ("name", b"")]))
    header = np.zeros(1, HEADER)
    header["size"], header["sample_length"], header["fact_count"] = 9, 3, 1
    Path("corpus", "records").write_bytes(2 * (header.tobytes() + bytes(range(16))))
    header["flags"], lengths = HAS_TEXT, np.array((5, 1, 2), LENGTHS).tobytes()
    Path("corpus", "texts").write_bytes(2 * (header.tobytes() + lengths + bytes(16) + b"a b c de"))
    header["flags"], story = HAS_TEXT | HAS_NOTES, bytes(8) + b"\3\0\1\0\2\0\0\0" + b"term\2its"
    story += bytes(8)  # the ruling
    record = header.tobytes() + lengths + bytes([len(story), 0, 0, 0]) + bytes(16) + story
    Path("corpus", "stories").write_bytes(2 * (record + b"a b c de"))
