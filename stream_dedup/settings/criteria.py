"""The settings that decide what counts as a copy."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

from stream_dedup.settings.features import read_features
from stream_dedup.settings.section import Purpose, Section, about
from stream_dedup.settings.units import duration_ms
from stream_dedup.sketch.recipe import Feature


class Criteria(Section, frozen=True, kw_only=True):
    """The part of `Config` that `matching.resolve` reads. `Config` checks it."""

    preset: Annotated[
        Literal["social", "article", "html", "spam", "logs", "alerts", "altavista", "bing"],
        about(Purpose.USUAL, "The kind of content. It sets the defaults for matching and hashing."),
    ] = "social"
    shingle: Annotated[
        str | None,
        about(Purpose.HASHING, "Compare runs of N words or of N characters.", "word:N|char:N"),
    ] = None
    threshold: Annotated[
        float | None,
        about(
            Purpose.MATCHING,
            "The least resemblance of a near duplicate. It picks k, s and m to fit.",
            "0..1",
        ),
    ] = None
    containment: Annotated[
        float | None,
        about(
            Purpose.MATCHING,
            "The least share of a text that an original must contain. 0 is off.",
            "0..1",
        ),
    ] = None
    distinct_numbers: Annotated[
        bool,
        about(
            Purpose.MATCHING, "A text with numbers that the original lacks is never its duplicate."
        ),
    ] = False
    ignore_changes: Annotated[
        bool, about(Purpose.MATCHING, "Resemblance alone decides, whatever a message changes.")
    ] = False
    match_links: Annotated[
        bool, about(Purpose.MATCHING, "The same full link makes a duplicate, whatever the words.")
    ] = False
    mask: Annotated[
        tuple[str, ...],
        about(
            Purpose.MATCHING,
            "Ignore what this RE2 pattern matches. Repeatable.",
            "REGEX",
            separator=r"[\r\n]+",
        ),
    ] = ()
    window: Annotated[
        str | timedelta,
        about(Purpose.USUAL, "How far apart in event time two copies may be.", "DURATION"),
    ] = "24h"
    window_from: Annotated[
        Literal["first", "last"],
        about(Purpose.POLICY, "With last, each copy renews its original's window."),
    ] = "first"
    against: Annotated[
        Literal["all", "latest"],
        about(
            Purpose.POLICY,
            "With latest, a message is compared only with the latest one of its scope.",
        ),
    ] = "all"
    scope: Annotated[
        str | tuple[str, ...],
        about(
            Purpose.MATCHING,
            "Compare all messages, those with the same Kafka key, or those with the same value in "
            "a field. If it is repeated, all must agree.",
            "global|key|field:NAME",
            separator=r",\s*(?=field:|(?:key|global)(?:,|$))",
        ),
    ] = "global"
    stories: Annotated[
        bool,
        about(
            Purpose.USUAL,
            "Give each message a story, which it shares with those about the same event.",
        ),
    ] = False
    story_threshold: Annotated[
        float,
        about(Purpose.STORIES, "How alike two messages must be to start a story together.", "0..1"),
    ] = 0.3
    k: Annotated[
        int | None, about(Purpose.HASHING, "The number of min-hashes in a supershingle.", "N")
    ] = None
    s: Annotated[
        int | None, about(Purpose.HASHING, "The number of supershingles in a signature.", "N")
    ] = None
    m: Annotated[
        int | None,
        about(
            Purpose.HASHING,
            "The number of supershingles that must agree. 1 gives plain bands.",
            "N",
        ),
    ] = None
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
            Purpose.HASHING,
            "How features are sampled: minhash, one-permutation, weighted, modulo, lazy-bytes, "
            "lazy-geometric or lazy-biased.",
            "NAME",
        ),
    ] = None
    modulus: Annotated[
        int | None,
        about(
            Purpose.HASHING,
            "The sampler modulo keeps one shingle in this many. The default is 8.",
            "N",
        ),
    ] = None
    verify: Annotated[
        Literal["sample", "bits", "none"] | None,
        about(
            Purpose.HASHING,
            "What checks a candidate: a bottom-k sample, a b-bit signature, or nothing.",
        ),
    ] = None
    sample_size: Annotated[
        int | None,
        about(Purpose.HASHING, "The most hashes stored of one original, to check candidates.", "N"),
    ] = None
    bits: Annotated[
        int | None,
        about(
            Purpose.HASHING,
            "The bits kept of each sample under --verify bits. The default is 2, or 8 if weighted.",
            "N",
        ),
    ] = None
    features: Annotated[
        Sequence[Feature | Mapping[str, Any]],
        about(
            Purpose.MATCHING,
            "Compare these fields, each by its kind and weight, in place of one text.",
            file_only=True,
        ),
    ] = ()
    seed: Annotated[int, about(Purpose.HASHING, "The seed of every hash function.", "N")] = 1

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
