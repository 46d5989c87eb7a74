"""Where a message has its text, id, time and links, and how its bytes are read."""

import re
from typing import Annotated, Literal

from stream_dedup.errors import SettingsError
from stream_dedup.settings.feeds import Feed
from stream_dedup.settings.section import Purpose, Section, about

# "a = b", "a==b" and "a!=b" would quietly match nothing.
_PASS = re.compile(r"[^=]*[^=!<>~\s]=(?![=\s])")


class Fields(Section, frozen=True, kw_only=True):
    # `Sources` fills in the others from it.
    feed: Annotated[
        Feed | None,
        about(
            Purpose.USUAL, "Take the field settings for this source. Other settings override them."
        ),
    ] = None
    rows: Annotated[
        str | None,
        about(Purpose.INPUT, "In files, the array in each document that holds the rows.", "PATH"),
    ] = None
    text_field: Annotated[
        tuple[str, ...],
        about(
            Purpose.USUAL,
            "The field with the text. a.b is nested, a|b falls back, a? may be absent. "
            "Repeat it to join fields.",
            "PATH",
        ),
    ] = ("text",)
    id_field: Annotated[
        str,
        about(Purpose.USUAL, "The field with the id. On Kafka also @key or @header:NAME.", "PATH"),
    ] = "id"
    time_field: Annotated[
        str | None,
        about(
            Purpose.INPUT,
            "The field with the event time. Without it, run takes Kafka's timestamp and tag "
            "expires nothing.",
            "PATH",
        ),
    ] = None
    author_field: Annotated[
        str | None,
        about(
            Purpose.INPUT,
            "The field with the author or the source, for summaries and for erasure.",
            "PATH",
        ),
    ] = None
    link_field: Annotated[
        tuple[str, ...],
        about(
            Purpose.INPUT,
            "A field with links or media ids that are not in the text. Repeatable. "
            "a.*.b is the b of each item.",
            "PATH",
        ),
    ] = ()
    watch: Annotated[
        tuple[str, ...],
        about(
            Purpose.MATCHING,
            "A message whose value here differs from its original's is no copy. Repeatable.",
            "PATH",
        ),
    ] = ()
    pass_: Annotated[
        tuple[str, ...],
        about(
            Purpose.POLICY,
            "A message whose field has this value always passes, and is not stored. Repeatable.",
            "FIELD=VALUE",
        ),
    ] = ()
    envelope: Annotated[
        tuple[str, ...],
        about(
            Purpose.EVENTS,
            "Paths of objects, or of strings that hold one, in which fields are also looked for, "
            "from the outermost in. The innermost text and links count, and the outermost of all "
            "else. A path that ends in ? is opened only if no text field has been found, and then "
            "its id counts.",
            file_only=True,
        ),
    ] = ()
    event: Annotated[
        tuple[str, ...],
        about(
            Purpose.EVENTS,
            "Conditions. A message without text that meets one is empty.",
            file_only=True,
        ),
    ] = ()
    deletion: Annotated[
        tuple[str, ...],
        about(
            Purpose.EVENTS,
            "Conditions. A message that meets one is empty, and forgets the original of its id.",
            file_only=True,
        ),
    ] = ()
    author_deletion: Annotated[
        tuple[str, ...],
        about(
            Purpose.EVENTS,
            "Conditions. A message without text that meets one forgets its author's originals.",
            file_only=True,
        ),
    ] = ()
    truncation: Annotated[
        tuple[str, ...],
        about(
            Purpose.EVENTS,
            "Conditions. A message without text that meets one forgets all originals.",
            file_only=True,
        ),
    ] = ()
    placeholder: Annotated[
        tuple[str | int, ...],
        about(
            Purpose.EVENTS,
            "Values that stand for something left out. Such a text is empty, such a link agrees "
            "with no other, and such a time is absent.",
            file_only=True,
        ),
    ] = ()
    time_unit: Annotated[
        Literal["auto", "s", "ms", "us", "ns"],
        about(Purpose.INPUT, "The unit of times that are numbers. With auto, their size decides."),
    ] = "auto"
    strip_html: Annotated[
        bool, about(Purpose.INPUT, "The text is HTML: compare what a reader sees.")
    ] = False
    value_format: Annotated[
        Literal["auto", "json", "text"],
        about(
            Purpose.INPUT, "What Kafka values hold. With auto, those that start with { are JSON."
        ),
    ] = "auto"
    # May hold a password: never print it as it is.
    schema_registry: Annotated[
        str | None,
        about(
            Purpose.INPUT,
            "Decode Avro, Protobuf and JSON Schema values with the registry at this URL.",
            "URL",
        ),
    ] = None
    # May hold secrets too.
    registry_property: Annotated[
        tuple[str, ...],
        about(
            Purpose.INPUT,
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
