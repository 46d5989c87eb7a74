"""Columns, against lists of the same rows."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_dedup.sketch.columns import ByteColumn, TextColumn

seeded = settings(max_examples=100, deadline=None, derandomize=True, database=None)
ROW = st.none() | st.binary(max_size=4)


@seeded
@given(st.lists(st.text(st.characters(exclude_categories=[]) | st.just("\ud83d"), max_size=4)))
def test_texts_come_back_as_they_were(texts):
    column = TextColumn.of(texts)
    assert list(column) == [column[row] for row in range(len(texts))] == texts


@seeded
@given(st.lists(ROW), st.lists(ROW), st.randoms(use_true_random=False))
def test_rows_are_chosen_and_stacked_with_their_nulls(first, second, rng):
    rows = rng.choices(range(len(first)), k=len(first))
    stacked = ByteColumn.stacked(
        [ByteColumn.of(first)[np.array(rows, int)], ByteColumn.of(second)[1:]]
    )
    expected = [first[row] for row in rows] + second[1:]
    assert (list(stacked), stacked.data) == (expected, b"".join(filter(None, expected)))


@seeded
@given(st.lists(st.tuples(ROW, ROW, ROW), min_size=1))
def test_a_zipped_row_is_null_only_if_all_its_parts_are(rows):
    zipped = ByteColumn.zipped(list(map(ByteColumn.of, zip(*rows, strict=True))))
    assert list(zipped) == [None if r == (None,) * 3 else b"".join(filter(None, r)) for r in rows]


@seeded
@given(st.lists(ROW))
def test_only_nulls_are_filled(rows):
    assert list(ByteColumn.of(rows).filled(b"{}")) == [b"{}" if r is None else r for r in rows]
