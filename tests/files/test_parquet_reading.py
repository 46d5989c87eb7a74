import gzip
import io
import os
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.parquet import reader as parquet_reader
from stream_dedup.files.source import BLOCK_SIZE, Source
from tests.files.binary_helpers import batches, documents, texts_until_error
from tests.files.helpers import BREAD, STORM, read

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


POSTS = parquet({"id": [1, 2], "text": [STORM, BREAD]})
BOTH = [("1", STORM), ("2", BREAD)]
STAMP = pa.timestamp("ns", "Asia/Tokyo")
VALUES = [
    (pa.uint64(), 2**64 - 1, 2**64 - 1),
    (pa.float32(), 0.1, 0.1),
    (pa.float64(), float("nan"), None),
    (pa.float64(), float("-inf"), "-Infinity"),
    (pa.decimal128(38, 0), Decimal(10**37 + 1), 10**37 + 1),
    (pa.binary(), "café\n".encode(), "café\n"),
    (pa.binary(), b"\xff\x01", "0xff01"),
    (pa.binary(2), b"\0\7", "0x0007"),
    (pa.dictionary(pa.int8(), pa.string()), "a", "a"),
    (pa.uuid(), UUID(int=7).bytes, str(UUID(int=7))),
    (STAMP, 1, "1970-01-01T00:00:00.000000001Z"),
    (pa.timestamp("ms"), 253402300800000, "10000-01-01T00:00:00.000"),
    (pa.date32(), date(2024, 3, 1), "2024-03-01"),
    (pa.time64("ns"), time(1, 2), "01:02:00.000000000"),
    (pa.duration("ms"), timedelta(seconds=-1.5), "-PT1.500S"),
    (pa.large_list(pa.list_(pa.int8())), [[1], None, [], [2, 3]], [[1], None, [], [2, 3]]),
    (pa.struct({"at": pa.list_(pa.date32())}), {"at": [0]}, {"at": ["1970-01-01"]}),
    (pa.map_(pa.string(), pa.binary()), [("a", b"b"), ("c", None)], {"a": "b", "c": None}),
    (pa.map_(pa.int8(), pa.bool_()), [(7, True)], {"7": True}),
]


@pytest.mark.parametrize(("kind", "value", "written"), VALUES, ids=[str(v[0]) for v in VALUES])
def test_each_type_has_a_form_in_json(tmp_path, kind, value, written):
    (tmp_path / "a").write_bytes(parquet({"a": pa.array([None, value, None, value], kind)}))
    assert documents(tmp_path / "a") == [{"a": None}, {"a": written}] * 2


@pytest.mark.parametrize(
    ("kind", "time", "options"),
    [
        (pa.timestamp("s"), NOON, {}),
        (pa.timestamp("us", "-03:30"), NOON, {}),
        (STAMP, NOON, {}),
        (pa.date32(), NOON.replace(hour=0), {}),
        (STAMP, NOON, {"flavor": "spark"}),
        (pa.timestamp("us"), NOON.replace(year=9999), {"flavor": "spark", "store_schema": False}),
    ],
)
def test_a_time_field_may_have_any_unit_and_zone(tmp_path, kind, time, options):
    (tmp_path / "a").write_bytes(parquet({"text": ["a"], "at": pa.array([time], kind)}, **options))
    [rows] = batches(tmp_path / "a", time_field="at")
    assert rows.batch.times_ms.tolist() == [time.timestamp() * 1000]


def test_int96_keeps_its_nanoseconds(tmp_path):
    (tmp_path / "a").write_bytes(parquet({"a": pa.array([1], STAMP)}, flavor="spark"))
    assert documents(tmp_path / "a")[0]["a"].startswith("1970-01-01T00:00:00.000000001")


def test_a_decimal_id_keeps_every_digit(tmp_path):
    ids = ["12345678901234567890123.45", "0.01"]
    content = parquet({"id": list(map(Decimal, ids)), "text": ["a", "b"]})
    assert [found for found, _ in read(tmp_path / "a", content)] == ids


def test_files_from_pandas_and_polars_are_read(tmp_path):
    columns = {"id": [2**63 - 1, 2], "post": [{"lines": ["a", "b"]}, None], "lang": ["en", "fr"]}
    by_pandas, by_polars = io.BytesIO(), io.BytesIO()
    pd.DataFrame(columns).astype({"lang": "category"}).to_parquet(by_pandas)
    pl.DataFrame(columns).cast({"lang": pl.Categorical}).write_parquet(by_polars)
    for file in (by_pandas, by_polars):
        rows = read(tmp_path / "a", file.getvalue(), text_field=("post.lines.*", "lang"))
        assert rows == [(str(2**63 - 1), "a\nb\nen"), ("2", "fr")]


def test_ids_that_pandas_saved_as_a_range_are_a_column(tmp_path):
    frame = pd.DataFrame({"text": [STORM, BREAD]}, pd.RangeIndex(1, 3, name="id"))
    assert read(tmp_path / "a", frame.to_parquet()) == BOTH


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_a_text_that_is_not_utf8_spoils_only_its_row(tmp_path, kind):
    texts = pa.array([b"a", b"caf\xe9", None]).view(kind)
    (tmp_path / "a").write_bytes(parquet({"text": texts, "hash": texts}))
    with open(tmp_path / "a") as file:
        chunks = list(parquet_reader.read_parquet(Source(file.fileno()), 2**29, ["text"]))
    assert [chunk.lines[row] for chunk in chunks for row in chunk.errors] == [2]


def test_a_pipe_and_a_compressed_file_are_read(tmp_path):
    assert read(tmp_path / "a", gzip.compress(POSTS)) == BOTH
    reading, writing = os.pipe()
    os.write(writing, POSTS)
    os.close(writing)
    with open(reading):
        assert [row["text"] for row in documents(f"/dev/fd/{reading}")] == [STORM, BREAD]


def test_a_long_text_that_is_stored_once_is_still_read_a_block_at_a_time(tmp_path):
    (tmp_path / "a").write_bytes(parquet({"text": ["a" * 50_000] * 200}))
    chunks = [rows.chunk for rows in batches(tmp_path / "a")]
    assert [line for chunk in chunks for line in chunk.lines] == list(range(1, 201))
    assert BLOCK_SIZE / 2 < max(chunk.size for chunk in chunks) <= BLOCK_SIZE


@pytest.mark.parametrize("content", [POSTS[:-1], POSTS[:9], POSTS[:0], b"some text\n"], ids=len)
def test_a_cut_file_is_an_error(tmp_path, content):
    assert "damaged or cut short" in texts_until_error(tmp_path / "a.parquet", content)[1]


def test_the_rows_before_damage_come_out(tmp_path):
    options = {"row_group_size": 1, "compression": "none", "write_page_checksum": True}
    content = parquet({"text": [STORM, BREAD]}, **options).replace(b"rye", b"rue")
    texts, error = texts_until_error(tmp_path / "a", content)
    assert (texts, "damaged" in error) == ([STORM], True)


def test_two_columns_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="two columns are named 'text'"):
        read(tmp_path / "a", parquet(pa.table([["a"], ["b"]], ["text", "text"])))


def test_without_pyarrow_the_error_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, parquet_reader.__name__)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"pip install '\.\[parquet\]'"):
        read(tmp_path / "a", POSTS)
