"""The settings that decide what counts as a copy."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

from stream_dedup.settings.features import read_features
from stream_dedup.settings.section import Section, about
from stream_dedup.settings.units import duration_ms
from stream_dedup.sketch.recipe import Feature


class Criteria(Section, frozen=True, kw_only=True):
    """The part of `Config` that `matching.resolve` reads. `Config` checks it."""

    preset: Annotated[
        Literal["social", "article", "html", "spam", "logs", "alerts", "altavista", "bing"],
        about("The kind of content. Sets the defaults of the matching settings."),
    ] = "social"
    shingle: Annotated[
        str | None, about("Compare runs of N words or of N characters.", "word:N|char:N")
    ] = None
    threshold: Annotated[
        float | None,
        about("The least resemblance of a near duplicate. Picks k, s and m to fit.", "0..1"),
    ] = None
    containment: Annotated[
        float | None,
        about("The least share of a text that an original must contain. 0 is off.", "0..1"),
    ] = None
    distinct_numbers: Annotated[
        bool, about("A text with numbers that the original lacks is never its duplicate.")
    ] = False
    ignore_changes: Annotated[
        bool, about("Resemblance alone decides, whatever a message changes.")
    ] = False
    match_links: Annotated[
        bool, about("The same full link makes a duplicate, whatever the words.")
    ] = False
    mask: Annotated[
        tuple[str, ...],
        about("Ignore what this RE2 pattern matches. Repeatable.", "REGEX", separator=r"[\r\n]+"),
    ] = ()
    window: Annotated[
        str | timedelta, about("How far apart in event time two copies may be.", "DURATION")
    ] = "24h"
    window_from: Annotated[
        Literal["first", "last"], about("With last, each copy renews its original's window.")
    ] = "first"
    against: Annotated[
        Literal["all", "latest"],
        about("With latest, only the latest message of a scope counts."),
    ] = "all"
    scope: Annotated[
        str | tuple[str, ...],
        about(
            "Copies count everywhere, per Kafka key, or per value. Repeat it, and all must agree.",
            "global|key|field:NAME",
            separator=r",\s*(?=field:|(?:key|global)(?:,|$))",
        ),
    ] = "global"
    stories: Annotated[
        bool, about("Give each message a story, which it shares with those about the same event.")
    ] = False
    story_threshold: Annotated[
        float, about("How alike two messages must be to start a story together.", "0..1")
    ] = 0.3
    k: Annotated[int | None, about("Min-hashes in a supershingle.", "N")] = None
    s: Annotated[int | None, about("Supershingles in a signature.", "N")] = None
    m: Annotated[int | None, about("Supershingles that must agree. 1 is plain bands.", "N")] = None
    sampler: Annotated[
        Literal[
            "minhash",
            "one-permutation",
            "weighted",
            "modulo",
            "lazy-bytes",
            "lazy-geometric",
            "lazy-biased",
            "bottom-k",  # known, so that its refusal can say why
        ]
        | None,
        about(
            "How features are sampled: minhash, one-permutation, weighted, modulo, lazy-bytes, "
            "lazy-geometric or lazy-biased.",
            "NAME",
        ),
    ] = None
    modulus: Annotated[
        int | None, about("The sampler modulo keeps one shingle in this many. Usually 8.", "N")
    ] = None
    verify: Annotated[
        Literal["sample", "bits", "none"] | None,
        about("What checks a candidate: a bottom-k sample, a b-bit signature, or nothing."),
    ] = None
    sample_size: Annotated[
        int | None, about("The most hashes stored of one original, to check candidates.", "N")
    ] = None
    bits: Annotated[
        int | None, about("The bits kept of each sample under --verify bits. Usually 2.", "N")
    ] = None
    features: Annotated[
        Sequence[Feature | Mapping[str, Any]],
        about("Compare these fields, each by its kind and weight, not one text.", file_only=True),
    ] = ()
    seed: Annotated[int, about("Seeds every hash function.", "N")] = 1

    @property
    def window_ms(self) -> int:
        return duration_ms("window", self.window)

    @property
    def scopes(self) -> tuple[str, ...]:
        return (self.scope,) if isinstance(self.scope, str) else self.scope

    @property
    def is_keyed(self) -> bool:
        return "key" in self.scopes

    @property
    def scope_fields(self) -> list[str]:
        return [each.removeprefix("field:") for each in self.scopes if each.startswith("field:")]

    @property
    def feature_fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(feature.field for feature in read_features(self.features)))
