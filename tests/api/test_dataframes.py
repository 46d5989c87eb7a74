"""Columns of pandas, Polars, NumPy and Arrow, and their scalars, mean what plain lists do."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stream_dedup import Config, Deduplicator, Feature, InputError, Verdict
from stream_dedup.api.arguments import read_time_ms
from stream_dedup.api.columns import column
from stream_dedup.engine.batch import LARGEST_TIME_MS, NO_TIME
from tests.files.helpers import BREAD, STORM
from tests.tools.texts import words

NEW, EMPTY = Verdict("unique", "new"), Verdict("unique", "empty")
BIG = 2**62 + 1  # no float holds it
# So early that its number would be taken for a coarser unit.
DAY, DAY_MS = datetime(1970, 1, 2), 86_400_000


@pytest.fixture
def dedup():
    with Deduplicator() as opened:
        yield opened


def each_of(name, columns):
    """A test gets each column whole, and as the list of its own scalars."""
    params = []
    for label, whole in columns.items():
        scalars = [whole[row] for row in range(len(whole))]
        params += [pytest.param(whole, id=label), pytest.param(scalars, id=f"{label} scalars")]
    return pytest.mark.parametrize(name, params)


def anywhere(values, arrow_type=None):
    """The last of the values is None."""
    arrow = pa.array(values, arrow_type)
    return {
        "pandas object": pd.Series(values, dtype=object),
        "pandas arrow": pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type)),
        "polars": pl.Series(arrow),
        "arrow": arrow,
        "arrow chunks": pa.chunked_array([arrow[:1], arrow[1:]]),
    }


def masked(values):
    return np.ma.array([*values, values[0]], mask=[False] * len(values) + [True])


def strings(*values):
    given = [*values, None]
    return anywhere(given) | {
        "pandas str": pd.Series(given),
        "pandas string": pd.Series(given, dtype="string"),
        "pandas category": pd.Series(given, dtype="category"),
        "pandas index": pd.Index(given),
        "polars category": pl.Series(given, dtype=pl.Categorical),
        "arrow dictionary": pa.array(given).dictionary_encode(),
        "numpy masked": masked(values),
        "numpy strings": np.array([*values, np.nan], np.dtypes.StringDType(na_object=np.nan)),
    }


def integers(*values):
    given = [*values, None]
    return anywhere(given) | {
        "pandas Int64": pd.Series(given, dtype="Int64"),
        "pandas array": pd.array(given, dtype="UInt64"),
        "pandas category": pd.Series(given, dtype="Int64").astype("category"),
        "numpy masked": masked(values),
    }


@each_of("texts", strings(STORM, STORM))
def test_texts_are_read_and_a_null_is_empty(dedup, texts):
    assert dedup.check_many(texts) == [NEW, Verdict("duplicate", "exact", "#1", 1), EMPTY]


@each_of("ids", integers(BIG) | {f"{k} of digits": v for k, v in strings(str(BIG)).items()})
def test_an_id_beside_a_null_keeps_every_digit(dedup, ids):
    dedup.check_many([STORM, BREAD], ids=ids)
    assert [dedup.query(text).duplicate_of for text in (STORM, BREAD)] == [str(BIG), "#2"]


def test_ids_that_have_already_been_through_floats_get_a_warning_if_digits_may_be_lost(dedup):
    with pytest.warns(RuntimeWarning, match="Int64") as warned:
        dedup.check_many([STORM] * 3, ids=pd.Series([2**53 - 1, BIG, None]))
    assert len(warned) == 1
    assert dedup.query(STORM).duplicate_of == str(2**53 - 1)


@each_of("scopes", integers(BIG, BIG + 1))
def test_a_scope_is_the_same_as_in_a_list(dedup, scopes):
    dedup.check_many([STORM] * 3, scopes=[BIG, BIG + 1, None])
    found = dedup.check_many([STORM] * 3, scopes=scopes)
    assert [each.duplicate_of for each in found] == ["#1", "#2", "#3"]


@each_of("scopes", anywhere([["a", "b"], ["a", None], None]))
def test_a_list_is_a_scope_of_several_fields(dedup, scopes):
    dedup.check_many([STORM] * 3, scopes=[("a", "b"), ("a", None), None])
    found = dedup.check_many([STORM] * 3, scopes=scopes)
    assert [each.duplicate_of for each in found] == ["#1", "#2", "#3"]


def times():
    naive = pd.Series([DAY, None])
    tokyo = naive.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    made = {"pandas zone": tokyo, "pandas category": naive.astype("category")}
    made |= {"pandas index": pd.DatetimeIndex(tokyo), "pandas dates": naive.dt.date}
    for unit in ("D", "h", "6h", "m", "s", "ms", "us", "ns", "ps"):
        made[f"numpy {unit}"] = np.array(["1970-01-02", "NaT"], f"datetime64[{unit}]")
    made["numpy masked"] = masked([np.datetime64(DAY, "ns")])
    for unit in ("s", "ms", "us", "ns"):
        made[f"pandas {unit}"] = naive.dt.as_unit(unit)
        for zone in (None, "Asia/Tokyo"):
            columns = anywhere([DAY.replace(tzinfo=UTC), None], pa.timestamp(unit, zone))
            made |= {f"{name} {unit} {zone}": each for name, each in columns.items()}
    made |= {f"{name} date": each for name, each in anywhere([DAY.date(), None]).items()}
    made["arrow date64"] = pa.array([DAY.date(), None], pa.date64())
    made["numpy float32"] = np.array([86_400, np.nan], np.float32)
    made["pandas Float32"] = pd.Series([86_400, None], dtype="Float32")
    return made | {f"{name} epoch": each for name, each in integers(86_400).items()}


@each_of("times", times())
def test_every_type_of_time_is_read_by_its_own_unit_and_zone(times):
    assert column("times", times, 2, read_time_ms) == [DAY_MS, NO_TIME]


@pytest.mark.parametrize(
    ("time", "epoch_ms"),
    [
        (np.datetime64("1971", "Y"), 365 * DAY_MS),
        (np.datetime64("1970-02", "M"), 31 * DAY_MS),
        (np.datetime64(1, "W"), 7 * DAY_MS),
        (np.datetime64(10**12, "fs"), 1),
        (np.datetime64(10**15, "as"), 1),
        (np.datetime64(-1, "ns"), -1),
        (np.datetime64(2**62, "Y"), LARGEST_TIME_MS),
        (np.datetime64(-(2**62), "s"), -LARGEST_TIME_MS),
        (pd.Timestamp(np.datetime64(10**12, "s")), 10**15),
        (date(1969, 12, 31), -DAY_MS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_times_at_the_edges_neither_overflow_nor_round_up(time, epoch_ms):
    assert read_time_ms(time) == epoch_ms


def test_a_column_of_times_sets_the_window():
    times = pd.Series(pd.to_datetime(["2025-03-01 09:00", "2025-03-01 09:59", "2025-03-01 10:01"]))
    with Deduplicator(Config(window="1h")) as dedup:
        found = dedup.check_many([STORM] * 3, times=times.dt.as_unit("ns").to_numpy())
    assert [each.is_duplicate for each in found] == [False, True, False]


@each_of(
    "times",
    anywhere([timedelta(days=1), None], pa.duration("ns"))
    | {"numpy": np.array([1, 2], "timedelta64[ns]"), "masked": masked([np.timedelta64(1, "ns")])},
)
def test_a_duration_is_no_time(dedup, times):
    with pytest.raises(InputError, match=r"(?i)times\[0\]: timedelta(64)? is not a time"):
        dedup.check_many([STORM, BREAD], times=times)


def test_a_value_that_its_own_library_cannot_convert_is_bad_input(dedup):
    with pytest.raises(InputError, match="times cannot be read"):
        dedup.check_many([STORM], times=pa.array([2**30], pa.date32()))


LINKS = [["https://example.org/a", None], ["https://example.org/b"], [], None]


@each_of("links", anywhere(LINKS) | {"pandas of arrays": pa.array(LINKS).to_pandas()})
def test_a_column_of_lists_gives_each_text_its_links(links):
    texts = [words(0, 8, letter) for letter in "abcd"]
    with Deduplicator(Config(match_links=True)) as dedup:
        assert dedup.check_many(texts, links=links) == [NEW] * 4
        found = [dedup.query(STORM, links=link).duplicate_of for link in LINKS[:2]]
    assert found == ["#1", "#2"]


PLACES = pa.table({"offset": [BIG, None], "topic": ["posts", None], "partition": [3, None]})


@pytest.mark.parametrize(
    "positions",
    [
        PLACES,
        PLACES.to_struct_array(),
        list(PLACES.to_struct_array()),
        list(zip(PLACES["topic"], PLACES["partition"], PLACES["offset"], strict=True)),
        PLACES.to_pandas(types_mapper=pd.ArrowDtype),
        pd.DataFrame(PLACES.to_pydict() | {"offset": pd.array([BIG, None])}),
        pl.DataFrame(PLACES),
        pl.DataFrame(PLACES).to_struct(),
        pd.Series([("posts", 3, BIG), np.nan]),
        np.ma.array(np.array([("posts", 3, BIG)] * 2, "U5,i4,i8"), mask=[False, True]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_positions_can_be_a_table_or_a_column_of_structs(dedup, positions):
    dedup.check_many([STORM, BREAD], positions=positions)
    assert [dedup.query(text).duplicate_of for text in (STORM, BREAD)] == [f"posts:3:{BIG}", "#2"]


@pytest.mark.parametrize("null", [np.nan, np.float32("nan"), pd.NA, pd.NaT, np.ma.masked], ids=repr)
def test_any_null_serves_for_any_argument_of_check(dedup, null):
    arguments = dict.fromkeys(["id", "time", "scope", "links", "position"], null)
    assert [dedup.check(null), dedup.check(STORM, **arguments)] == [EMPTY, NEW]
    assert dedup.query(STORM).duplicate_of == "#2"


TABLES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", ["texts", "ids", "times", "scopes", "links"])
def test_a_whole_table_is_not_taken_for_a_column(dedup, table, name):
    with pytest.raises(InputError, match=rf"{name} cannot be a whole \w+; pass one of its columns"):
        dedup.check_many(**{"texts": [STORM]} | {name: table({"text": [STORM]})})


@pytest.mark.parametrize("given", [np.array(STORM), pl.LazyFrame({"text": [STORM]}), pl.col("a")])
def test_what_holds_no_rows_is_refused(dedup, given):
    with pytest.raises(InputError, match="texts must be a list"):
        dedup.check_many(given)


def test_texts_need_only_a_length_and_an_index(dedup):
    class Dataset:
        def __len__(self):
            return 2

        def __getitem__(self, row):
            return [STORM, BREAD][row]

    assert dedup.check_many(Dataset()) == [NEW, NEW]


def test_a_series_is_a_column_whatever_its_labels(dedup):
    assert dedup.check_many(pd.Series([STORM, BREAD], ["columns", "to_pylist"])) == [NEW, NEW]


@pytest.mark.parametrize("table", [*TABLES, lambda columns: pa.table(columns).to_pandas()])
def test_under_features_a_table_is_read_as_rows(table):
    columns = {"cart": [{"items": [1, 2, 3]}, {"items": [4, 5, 6]}], "total": [40.5, None]}
    features = [Feature("cart.items.*", "set"), Feature("total", "number", radius=5)]
    with Deduplicator(Config(features=features)) as dedup:
        dedup.check_many([{"cart": {"items": [1, 2, 3]}, "total": 40.5}])
        dedup.check_many([{"cart": {"items": [4, 5, 6]}}])
        found = dedup.check_many(table(columns))
    assert found == [Verdict("duplicate", "exact", name, 1) for name in ("#1", "#2")]


@each_of("rows", anywhere([{"items": [1, 2, 3]}, None]))
def test_under_features_a_column_of_structs_is_read_as_rows(rows):
    with Deduplicator(Config(features=[Feature("items", "set")])) as dedup:
        dedup.check({"items": [3, 2, 1]})
        assert dedup.check_many(rows) == [Verdict("duplicate", "exact", "#1", 1), EMPTY]


def test_none_of_them_is_imported_and_arrow_needs_no_pandas():
    script = f"""
import sys, stream_dedup

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

with stream_dedup.Deduplicator() as dedup:
    dedup.check({STORM!r}, time=0)
    assert not {{"pandas", "polars", "pyarrow"}} & sys.modules.keys()
    sys.meta_path.insert(0, NoPandas())
    import pyarrow as pa
    times = pa.chunked_array([[10**13 + 1, None]], pa.timestamp("ns"))
    for given in (times, list(times)):
        assert all(each.is_duplicate for each in dedup.check_many([{STORM!r}] * 2, times=given))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
