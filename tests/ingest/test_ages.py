from datetime import date, timedelta

import pytest
from dateutil.relativedelta import relativedelta
from hypothesis import given
from hypothesis import strategies as st
from pandas import Series

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.ages import parse_age
from ageaudit.engine.ingest.cells import number
from ageaudit.engine.ingest.dates import ages_from_dates

SPELLINGS = {
    (0, 0): ["0", "0.0", "-0", "00"],
    (12, 12): ["12", " 12 ", "012", "12 years", "12y", "12 yrs old", "'12", "\uff11\uff12", "144 months"],
    (4.5, 4.5): ["4.5", "4,5", "4,500", "4.500", "4y 6m", "4 years and 6 months"],
    (3, 9): ["3-9", "3 \u2013 9", "3 to 9", "(3, 9)", "[3,9]", "3-9 years"],
    (70, 120): ["70+", "more than 70", "Over 70", ">=70", "70 and over"],
    (0, 17): ["under 18", "<18", "up to 17", "17 or under"],
    (120, 120): ["120"],
}


@pytest.mark.parametrize(("bounds", "text"), [(b, text) for b, texts in SPELLINGS.items() for text in texts])
def test_ages_as_people_write_them(bounds, text):
    assert parse_age(text) == (*bounds, "ok", None)


@pytest.mark.parametrize("text", ["", " ", "NA", "n/a", "None", "NaN", "unknown", "?"])
def test_no_age_is_unlabelled(text):
    assert parse_age(text).outcome == "unlabelled"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("-1", "negative"),
        ("(5)", "negative"),
        ("121", "over 120"),
        ("100-130", "over 120"),
        ("(25, 23)", "reversed"),
        ("inf", "not an age"),
        ("1e999", "not an age"),
        ("1_0", "not an age"),
        ("about 5", "not an age"),
    ],
)
def test_impossible_ages_are_bad_labels(text, why):
    age = parse_age(text)
    assert age.outcome == "bad_label"
    assert why in age.reason


@pytest.mark.parametrize("text", ["9-Mar", "Oct-19", "03. Mai", "2024-03-09", "09/03/2024"])
def test_a_range_turned_into_a_date_stops_the_read(read, text):
    with pytest.raises(AuditError, match=r"row 3 .* spreadsheet has turned a range"):
        read(f"file,age\na.jpg,20-29\nb.jpg,{text}\n")


def test_a_range_in_two_columns(read):
    table = "file,age_min,age_max,m\na.jpg,3,9,5\nb.jpg,70,,80\n"
    assert read(table).rows[["age_low", "age_high"]].to_numpy().tolist() == [[3, 9], [70, 120]]
    assert read(table, estimates=["m"], need_age=False).rows["age_low"].isna().all()


def test_codes_for_age_groups_are_not_taken_for_years(read):
    with pytest.raises(AuditError, match="codes for groups"):
        read("file,age_group\na.jpg,1\nb.jpg,2\n")
    assert read("file,age_group\na.jpg,3-9\n").rows["age_high"].tolist() == [9]


def test_the_header_gives_the_unit(read):
    assert read("file,Age (months)\na.jpg,18\nb.jpg,2 years\n").rows["age_low"].tolist() == [1.5, 2]


@given(st.text() | st.text("0123456789.,-+()<> eym", max_size=10))
def test_any_text_is_a_possible_age_or_has_a_reason(text):
    low, high, outcome, reason = parse_age(text)
    assert 0 <= low <= high <= 120 if outcome == "ok" else reason and low != low


