"""A sketched message as a plain object."""

from dataclasses import dataclass, field

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.index.records import APPENDIX, HAS_FIELDS, HAS_TEXT, IS_CUT, IS_UNSHOWN
from stream_dedup.engine.packing import Prepared, Texts
from stream_dedup.engine.reference.story import Story


@dataclass(slots=True)
class Record:
    id: str
    scope: int
    time_ms: int | None
    log: int  # the partition that it came from; 0 if it cannot be read again
    offset: int
    fingerprint: int  # of the normalised text
    spelling: int  # of the text as it came
    size: int  # of its set of shingles; 0 is an empty text
    is_cut: bool  # the text says that it was cut short
    sample: list[int]  # the set's smallest hashes in order, or a signature
    facts: list[int]
    # Keys are hashed with the scope. 0 is no key.
    exact_key: int
    id_key: int
    band_keys: list[int]  # under `against_latest`, the last is the scope's
    text: str | None = None  # as the sketch read it, if it is kept in place of the wording
    watched: int = 0  # a hash, or 0 for none
    links: int = 0  # the same of those from fields, if no words are read
    term_keys: list[int] = field(default_factory=list)  # under stories; `facts` are then terms
    is_exempt: bool = False
    is_unshown: bool = False
    # Of a stored original: the time of the message that had it stored, and of its last copy.
    stored_ms: int | None = None
    last_ms: int | None = None
    story: Story | None = None
    is_released: bool = False
    author: int = 0  # a hash, or 0 for none


def records_of(batch: Prepared) -> list[Record]:
    names = batch.headers.dtype.names or ()
    headers = (dict(zip(names, values, strict=True)) for values in batch.headers.tolist())
    own = batch.keys.shape[1] - batch.term_keys.shape[1] - batch.has_story_keys
    return [
        Record(
            id=batch.ids.row(row).tobytes().decode(),
            scope=header["scope"],
            time_ms=None if header["time_ms"] == NO_TIME else header["time_ms"],
            log=header["source"],
            offset=header["offset"],
            fingerprint=header["fingerprint"],
            spelling=header["spelling"],
            size=header["size"],
            is_cut=bool(header["flags"] & IS_CUT),
            sample=batch.samples.row(row)[: header["sample_length"]].tolist(),
            facts=batch.facts.row(row)[: header["fact_count"]].tolist(),
            exact_key=keys[0],
            id_key=keys[1],
            band_keys=keys[2:own],
            term_keys=keys[own:-1],
            text=_text(batch.texts, row) if header["flags"] & HAS_TEXT else None,
            watched=_fields(batch, row) >> 32,
            links=_fields(batch, row) % 2**32,
            author=0 if batch.authors is None else batch.authors.item(row),
            is_released=bool(batch.is_released[row : row + 1].any()),
            is_exempt=row in batch.exempt_rows,
            is_unshown=bool(header["flags"] & IS_UNSHOWN),
        )
        for row, (header, keys) in enumerate(zip(headers, batch.keys.tolist(), strict=True))
    ]


def _fields(batch: Prepared, row: int) -> int:
    return int(batch.trailers.row(row)[-1]) if batch.headers["flags"][row] & HAS_FIELDS else 0


def _text(texts: Texts, row: int) -> str:
    text, reading = (part[row] if part else b"" for part in (texts.texts, texts.readings))
    read = text + reading[1:] if reading.startswith(APPENDIX) else reading or text
    return read.decode(errors="surrogatepass")
