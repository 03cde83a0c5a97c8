import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.providers.replies import read_reply

RANGES = "file,age,lo,hi,band,m\na.jpg,10,8,14,8-14,9\nb.jpg,15,14,22,14 to 22,16\nc.jpg,17,,,,17\n"


@pytest.mark.parametrize("repeat", ["", "a.jpg,10,8,14,8-14,9\n"])
@pytest.mark.parametrize("name", ["band", "lo,hi"])
def test_a_range_gives_its_midpoint_and_keeps_its_ends(read, name, repeat):
    labels = read(RANGES + repeat, estimates=[name, "m"])
    assert labels.estimates[name].dropna().tolist() == [11, 18]
    assert labels.estimate_lows.dropna().to_dict("list") == {name: [8, 14]}
    assert labels.estimate_highs.dropna().to_dict("list") == {name: [14, 22]}
    assert labels.estimate_problems[name].isna().all()


def test_a_broken_range_fails_with_its_reason(read):
    labels = read("file,age,lo,hi\na,9,8,14\nb,9,14,8\nc,9,8,\nd,9,oops,9\n", estimates=["lo,hi"])
    assert labels.estimates["lo,hi"].dropna().tolist() == [11]
    assert labels.estimate_problems["lo,hi"].dropna().tolist() == [
        "the range is reversed",
        "only one end of the range is given",
        "'oops' is not an age",
    ]


def test_a_band_turned_into_a_date_stops_the_read(read):
    with pytest.raises(AuditError, match=r"row 2 .* turned a range"):
        read(RANGES.replace("8-14", "14-Aug"), estimates=["band"])


AGES = np.arange(5, 45)


def imported(read, header, estimates, ages=AGES):
    columns = {"file": [f"{n}.jpg" for n in range(len(estimates))], header: estimates}
    if ages is not None:
        columns["age"] = ages
    return read(pd.DataFrame(columns).to_csv(), estimates=[header], need_age=False).estimates[header].tolist()


@pytest.mark.parametrize("ages", [AGES, None])
@pytest.mark.parametrize(
    ("header", "estimates", "message"),
    [
        ("m", (AGES >= 18).astype(int), "decisions"),
        ("over_18_years", (AGES >= 18).astype(int), "decisions"),
        ("m", np.where(AGES > 30, -1, AGES / 50), "scores from 0 to 1"),
        ("m", np.where(AGES >= 18, "yes", "no"), "holds no estimates"),
        ("m", np.where(AGES >= 18, "18+", "under 18"), "open-ended"),
        ("m", np.where(AGES >= 18, 97.5, 4), "scores from 0 to 100"),
        ("adult_confidence", AGES + 30, "a score"),
        ("m", AGES * 12 + 5, "months"),
    ],
)
def test_what_is_not_years_is_refused(read, header, estimates, message, ages):
    with pytest.raises(AuditError, match=message):
        imported(read, header, estimates, ages)


@pytest.mark.parametrize(
    ("estimates", "ages", "message"),
    [
        ([26, 35, 60], [2, 3, 5], "look like months"),
        ([2, 3, 5], [26, 35, 60], "12 times"),
        (AGES // 10, AGES, "classes"),
    ],
)
def test_the_true_ages_show_up_another_scale(read, estimates, ages, message):
    with pytest.raises(AuditError, match=message):
        imported(read, "m", estimates, ages)


@pytest.mark.parametrize(
    ("header", "estimates", "ages"),
    [
        ("m", [0.2, 0.9, 1, 0], [0, 1, 0.5, 2]),  # infants
        ("m (years)", [0.2, 0.9, 1, 0], None),
        ("m", [22, 19, 25, 20], [2, 3, 1, 2]),  # a poor estimator
        ("m", list(AGES + 25), AGES),
        ("score", list(AGES + 2), AGES),
        ("m", list(AGES + 55), AGES + 54),  # the very old
    ],
)
def test_real_estimates_are_not_mistaken_for_scores(read, header, estimates, ages):
    assert imported(read, header, estimates, ages) == estimates


def test_a_header_in_years_does_not_excuse_decisions(read):
    with pytest.raises(AuditError, match="decisions"):
        imported(read, "estimate_years", (AGES >= 18).astype(int))


def test_a_header_can_give_estimates_in_months(read):
    assert imported(read, "pred_months", [24, 210], [2, 17]) == [2, 17.5]


def test_a_vendors_table_needs_its_true_ages_from_another(read):
    table = "image_path,age\n/a.jpg,17.5\n"
    assert read(table, estimates=["age"], need_age=False).estimates["age"].tolist() == [17.5]
    with pytest.raises(AuditError, match="--labels") as refusal:
        read(table, estimates=["age"])
    assert "--age-column" not in str(refusal.value)


def test_an_open_band_is_an_answer(read):
    labels = read("file,age,m\na,15,70+\nb,15,under 18\nc,15,20-29\nd,15,16\n", estimates=["m"])
    assert labels.estimates["m"].tolist() == [70, 8.5, 24.5, 16]
    assert labels.estimate_highs["m"].dropna().tolist() == [120, 17, 29]
    assert labels.estimate_problems["m"].isna().all()


@pytest.mark.parametrize(("low", "high", "estimate"), [(70, 120, 70), (0, 17, 8.5), (0, 120, 60)])
def test_a_range_has_one_estimate_from_a_table_or_a_function(read, low, high, estimate):
    table = read(f"file,age,lo,hi\na,15,{low},{high}\nb,15,12,18\n", estimates=["lo,hi"])
    assert table.estimates["lo,hi"].iloc[0] == read_reply({"low": low, "high": high}).estimate == estimate
