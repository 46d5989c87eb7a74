"""What `run` and `tag` keep."""

from typing import Annotated

from stream_dedup.settings.section import Purpose, Section, about


class Output(Section, frozen=True, kw_only=True):
    state_dir: Annotated[
        str | None,
        about(Purpose.USUAL, "Keep the index here between runs. Otherwise it is temporary.", "DIR"),
    ] = None
    drop_duplicates: Annotated[
        bool, about(Purpose.USUAL, "Leave duplicates out of the output.")
    ] = False
