"""A set of shingles in 8 bytes, which show that most candidates cannot match. Persisted.

The top byte is the set's size, and each shingle sets one of the other bits. A bit that only one of
two sets has stands for a shingle that the other lacks. So the bitmaps bound what the sets share,
and ruling a candidate out by them changes no verdict.
"""

from stream_dedup.engine.index.prefilter import UNKNOWN_BITMAP
from stream_dedup.engine.reference.record import Record
from stream_dedup.engine.reference.verify import Evidence, weigh
from stream_dedup.engine.rule import Checks, Verifier

_BITS = 56
_UNKNOWN_SIZE = 255


def bitmap_of(record: Record) -> int:
    """By the low bits of each hash, since keys favour the least hashes."""
    if record.size >= _UNKNOWN_SIZE or record.size != len(record.sample):
        return UNKNOWN_BITMAP
    places = {(shingle & 0xFFFF) * _BITS >> 16 for shingle in record.sample}
    return record.size << _BITS | sum(1 << place for place in places)


def may_match(verifier: Verifier, message: Record, original: int) -> bool:
    """Of a candidate with this bitmap, under one of the message's band keys."""
    rule, own = verifier.rule, bitmap_of(message)
    needs_all = verifier.slot_bits or Checks.LINKS in rule.checks or rule.against_latest
    if needs_all or UNKNOWN_BITMAP in (own, original):
        return True
    sizes = own >> _BITS, original >> _BITS
    shared = min(_most_held(own, original), _most_held(original, own))
    return not weigh(rule, Evidence(*sizes, *sizes, shared, message.is_cut)).miss


def _most_held(first: int, second: int) -> int:
    return (first >> _BITS) - (first & ~second & (1 << _BITS) - 1).bit_count()
