"""Parquet that is small on disk and large when decoded."""

import io
import json
import random
import re
from itertools import product

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.parquet import groups, values
from stream_dedup.files.parquet.file import ParquetFile
from stream_dedup.files.parquet.pages import VALUE_BYTES, cost_of
from stream_dedup.files.parquet.reader import read_parquet
from stream_dedup.files.source import BLOCK_SIZE, Source
from stream_dedup.formats.causes import TOO_LARGE
from stream_dedup.formats.json.splicing import encode
from tests.files.helpers import tag
from tests.files.test_parquet_reading import VALUES, parquet

MEMORY = 256 * 10**6
LITTLE = 152 * 10**6  # leaves 2 MB for decoding, so that small files do not fit
LONG = "a" * 100_000
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


def repeats(short, long):
    return pa.DictionaryArray.from_arrays(pa.array([0] * short + [1] * long, "int32"), ["b", LONG])


def lists(lengths, items=None):
    items = np.zeros(sum(lengths), "int8") if items is None else items
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype="int32"), items)


def chunks(path, content, memory=MEMORY):
    path.write_bytes(content)
    with open(path) as file:
        yield from read_parquet(Source(file.fileno()), memory, ["text"])


def cost(content):
    metadata = pq.read_metadata(file := io.BytesIO(content))
    return cost_of(file, metadata.row_group(0).column(0), metadata.schema.column(0), MEMORY)


SKEWED = {
    "dictionary": (lambda: repeats(3000, 400), {}),
    "in a struct": (lambda: pa.StructArray.from_arrays([repeats(3000, 400)], ["a"]), {}),
    "in lists": (lambda: lists([0] * 3000 + [4] * 100, repeats(0, 400)), {}),
    "runs": (lambda: lists([0] * 3000 + [50_000] * 100, np.zeros(5_000_000, "int64")), {}),
    "delta": (lambda: repeats(3000, 400).dictionary_decode(), DELTA),
}


@pytest.mark.parametrize("case", SKEWED)
def test_large_rows_after_small_ones_are_decoded_a_few_at_a_time(case):
    make, options = SKEWED[case]
    content = parquet({"a": (column := make())}, store_schema=False, **options)
    batches = ParquetFile(io.BytesIO(content), MEMORY).batches(0, 0)
    rows, sizes = zip(*((len(batch), batch.nbytes) for batch in batches), strict=True)
    assert sum(rows) == len(column)
    assert max(sizes) <= 2**24 < sum(sizes) / 2
    assert rows[0] > 2000  # the small ones are still read in bulk


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_the_pages_tell_the_largest_row(version, codec):
    options = {"data_page_version": version, "compression": codec, "data_page_size": 99}
    lengths = random.Random(1).choices(range(40), k=3000)
    lengths[1500] = 777
    assert cost(parquet({"a": lists(lengths)}, **options)).values == 777
    assert cost(parquet({"a": lists([2, 9, 1], lists([3] * 12))}, **options)).values == 27
    assert cost(parquet({"a": [None, "b", LONG]}, **options)).row == len(LONG) + VALUE_BYTES
    texts = [None, *map(str, range(300)), *[LONG] * 20]
    assert len(LONG) < cost(parquet({"a": texts}, **options, **DELTA)).row < 2.1 * len(LONG)


def test_the_longest_row_is_found_however_its_levels_are_packed():
    for first, pairs in product([1, 7, 30], range(9)):
        column = pa.array([[[0] * first] + [[0, 0]] * pairs] + [[[0]]] * 20)
        assert cost(parquet({"a": column})).values == first + 2 * pairs


def test_the_pages_of_polars_tell_the_largest_row():
    pl.DataFrame({"a": [["b"], None, [LONG] * 21, []]}).write_parquet(file := io.BytesIO())
    assert cost(file.getvalue()).values == 21
    assert cost(file.getvalue()).row > 19 * len(LONG)


@pytest.mark.parametrize("is_nullable", [True, False])
@pytest.mark.parametrize("kind", ["list", "map"])
def test_an_oversize_row_is_invalid_and_its_neighbours_are_read(tmp_path, kind, is_nullable):
    column = lists([1, 20_000, 1], repeats(1, 20_001))  # 2 GB
    if kind == "map":
        column = pa.MapArray.from_arrays(
            column.offsets, list(map(str, range(20_002))), column.values
        )
    schema = pa.schema([("text", pa.string()), pa.field("a", column.type, is_nullable)])
    content = parquet(pa.table([["x", "y", "z"], column], schema), store_schema=False)
    done = tag("--output-format=parquet", stdin=content)
    table = pq.read_table(io.BytesIO(done.stdout))
    assert table.schema.field("a") == pq.read_schema(io.BytesIO(content)).field("a")
    first, last = (["b"], [LONG]) if kind == "list" else ([("0", "b")], [("20001", LONG)])
    assert table["a"].to_pylist() == [first, None if is_nullable else [], last]
    assert table["text"].to_pylist() == ["x", "y", "z"]
    causes = table.flatten()["dedup.cause"].to_pylist()
    assert causes == [None, f"{TOO_LARGE}; only its small cells are kept", None]


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view()], ids=str)
def test_the_neighbours_of_an_oversize_list_keep_their_kind_of_string(tmp_path, kind):
    column = lists([1, 200], pa.array(["b"] + [LONG] * 200, kind))
    first, second = chunks(tmp_path / "a", parquet({"a": column}))
    assert (first.arrow["a"].type.value_type, first.raws) == (kind, [b'{"a":["b"]}'])
    assert second.errors[0].startswith(TOO_LARGE)


