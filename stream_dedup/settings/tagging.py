"""The formats of the files that `tag` reads and writes."""

from stream_dedup.settings.section import Section


class Tagging(Section, frozen=True, kw_only=True):
    pass
