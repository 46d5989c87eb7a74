"""Where a message has its text, id, time and links, and how its bytes are read."""

import re
from typing import Annotated, Literal

from stream_dedup.errors import SettingsError
from stream_dedup.settings.feeds import Feed
from stream_dedup.settings.section import Section, about

# "a = b", "a==b" and "a!=b" would quietly match nothing.
_PASS = re.compile(r"[^=]*[^=!<>~\s]=(?![=\s])")


class Fields(Section, frozen=True, kw_only=True):
    # `Sources` fills in the others from it.
    feed: Annotated[
        Feed | None, about("Take the field settings for this source. Others override them.")
    ] = None
    rows: Annotated[
        str | None, about("In files, the array in each document that holds the rows.", "PATH")
    ] = None
    text_field: Annotated[
        tuple[str, ...],
        about(
            "The field with the text. a.b is nested, a|b falls back, a? may be absent. "
            "Repeat it to join fields.",
            "PATH",
        ),
    ] = ("text",)
    id_field: Annotated[
        str, about("The field with the id. On Kafka also @key or @header:NAME.", "PATH")
    ] = "id"
    time_field: Annotated[str | None, about("The field with the event time.", "PATH")] = None
    author_field: Annotated[
        str | None, about("The field with the author or the source, for summaries.", "PATH")
    ] = None
    link_field: Annotated[
        tuple[str, ...],
        about(
            "A field with links or media ids that are not in the text. Repeatable. "
            "a.*.b is the b of each item.",
            "PATH",
        ),
    ] = ()
    watch: Annotated[
        tuple[str, ...],
        about(
            "A message whose value here differs from its original's is news. Repeatable.", "PATH"
        ),
    ] = ()
    pass_: Annotated[
        tuple[str, ...],
        about(
            "A message whose field has this value always passes, and is not stored. Repeatable.",
            "FIELD=VALUE",
        ),
    ] = ()
    envelope: Annotated[
        tuple[str, ...],
        about(
            "Look for the fields inside these, from the outermost in. a? is opened only in a "
            "message that has no text field so far.",
            file_only=True,
        ),
    ] = ()
    event: Annotated[
        tuple[str, ...],
        about("A message without text that meets one of these is empty.", file_only=True),
    ] = ()
    deletion: Annotated[
        tuple[str, ...],
        about("A message that meets one of these forgets the original of its id.", file_only=True),
    ] = ()
    author_deletion: Annotated[
        tuple[str, ...],
        about("One without text that meets one of these forgets its author.", file_only=True),
    ] = ()
    truncation: Annotated[
        tuple[str, ...],
        about("One without text that meets one of these forgets all.", file_only=True),
    ] = ()
    placeholder: Annotated[
        tuple[str | int, ...],
        about("Values that stand for a missing text, link or time.", file_only=True),
    ] = ()
    time_unit: Annotated[
        Literal["auto", "s", "ms", "us", "ns"],
        about("The unit of times that are numbers. auto goes by their size."),
    ] = "auto"
    strip_html: Annotated[bool, about("The text is HTML: compare what a reader sees.")] = False
    value_format: Annotated[
        Literal["auto", "json", "text"],
        about("What Kafka values hold. auto takes those that start with { as JSON."),
    ] = "auto"
    # May hold a password: never print it as it is.
    schema_registry: Annotated[
        str | None, about("Decode Avro, Protobuf and JSON Schema values by this registry.", "URL")
    ] = None
    # May hold secrets too.
    registry_property: Annotated[
        tuple[str, ...],
        about(
            "A bearer.auth.* or ssl.* property of the registry's client. Repeatable.",
            "KEY=VALUE",
            separator=r"[\r\n]+",  # a secret or a list of scopes may have commas
        ),
    ] = ()

    def __post_init__(self) -> None:
        self._check_choices()
        if not self.text_field:
            raise SettingsError("text_field must name at least one field")
        for rule in (rule for rule in self.pass_ if not _PASS.match(rule)):
            raise SettingsError(f"pass must be FIELD=VALUE, such as level=fatal, not {rule!r}")
        if self.value_format == "text" and self.names_text_field:
            flag = "--feed" if self.feed else "--text-field"
            raise SettingsError(f"plain text has no fields: drop {flag} or --value-format")
        if self.value_format == "text" and self.schema_registry:
            raise SettingsError(
                "plain text has no schema: drop --schema-registry or --value-format"
            )

    def require_authors(self, preferred: tuple[str, ...]) -> None:
        if preferred and not self.author_field:
            raise SettingsError("--prefer names values of --author-field, which is not set")

    @property
    def names_text_field(self) -> bool:
        """Whether the user chose a text field, and so expects messages that have fields."""
        return tuple(self.text_field) != ("text",)
