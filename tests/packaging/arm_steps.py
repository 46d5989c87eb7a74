"""What `make check-arm` runs on each architecture: `python -m … STEP TEXTS FOLDER`.

It writes each case's results into the folder, and prints the architecture.
"""

import json
import platform
import sys
from pathlib import Path

from stream_dedup import Config, Deduplicator
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.packing import pack
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.presets import PRESETS
from stream_dedup.sketch.sketcher import Sketcher

CASES = {name: {"preset": name} for name in PRESETS}
CASES["stories"] = {"stories": True, "keep_copies": True, "count": True}
# This makes the tables small, so that most originals are sealed on disk, behind filters.
SIZE_LIMIT = "16MB"
BATCH = 250


def sketches(config, texts):
    recipe, rule = resolve(config)
    packed = pack(Batch(texts, ["id"] * len(texts)), Sketcher(recipe), rule)
    arrays = packed.headers, packed.keys, packed.samples.data, packed.facts.data
    return b"".join(array.tobytes() for array in arrays)


def verdicts(config, texts, state):
    lines = []
    with Deduplicator(config, state) as dedup:
        dedup.check_state()
        for first in range(0, len(texts), BATCH):
            lines += map(repr, dedup.check_many(texts[first : first + BATCH]))
    return "\n".join(lines)


def main(step, file, folder):
    texts = json.loads(Path(file).read_text())[step]
    for name, settings in CASES.items():
        config, place = Config(**settings, max_state_size=SIZE_LIMIT), Path(folder, name)
        place.mkdir(parents=True, exist_ok=True)
        if step == "begin":
            (place / "sketches").write_bytes(sketches(config, texts))
        (place / step).write_text(verdicts(config, texts, place / "state"))
    print(platform.machine())


if __name__ == "__main__":
    main(*sys.argv[1:])
