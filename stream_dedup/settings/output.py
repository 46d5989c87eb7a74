"""What `run` and `tag` keep."""

from typing import Annotated

from stream_dedup.settings.section import Section, about


class Output(Section, frozen=True, kw_only=True):
    state_dir: Annotated[
        str | None, about("Keep the index here between runs. Otherwise it is temporary.", "DIR")
    ] = None
    drop_duplicates: Annotated[bool, about("Leave duplicates out of the output.")] = False
