"""Everything that affects hashes. It is stored with them."""

from typing import Literal

import msgspec
import xxhash

# Names the normaliser (with its Unicode table), the shingle hashes and the samplers. An original
# without text cannot be hashed again, so a change to any of these needs a new number.
RECIPE_VERSION = 3

PAIR_KEYS = 6  # of a short text, in a recipe with passages
CORE_KEYS = 2  # of a post without its decoration, since recipe 3
LINK_KEYS = 4  # a message's first links, under match_links
HEAVIEST = 1e30  # keeps products of weights far from overflow
MOST_REPEATS = 1000  # the heaviest weight for the samplers that repeat a feature to weigh it


class Feature(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One field of a message, and how it becomes features. `Config` checks it. Persisted.

    `kind` is text, number, point, set, weights or bytes. `weight` is that of each feature that
    the field makes. A text may have its own `shingle`. A number or a point stands for the points
    within `radius` on a grid of `step`. Bytes are compared in runs of `size`.
    """

    field: str
    kind: str = "text"
    weight: float = 1.0
    shingle: str | None = None
    radius: float | None = None
    step: float | None = None
    size: int | None = None


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Persisted. Format 2 refuses a field that it does not know, also in a rolling upgrade."""

    version: int = RECIPE_VERSION
    shingle: str
    markup: bool = False
    keep_links: bool = False
    distinct_numbers: bool = False
    features: tuple[Feature, ...] = ()  # without any, the content is one text
    sampler: str = "minhash"
    modulus: int = 0  # of the sampler `modulo`
    k: int
    s: int
    m: int
    verify: str = "sample"
    sample_size: int = 256
    bits: int = 0  # kept of each sample, when `verify` is `bits`
    seed: int = 1
    scope: str = "global"
    # The rest came with recipe 2.
    wording: bool = False  # stores what shows a changed message
    passages: int = 0  # keys that find an excerpt
    match_links: bool = False
    disguises: bool = False  # sees through them
    masks: tuple[str, ...] = ()  # the user's patterns
    log_masks: bool | Literal["alerts"] = False  # the latter since recipe 3
    # Since recipe 3. Unset, it is not written, so that format 2 can read the rest.
    stories: Literal[True] | msgspec.UnsetType = msgspec.UNSET

    @property
    def has_stories(self) -> bool:
        return self.stories is True

    @property
    def hash_seed(self) -> int:
        """The seed spread over 64 bits, so that neighbouring seeds give unrelated hashes."""
        return xxhash.xxh3_64_intdigest(b"stream-dedup", self.seed)

    @property
    def anchors(self) -> int:
        """A text's keys besides its bands': its ends, passages, pairs, cores and links."""
        others = PAIR_KEYS + CORE_KEYS * (self.version > 2) if self.passages else 0
        return 2 + self.passages + others + LINK_KEYS * self.match_links

    @property
    def reads_words(self) -> bool:
        """Whether the judge may ask for more of a text than its sample."""
        return self.version > 1 and (self.wording or self.distinct_numbers or self.match_links)

    @property
    def shingle_size(self) -> int:
        return int(self.shingle.partition(":")[2])

    @property
    def by_character(self) -> bool:
        return self.shingle.startswith("char:")

    def differences(self, stored: "Recipe") -> dict[str, str]:
        """In words, by the name of each field that differs."""
        read = {name: name for name in self.__struct_fields__} | {"stories": "has_stories"}
        pairs = ((name, getattr(stored, to), getattr(self, to)) for name, to in read.items())
        return {
            name: f"{name} is {there!r} there and {here!r} here"
            for name, there, here in pairs
            if there != here
        }
