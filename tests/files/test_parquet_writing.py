import io
import json
import os
import signal
import subprocess
import sys
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.cli.tag import command
from stream_dedup.files.parquet import writer as parquet_writer
from stream_dedup.settings.config import Config
from stream_dedup.store.open import open_engine
from tests.files.binary_helpers import batches
from tests.files.helpers import BREAD, PATIENCE, PROCESS, STORM, jsonl, start
from tests.files.test_parquet_reading import VALUES, parquet
from tests.formats.helpers import json_objects, seeded


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")

    def written(*contents, drop=False, memory=2**30, notes=None, name="{}"):
        paths = [folder / name.format(number) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        notify = ([] if notes is None else notes).append
        writer = parquet_writer.ParquetWriter(drop, list(map(str, paths)), memory, notify)
        pieces = []
        with open_engine(Config(), None) as engine:
            for rows in batches(*paths, text_field=("text?",)):
                decision = engine.decide(engine.prepare(rows.batch))
                engine.commit(decision.changes)
                pieces += writer.render(rows, decision.verdicts)
        return io.BytesIO(b"".join([*pieces, *writer.finish()]))

    return written


def column(file, name):
    table = pq.read_table(file)
    return (table if name in table.column_names else table.flatten())[name].to_pylist()


def others(file):
    return [cell and json.loads(cell) for cell in column(file, "dedup.other")]


@pytest.mark.parametrize(("drop", "kept"), [(False, [0, 1, 2]), (True, [0, 2])])
def test_columns_keep_their_types_and_gain_a_verdict(written, drop, kept):
    values = [(kind, value) for kind, value, form in VALUES if form is not None]
    columns = {f"c{n}": pa.array([value] * 3, kind) for n, (kind, value) in enumerate(values)}
    content = parquet({"id": [7, 8, 9], "text": [STORM, STORM, BREAD], **columns})
    given, output = pq.read_table(io.BytesIO(content)), written(content, drop=drop)
    assert pq.read_table(output).drop_columns("dedup").equals(given.take(kept))
    assert column(output, "dedup.duplicate_of") == [[None, "7", None][row] for row in kept]


def test_duplicates_are_dropped_from_a_column_that_arrow_cannot_filter(written):
    content = parquet({"text": pa.array([STORM, STORM, BREAD], pa.string_view())})
    assert column(written(content, drop=True), "text") == [STORM, BREAD]


def test_pandas_and_polars_read_back_their_own_frames(written):
    columns = {"text": [STORM, STORM, BREAD], "n": [1, None, 3], "lang": ["en", "en", "fr"]}
    frame = pd.DataFrame(columns, pd.RangeIndex(4, 10, 2, name="id"))
    frame = frame.astype({"n": "Int8", "lang": "category"})
    found = pd.read_parquet(written(frame.to_parquet(), drop=True))
    pd.testing.assert_frame_equal(found.drop(columns="dedup"), frame.loc[[4, 8]])
    frame = pl.DataFrame(columns).cast({"lang": pl.Categorical})
    frame.write_parquet(file := io.BytesIO())
    found = pl.read_parquet(written(file.getvalue(), drop=True).getvalue())
    assert found.drop("dedup").schema == frame.schema
    assert found["dedup"].struct["reason"].to_list() == ["new", "new"]


def test_an_earlier_verdict_is_replaced(written):
    once = written(parquet({"text": ["a"], "dedup": ["old"], "dedup.status": ["old"]}))
    assert pq.read_table(written(once.getvalue())).equals(pq.read_table(once))
    assert pq.read_schema(once).names == ["text", "dedup"]
    output = written(b"text,dedup.status,dedup.other\na,old,\n", name="{}.csv")
    assert (column(output, "dedup.status"), others(output)) == (["unique"], [None])


def test_invalid_rows_stay_in_their_place(written):
    output = written(b'{"text":"a"}\nbad \xff\n{"text":"b"}\n', drop=True)
    assert column(output, "text") == ["a", None, "b"]
    assert column(output, "dedup.raw") == [None, "bad \\xff", None]
    output = written(parquet({"text": [7]}))
    assert (column(output, "text"), column(output, "dedup.status")) == ([7], ["invalid"])


def test_files_that_differ_get_every_column_in_its_wider_type(written, monkeypatch):
    monkeypatch.setattr(parquet_writer, "_SAMPLE_BYTES", 0)
    day, notes = datetime(2024, 3, 1), []
    output = written(
        parquet({"n": pa.array([1], "int8"), "at": pa.array([day], "timestamp[ms]"), "id": [1]}),
        parquet({"n": [2**40], "at": pa.array([day], "timestamp[ns]"), "id": ["b"], "late": [day]}),
        jsonl({"n": 3, "at": "soon", "id": 3}),
        notes=notes,
    )
    assert pq.read_table(output).select(["n", "at", "id", "late"]).to_pydict() == {
        "n": [1, 2**40, 3],
        "at": [day, day, None],
        "id": [1, None, 3],
        "late": [None, day, None],
    }
    assert (others(output), len(notes)) == ([None, {"id": "b"}, {"at": "soon"}], 1)


def test_json_gets_types_and_what_they_cannot_hold_is_kept_as_written(written, monkeypatch):
    monkeypatch.setattr(parquet_writer, "_SAMPLE_BYTES", 0)
    first = {"n": 2**63, "x": 0.5, "user": {"name": "é", "tags": [True]}, "s": "a"}
    rest = b'{"n":-1,"x":0.12345678901234567890,"user":{"name":"b","age":1},"s":"\\ud83d","z":1}'
    output = written(jsonl(first), rest, b'{"x":-Infinity}')
    assert pq.read_table(output).select(list(first)).to_pylist()[0] == first
    assert column(output, "user.name") == ["é", "b", None]
    assert column(output, "dedup.other") == [None, rest.decode(), '{"x":-Infinity}']


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


@seeded
@given(rows=st.lists(json_objects, min_size=1, max_size=4))
def test_no_json_value_is_lost(rows):
    schema = parquet_writer.united([], jsonl(*rows).splitlines())
    columns, other = parquet_writer.columns_of(schema, None, jsonl(*rows).splitlines())
    found = pa.table([*columns, other], [*schema.names, "dedup.other"]).to_pylist()
    for row, given_row in zip(found, rows, strict=True):
        row |= json.loads(row.pop("dedup.other") or "{}")
        assert without_nulls(row) == without_nulls(given_row | {"dedup": None})


def test_no_rows_make_a_valid_file(written):
    assert pq.read_table(written(b"")).shape == (0, 2)
    table = pq.read_table(written(parquet({"text": pa.array([], pa.string())})))
    assert (table.num_rows, table.column_names) == (0, ["text", "dedup"])


def test_row_groups_go_by_the_memory_and_not_by_the_input(written, monkeypatch):
    monkeypatch.setattr(parquet_writer, "_SAMPLE_BYTES", 0)
    content = parquet({"n": range(100)}, row_group_size=10)
    assert pq.read_metadata(written(content)).num_row_groups == 1
    output = written(content, memory=2**16)
    assert 1 < pq.read_metadata(output).num_row_groups < 10
    assert column(output, "n") == list(range(100))


def test_the_categories_of_several_files_may_outnumber_their_index(written):
    names = [[f"{file}{number}" for number in range(100)] for file in "ab"]
    output = written(*(pd.DataFrame({"c": each}, dtype="category").to_parquet() for each in names))
    assert column(output, "c") == names[0] + names[1]


def test_what_cannot_be_written_safely_is_refused(tmp_path, monkeypatch):
    def refusal(*arguments):
        return str(CliRunner().invoke(command, ["--output-format=parquet", *arguments]).exception)

    assert "cannot go with --state-dir" in refusal("--state-dir", str(tmp_path / "state"))
    monkeypatch.delitem(sys.modules, parquet_writer.__name__)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setattr(os, "isatty", lambda _: False)
    assert "pip install '.[parquet]'" in refusal()
    monkeypatch.setattr(os, "isatty", lambda _: True)
    assert "not for a terminal" in refusal()


def test_a_signal_leaves_a_valid_file():
    with start("--output-format", "parquet") as process:
        process.stdin.write(jsonl({"text": STORM}, {"text": 7}))
        process.stdin.flush()
        assert b"line 2" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 143
        assert column(io.BytesIO(process.stdout.read()), "text") == [STORM, None]


def test_other_formats_do_not_wait_for_these_libraries():
    libraries = {"pyarrow", "libipld", "backports.zstd", "compression.zstd"}
    program = f"import sys, stream_dedup.cli.tag; sys.exit(bool({libraries} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], **PROCESS).returncode == 0
