import json
from http.server import BaseHTTPRequestHandler

from hypothesis import settings
from hypothesis import strategies as st

from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

# Heavy in the characters that JSON and CSV treat specially.
tricky_text = st.text(st.sampled_from('ab \\"[]{},:;\t\né語😀'), max_size=12)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | tricky_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky_text, inner, max_size=3),
    max_leaves=6,
)
json_objects = st.dictionaries(tricky_text | st.just("dedup"), json_values, max_size=4)


def config_with_features(*paths):
    class WithFeatures(Config, frozen=True, kw_only=True):
        @property
        def feature_fields(self):
            return paths

    return WithFeatures()


def decode(*messages, keys=None, headers=None, topics=(), config=None, **fields):
    """Decodes Kafka values. A dict stands for its JSON."""
    values = [json.dumps(each).encode() if isinstance(each, dict) else each for each in messages]
    nothing = [None] * len(values)
    decoder = ValueDecoder(Fields(**fields), config or Config())
    return decoder.decode(values, keys or nothing, headers or nothing, topics)


def record(name, /, **fields):
    """An Avro schema."""
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }


class JsonHandler(BaseHTTPRequestHandler):
    def reply(self, status, answer):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass
