import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.helpers import config_with_features, json_objects, seeded

VERDICT = Verdict("duplicate", "near", "7", 0.75)
MEMBER = {"status": "duplicate", "reason": "near", "duplicate_of": "7", "similarity": 0.75}


def with_verdict(value, config=None):
    return ValueDecoder(Fields(), config or Config()).with_verdict(value, VERDICT)


@seeded
@given(json_objects, st.sampled_from([None, 2]), st.booleans())
def test_an_object_gains_one_verdict_and_keeps_the_rest(message, indent, with_surrogate):
    message |= {"\ud83d": "\udc00"} if with_surrogate else {}
    tagged = with_verdict(json.dumps(message, indent=indent).encode())
    assert json.loads(tagged) == message | {"dedup": MEMBER}
    assert len(json.loads(tagged, object_pairs_hook=list)) == len(message.keys() | {"dedup"})


@pytest.mark.parametrize("earlier", [b"", b'"dedup": 1, ', b'"d\\u0065dup": "\\ud83d", '])
def test_numbers_keep_their_digits(earlier):
    tagged = with_verdict(b'{%s"n": [1.10, 1e400, 123456789012345678901234567890]}' % earlier)
    assert b"[1.10, 1e400, 123456789012345678901234567890]" in tagged
    assert [name for name, _ in json.loads(tagged, object_pairs_hook=list)] == ["n", "dedup"]


def test_plain_text_is_wrapped_and_a_tombstone_is_left():
    assert json.loads(with_verdict(b'say "hi"')) == {"text": 'say "hi"', "dedup": MEMBER}
    assert with_verdict(None) is None


def test_binary_values_are_wrapped_as_base64():
    tagged = with_verdict(b"\xff\x00", config_with_features("@value"))
    assert json.loads(tagged) == {"base64": "/wA=", "dedup": MEMBER}
