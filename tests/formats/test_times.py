from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.engine.batch import LARGEST_TIME_MS
from stream_dedup.errors import InputError
from stream_dedup.formats.fields.times import to_epoch_ms, whole_numbers_to_epoch_ms
from tests.formats.helpers import seeded

MOMENT = 1_539_202_764_000


@pytest.mark.parametrize(
    "written",
    [
        1539202764,
        1539202764.0,
        1539202764000,
        1539202764000999,
        1539202764000999999,
        " 1539202764 ",
        "1.539202764E+12",
        "2018-10-10T20:19:24Z",
        "2018-10-10t20:19:24z",
        "2018-10-10T20:19:24.000000001Z",
        "2018-10-10T22:19:24+02:00",
        "20181010T201924Z",
        "2018-10-10 20:19:24",
        "2018-10-10 20:19:24 UTC",
        "2018-10-10 15:19:24 -0500",
        "2018/10/10 20:19:24",
        "Wed, 10 Oct 2018 20:19:24 GMT",
        "10 Oct 2018 16:19:24 EDT",
        "Wed, 10 Oct 2018 22:19:24 +0200 (CEST)",
        "Wed Oct 10 20:19:24 +0000 2018",
        "Wed Oct 10 15:19:24 -0500 2018",
        "Wed, 10 Oct 18 20:19:24 +0000",
        "Wed, Oct 10 2018 20:19:24 +0000",
        "Wed, 10 Oct 2018 22:19:24 +02:00",
        "Wed, 10 Oct 2018 22:19:24 CEST",
        "Wed, 10 Oct 2018 22:19:24 GMT+2",
        "Wed, 10 Oct 2018 15:19:24 UTC-05:00",
        "Thu, 11 Oct 2018 04:19:24 GMT +0800",
        "Wed, 10 Oct 2018 15:19:24 EST-0500",
        "2018/10/10(水) 20:19:24",
        "Wed, 10 Oct 2018 21:19:24 BST",
        "Mié, 10 Oct 2018 20:19:24 GMT",
        "Wednesday, 10-Oct-18 20:19:24 GMT",
        "October 10, 2018 8:19:24 PM",
        "October 10th, 2018 at 4:19:24pm EDT",
        "10/10/2018 8:19:24 PM",
        "2018-10-10 22:19:24.000000001 +0200 CEST",
        "2018-10-11 01:49:24 +0530 IST m=+0.000000001",
        "2018-10-11 04:19:24 +0800 CST",
        "2018-10-10 23:19:24 +0300 +03",
        "2018-10-10 20:19:24 +0000 UTC",
        "2018-10-10T22:19:24+02:00[Europe/Paris]",
        "Wed Oct 10 2018 22:19:24 GMT+0200 (Central European Summer Time)",
        "Wed Oct 10 13:19:24 PDT 2018",
        "20181010201924",
        20181010201924000,
        datetime(2018, 10, 10, 20, 19, 24),
        datetime(2018, 10, 10, 21, 19, 24, tzinfo=timezone(timedelta(hours=1))),
    ],
)
def test_every_spelling_gives_the_same_moment(written):
    assert to_epoch_ms(written) == MOMENT


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        (5000, "auto", 5_000_000),
        (5000, "ms", 5000),
        (5000, "us", 5),
        (1.001, "s", 1001),
        (-1.5, "s", -1500),
        ("1970-01-02", "ns", 86_400_000),
        ("1970-01-01T00:00:60Z", "auto", 59_000),
        (10**400, "auto", LARGEST_TIME_MS),
        ("-1e999", "s", -LARGEST_TIME_MS),
    ],
)
def test_units_fractions_and_far_times(value, unit, expected):
    assert to_epoch_ms(value, unit) == expected


@pytest.mark.parametrize(
    "value",
    [
        "yesterday",
        "2018-13-45",
        "Oct 10 20:19:24",
        "October 2018",
        "20:19",
        "Wednesday",
        "2018-10-10 20:19:24 (UTC+09:00)",
        "2018-10-10 20:19:24[Asia/Tokyo]",
        "2018-10-10-20-19-24",
        "10 Oct 2018 25:00",
        "10 Oct 2018 20:19 +9900",
        "9" * 10_000,
        float("nan"),
        True,
        [1],
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(InputError, match="is not a time"):
        to_epoch_ms(value)


@pytest.mark.parametrize(
    "written",
    ["20310314", 20310314, 20310314.0, 203103140000, "2031/3/14", "14.03.2031", "3/14/2031"],
)
def test_a_day_is_a_day_however_it_is_written(written):
    assert to_epoch_ms(written) == to_epoch_ms("2031-03-14")


def test_digits_that_are_no_date_or_have_a_unit_are_an_epoch_number():
    assert (to_epoch_ms(20311341), to_epoch_ms(20310301, "s")) == (20311341000, 20310301000)
    assert whole_numbers_to_epoch_ms([20310301, 20310901], "auto") is None
    assert to_epoch_ms("47908.375", "s") == to_epoch_ms(47908.375) == 47_908_375


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2024 10:00", "day or the month first"),
        ("Thu, 1.2.2024 10:00", "day or the month first"),
        ("150331 10:00", "day or the month first"),
        ("10 Oct 2018 20:19:24 IST+0530", "IST may be"),
        ("15/03/31", "day or the month first"),
        ("47908.375", "a spreadsheet counts days"),
        ("47908", "a spreadsheet counts days"),
        ("10 Oct 2018 20:19:24 IST", "IST may be one of several zones"),
    ],
)
def test_an_ambiguous_date_is_not_guessed(written, cause):
    with pytest.raises(InputError, match=f"is ambiguous: .*{cause}"):
        to_epoch_ms(written)


@seeded
@given(st.text("0123456789 :/-+.,TZapmMarGMT", max_size=30))
def test_any_text_is_a_time_or_refused(text):
    try:
        assert abs(to_epoch_ms(text)) <= LARGEST_TIME_MS
    except InputError as error:
        cause = str(error)
    else:
        return
    assert "is not a time" in cause or "is ambiguous" in cause


@seeded
@given(st.datetimes(timezones=st.just(UTC)))
def test_iso_text_agrees_with_its_datetime(moment):
    assert to_epoch_ms(moment.isoformat()) == to_epoch_ms(moment)


@seeded
@given(
    st.lists(
        st.builds(lambda a, b: a * 10**b, st.integers(-1, 99), st.integers(0, 19)), min_size=1
    ),
    st.sampled_from(["auto", "s", "ms", "us", "ns"]),
)
def test_a_column_agrees_with_its_values(values, unit):
    column = whole_numbers_to_epoch_ms(values, unit)
    assert column is None or column.tolist() == [to_epoch_ms(value, unit) for value in values]