def test_a_row_that_only_its_escapes_make_oversize_is_not_kept(tmp_path):
    [chunk] = chunks(tmp_path / "a", parquet({"id": [7], "a": ["\1" * 2**21]}))
    assert (chunk.raws, chunk.arrow.to_pylist()) == ([b'{"id":7,"a":null}'], [{"id": 7, "a": None}])
    assert chunk.errors[0].startswith(TOO_LARGE)


@pytest.mark.parametrize(("length", "cause"), [(5_000_000, TOO_LARGE), (100_000, "--memory")])
def test_a_row_that_cannot_be_decoded_is_skipped_if_it_has_a_group_to_itself(
    tmp_path, length, cause
):
    content = parquet({"a": lists([1, length, 2])}, row_group_size=1)
    found = list(chunks(tmp_path / "a", content, LITTLE))
    assert [(*each.lines, *each.raws) for each in found] == [
        (1, b'{"a":[0]}'),
        (2, b""),
        (3, b'{"a":[0,0]}'),
    ]
    assert cause in found[1].errors[0]


TOO_MUCH = {
    "a long list": ({"a": lists([1, 1, 1, 100_000])}, "rows 3 to 4", 2),
    "a large page": ({"a": ["", "", "", LONG * 9]}, "rows 3 to 4", 2),
    "many columns": ({str(number): [1] * 4 for number in range(200)}, "rows 1 to 2", 0),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_what_cannot_be_decoded_stops_the_file_and_names_the_memory(tmp_path, case):
    columns, rows, before = TOO_MUCH[case]
    content, lines = parquet(columns, row_group_size=2, compression="zstd"), []
    with pytest.raises(InputError, match=f"{rows} needs --memory") as error:
        lines.extend(
            line for each in chunks(tmp_path / "a", content, LITTLE) for line in each.lines
        )
    assert len(lines) == before
    advised = int(re.search(r"(\d+)MB", str(error.value))[1]) * 10**6
    assert sum(len(each.lines) for each in chunks(tmp_path / "a", content, advised)) == 4


def test_a_damaged_description_of_a_column_is_an_error_and_no_abort():
    content = parquet({"text": ["a"], "b": lists([2])})
    histogram = b"\x26\x02\x02"  # a list of two counts: a level 0 and a level 1
    before, found, after = content.rpartition(histogram)
    footer_size = int.from_bytes(after[-8:-4], "little") + 1
    damaged = (
        before + b"\x36\x02\x02\x02" + after[:-8] + footer_size.to_bytes(4, "little") + b"PAR1"
    )
    done = tag(stdin=damaged)
    assert (found, done.returncode, b"data is damaged" in done.stderr) == (histogram, 1, True)


def test_a_footer_that_does_not_fit_is_not_parsed():
    content = parquet({"a": range(3000)}, row_group_size=1)
    with pytest.raises(InputError, match="row groups needs --memory"):
        ParquetFile(io.BytesIO(content), LITTLE)


@pytest.mark.parametrize(("kind", "value"), [each[:2] for each in VALUES], ids=str)
def test_the_least_size_is_never_more_than_the_size(kind, value):
    array = pa.array([value, None, value, value], kind)[1:]
    assert 0 < values.least_size(array) <= len(encode(values.values_of(array)))


def test_long_lists_and_maps_are_encoded_in_pieces_to_the_same_json(monkeypatch):
    rows = [{"a": [[1], None, [], [2, 3, 4]], "b": dict.fromkeys("xyz", 1)}, {"a": None, "b": {}}]
    kind = pa.struct({"a": pa.list_(pa.list_(pa.int8())), "b": pa.map_(pa.string(), pa.int8())})
    monkeypatch.setattr(values, "BLOCK_SIZE", 0)
    monkeypatch.setattr(values, "_MOST_ITEMS", 2)
    assert json.loads(encode(values.values_of(pa.array(rows, kind)))) == rows


def test_a_long_column_name_counts_in_every_row(tmp_path):
    found = chunks(tmp_path / "a", parquet({"n" * 10_000: [1] * 300}))
    assert max(each.size for each in found) <= BLOCK_SIZE


def test_output_whose_footer_outgrows_the_memory_stops_as_a_valid_file():
    output, column = groups.RowGroups(pa.schema({"a": pa.int64()}), 2**15), pa.array(range(200))
    with pytest.raises(InputError, match="--memory"):
        list(map(output.add, [[column]] * 9))
    output.close()
    assert pq.read_table(io.BytesIO(output.take()))["a"].to_pylist() == list(range(200)) * 5


def test_the_many_small_batches_of_a_group_are_joined_in_order(monkeypatch):
    monkeypatch.setattr(groups, "_MOST_ARRAYS", 2)
    output = groups.RowGroups(pa.schema({"a": pa.int64()}), MEMORY)
    for number in range(6):
        output.add([pa.array([number])])
    output.close()
    assert pq.read_table(io.BytesIO(output.take()))["a"].to_pylist() == list(range(6))
