"""Writes docs/reference/settings.md from the settings' declarations."""

import re
from pathlib import Path
from typing import get_args

from stream_dedup.settings.load import SECTIONS
from stream_dedup.settings.section import Purpose, Section, choices_of, key_of, settings_of

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "settings.md"
START = """\
<!-- tools/make_settings_page.py writes this page from the declarations in stream_dedup/settings -->

# Settings

A setting has a flag, a variable and a key in a TOML file. A flag overrides a variable, which
overrides the file, which overrides the feed and the preset. An unknown name is an error.

| source | form | several values | on or off |
|---|---|---|---|
| Flag | `--max-state-size 20GB` | Repeat the flag | `--stories`, `--no-stories` |
| Variable | `STREAM_DEDUP_MAX_STATE_SIZE=20GB` | Commas between | `true`, `false` |
| File | `max_state_size = "20GB"` | An array | `true`, `false` |

Name the file with `--config` or `STREAM_DEDUP_CONFIG`. One file can serve every command, since each
takes the settings that its `--help` lists. A list from one source replaces that from another.
In a variable, masks and the registry's properties have a line each. An empty variable is unset.

```toml
brokers = "kafka:9092"
input_topic = ["posts", "replies"]
output_topic = "tagged"
state_dir = "/var/lib/stream-dedup"
window = "7d"
```

A duration is a number with `ms`, `s`, `m`, `h`, `d` or `w`. A size has a unit such as `MB` or
`GiB`. A `PATH` names [a field](input.md#fields). `stream-dedup check` prints the defaults that come
from the [preset](methods.md#presets). A setting that is shown without dashes has only a key.
"""
END = """
A condition is `a` (the path holds something), `!a`, `a=b`, `a=null` or `a={b}` (two paths agree),
or several of these with `&` between. `@empty` holds where the text and the links are there,
but empty.
"""


def row(section: type[Section], name: str) -> str:
    kind, meta = get_args(settings_of(section)[name])
    flag = "--" + key_of(name).replace("_", "-")
    flag = " ".join(filter(None, (flag, meta.extra["metavar"] or "|".join(choices_of(kind)))))
    names = [key_of(name)] if meta.extra["file_only"] else filter(None, (meta.extra["short"], flag))
    default = getattr(section(), name)
    default = " ".join(default) if isinstance(default, tuple) else default
    # Flags and patterns are code, so that Markdown leaves their marks alone.
    meaning = re.sub(r"--[\w-]+|\S*[*^{@](\S*[\w*])?|\ba[.|?]b?", r"`\g<0>`", meta.description)
    cells = ", ".join(f"`{each}`" for each in names), f"`{default}`" if default else "", meaning
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def page() -> str:
    rows: dict[Purpose, str] = dict.fromkeys(Purpose, "")
    for section in SECTIONS:
        for name, annotation in settings_of(section).items():
            rows[get_args(annotation)[1].extra["purpose"]] += row(section, name)
    heading = "| setting | default | meaning |\n|---|---|---|\n"
    return START + "".join(f"\n## {title}\n\n{heading}{own}" for title, own in rows.items()) + END


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
