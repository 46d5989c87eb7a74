"""Where the text, the id and the time are in a message."""

from typing import Annotated

from stream_dedup.settings.section import Section, about


class Fields(Section, frozen=True, kw_only=True):
    text_field: Annotated[tuple[str, ...], about("The field with the text.", "PATH")] = ("text",)
    id_field: Annotated[str, about("The field with the id.", "PATH")] = "id"
    time_field: Annotated[str | None, about("The field with the event time.", "PATH")] = None
