import numpy as np
import pytest
from scipy import stats

from tests.support.frames import cases_of
from tests.support.simulate import simulate
from tests.support.tables import outliers


def test_worst_first_with_ties_by_photo():
    cases = cases_of([5, 5.5, (3, 9), 5, 5], [6, 0.5, 19, None, 10])
    assert outliers(cases, limit=3)[["photo", "age", "absolute"]].values.tolist() == [
        [102, "3-9", 10],
        [101, 5.5, 5],
        [104, 5, 5],
    ]
    assert outliers(cases, errors="high")["photo"].tolist() == [102]
    assert outliers(cases, limit=0).empty


def test_influence_is_the_change_in_scipys_r():
    cases = simulate(np.ones(60, dtype=int), seed=1, attributes=2)
    cases.loc[:5, "face.yaw"] = np.nan
    x, y = cases["face.yaw"][6:], cases["absolute"][6:]
    r = stats.pearsonr(x, y)[0]
    changes = {photo: stats.pearsonr(x.drop(photo), y.drop(photo))[0] - r for photo in x.index}
    table = outliers(cases, attribute="face.yaw", limit=10)
    assert table["photo"].tolist() == sorted(changes, key=lambda photo: -abs(changes[photo]))[:10]
    assert table["influence"].tolist() == pytest.approx(
        [changes[photo] for photo in table["photo"]], abs=1e-9
    )


def test_the_photo_that_makes_the_whole_r_comes_first():
    cases = cases_of([1] * 6, [2, 3, 9, 4, 5, 2], label_beard=["no", "no", "no", "yes", "no", "no"])
    first = outliers(cases, attribute="label.beard").iloc[0]
    assert (first["photo"], first["value"]) == (103, 1)
    assert np.isnan(first["influence"]) and "no r" in first["reason"]


def test_without_an_r_the_worst_come_first_with_the_reason():
    table = outliers(cases_of([1] * 3, [2, 9, 4], face_blur=[1, 1, 1]), attribute="face.blur")
    assert table["photo"].tolist() == [101, 102, 100]
    assert set(table["reason"]) == {"the attribute is constant"}