@given(st.integers(-(10**10), 10**10), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_survive_every_convention(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert number(text) == number(text, marks[1]) == hundredths / 100


@given(st.dates(date(1920, 1, 1), date(2024, 1, 1)), st.integers(0, 30_000))
def test_whole_years_between_dates_agree_with_dateutil(born, days):
    if (born.month, born.day) == (2, 29):  # dateutil keeps that birthday on 28 February
        born += timedelta(1)
    taken = born + timedelta(days)
    age = ages_from_dates(Series([str(born)]), Series([str(taken)]), None)["age_low"][0]
    assert int(age) == relativedelta(taken, born).years
    assert age == pytest.approx(days / 365.25, abs=0.01)


@pytest.mark.parametrize(
    "born",
    ["2005-03-25", "25/03/2005", "3/25/2005", "25.3.2005", "25 Mar 2005", "March 25th, 2005", "20050325"],
)
def test_a_birthday_is_a_whole_age(read, born):
    labels = read(f'file,DOB,Date taken\na.jpg,"{born}",2023:03:25 10:15:00\n')
    assert labels.rows["age_low"].tolist() == [18]
    assert labels.attributes.columns.empty


def test_a_leap_day_birthday_falls_on_the_first_of_march(read):
    ages = read("file,dob,date\na.jpg,2004-02-29,2022-02-28\nb.jpg,2004-02-29,2022-03-01\n").rows["age_low"]
    assert ages[0] < ages[1] == 18


def test_the_order_of_day_and_month_is_never_guessed(read):
    table = "file,dob,photo_date\na.jpg,01/07/2010,2020-01-07\n"
    with pytest.raises(AuditError, match=r"'01/07/2010'.*--date-order"):
        read(table)
    assert read(table, date_order="mdy").rows["age_low"][0] == 10
    assert read(table, date_order="dmy").rows["age_low"][0] == pytest.approx(9.52, abs=0.01)
    assert read(table + "b.jpg,01/25/2010,2020-01-07\n").rows["age_low"][0] == 10
    with pytest.raises(AuditError, match="--date-order"):
        read(table + "b.jpg,01/25/2010,2020-01-07\nc.jpg,25/01/2010,2020-01-07\n")


@pytest.mark.parametrize(("born", "why"), [("25/03/09", "two digits"), ("40262", "day number")])
def test_dates_without_a_century_are_refused(read, born, why):
    with pytest.raises(AuditError, match=why):
        read(f"file,dob,date\na.jpg,{born},2020-01-01\n")


def test_bad_dates_cost_their_row(read):
    born = ["2010-01-01", "", "2010-02-30", "2021-01-01", "1890-01-01"]
    rows = read("file,dob,date\n" + "".join(f"{n}.jpg,{day},2020-01-01\n" for n, day in enumerate(born))).rows
    assert rows["outcome"].tolist() == ["ok", "unlabelled", "bad_label", "bad_label", "bad_label"]
    assert rows["reason"].isna().tolist() == rows["age_low"].notna().tolist() == [True] + [False] * 4


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(
            (name, 24)
            for name in ("Age (mos)", "age_month", "age in month", "Age at photo (mo)", "agemos", "age_m")
        ),
        *((name, 104.357) for name in ("Age (wks)", "true_age_week")),
        *((name, 730.5) for name in ("AgeInDays", "Age (d)")),
        *((name, 2) for name in ("Age on day of photo", "Age at 6 months visit", "Age at photo day")),
    ],
)
def test_units_as_headers_write_them(read, header, cell):
    assert read(f"file,{header}\na.jpg,{cell}\n").rows["age_low"].item() == pytest.approx(2, abs=1e-4)


def test_an_age_column_that_the_dates_contradict(read):
    table = "file,DOB,Age,Photo date\na.jpg,2000-03-25,26,2010-03-25\nb.jpg,2001-03-25,25,2010-03-25\n"
    with pytest.raises(AuditError, match=r"2 of 2 rows.*--age-column 'DOB'.*--age-column 'Age'"):
        read(table)
    assert read(table, age_column="DOB").rows["age_low"].tolist() == [10, 9]
    assert read(table, age_column="Age").rows["age_low"].tolist() == [26, 25]


@pytest.mark.parametrize("born", ["2000-03-04", "03/04/2000"])
def test_one_row_that_the_dates_contradict_is_a_conflict(read, born):
    lines = [f"{n}.jpg,{born},{age},2010-12-25" for n, age in enumerate([10, 10, 11, 10.8, "10-12", 19])]
    rows = read("\n".join(["file,dob,age,date", *lines])).rows
    assert rows["outcome"].tolist() == ["ok"] * 5 + ["conflict"]


def test_dates_that_cannot_be_read_contradict_nothing(read):
    assert read("file,dob,age,date\na.jpg,25/03/09,4,2020-01-01\n").rows["age_low"].tolist() == [4]


@pytest.mark.parametrize("path", ["{}/112/800-0.jpg", "001A{}.JPG", "age_{}/a.jpg"])
def test_an_age_column_that_the_paths_contradict(read, path):
    def table(ages):
        return "file,age\n" + "".join(f"{path.format(20 + n)},{age}\n" for n, age in enumerate(ages))

    with pytest.raises(AuditError, match=r"4 of 4 rows.*--layout.*--age-column 'age'"):
        read(table([5, 6, 7, 8]))
    assert read(table([5, 6, 7, 8]), age_column="age").rows["age_low"].tolist() == [5, 6, 7, 8]
    corrected = read(table([20, 21.5, 22, 19]))
    assert corrected.rows["age_low"].tolist() == [20, 21.5, 22, 19]
    assert "in 1 of 4 rows" in corrected.notes[1]


@pytest.mark.parametrize("order", [None, "dmy"])
def test_half_converted_dates_are_refused(read, order):
    table = "file,dob,date\na.jpg,2002-01-12 00:00:00,2020-06-30\nb.jpg,25/03/2003,2020-06-30\n"
    with pytest.raises(AuditError, match="swapped day and month in column 'dob'"):
        read(table, date_order=order)
    # A day past 12 shows that the dates were not made by swapping.
    assert read(table + "c.jpg,2002-01-13,2020-06-30\n", date_order=order).rows["age_low"].notna().all()


@pytest.mark.parametrize("born", ["2005", "March 2005", "today", "2005-25-03", "200503"])
def test_an_incomplete_date_is_never_filled_in(read, born):
    rows = read(f"file,dob,date\na.jpg,{born},2020-01-01\nb.jpg,2010-01-01,2020-01-01\n").rows
    assert rows["outcome"].tolist() == ["bad_label", "ok"]
