import json

import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.rows import RowReader
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging


def batches(*paths, **fields):
    return RowReader(Config(), Fields(**fields), Tagging()).read(map(str, paths))


def documents(path):
    found = batches(path, text_field=("text?",))
    return [json.loads(each) for rows in found for each in rows.chunk.documents]


def texts_until_error(path, content, **fields):
    path.write_bytes(content)
    texts = []
    with pytest.raises(InputError) as error:
        texts.extend(text for rows in batches(path, **fields) for text in rows.batch.contents)
    return texts, str(error.value)
