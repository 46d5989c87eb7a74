"""The methods, and messages with every kind of field."""

from stream_dedup import Feature

METHODS = {
    "one-permutation": {"sampler": "one-permutation"},
    "weighted": {"sampler": "weighted"},
    "modulo": {"sampler": "modulo", "modulus": 3},
    "lazy-bytes": {"sampler": "lazy-bytes"},
    "lazy-geometric": {"sampler": "lazy-geometric"},
    "lazy-biased": {"sampler": "lazy-biased", "verify": "bits"},
    "2-bit": {"verify": "bits"},
    "html": {"preset": "html"},
    "altavista": {"preset": "altavista"},
    "bing": {"preset": "bing"},
}
FIELDS = [
    Feature("text", weight=2),
    Feature("price", "number", radius=5),
    Feature("place", "point", radius=0.1),
    Feature("tags", "set"),
    Feature("counts", "weights"),
    Feature("blob", "bytes", size=3),
]


def message(n):
    return {
        "text": f"lot {n} is a blue city bike with seven gears",
        "price": 99.5 * n,
        "place": [-33.9 + n, 18.4],
        "tags": ["bike", n],
        "counts": {"wheel": 2, "gear": n},
        "blob": bytes(range(n, 2 * n)),
    }


def stored(sketches):
    return [
        (
            int(sketches.sets.fingerprints[row]),
            int(sketches.sizes[row]),
            [key for key in sketches.keys[row].tolist() if key],
            sketches.samples.row(row)[:length].tolist(),
        )
        for row, length in enumerate(sketches.sample_lengths)
    ]
