"""The formats of the files that `tag` reads and writes."""

from typing import Annotated, Literal

from stream_dedup.errors import SettingsError
from stream_dedup.settings.section import Purpose, Section, about


class Tagging(Section, frozen=True, kw_only=True):
    input_format: Annotated[
        Literal["auto", "jsonl", "json", "csv", "tsv", "lines", "parquet"],
        about(
            Purpose.INPUT, "What the files hold. With auto, each one's name and first lines decide."
        ),
    ] = "auto"
    encoding: Annotated[
        str | None,
        about(
            Purpose.INPUT,
            "The files' encoding, such as cp1252. Unicode encodings are recognised.",
            "NAME",
        ),
    ] = None
    output_format: Annotated[
        Literal["jsonl", "csv", "parquet"], about(Purpose.OUTPUT, "How rows are written.")
    ] = "jsonl"

    def __post_init__(self) -> None:
        self._check_choices()
        try:
            # Unlike codecs.lookup, this also refuses codecs that are not for text, such as hex.
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise SettingsError(f"encoding {self.encoding!r} is not known") from None
